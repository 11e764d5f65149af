"""Removes the user's folders, which reveal their login name, from exports, reports and traces.

The path of a data file becomes `sha256-HASH/NAME`. A record keeps what it read from the file, so it still verifies.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath
from typing import Any, TypeVar

from brainless_engine.disk import expanded
from brainless_engine.plan.contrasts import replace_levels
from brainless_engine.plan.statements import Statement, skeleton, statements
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.reader import Record
from brainless_engine.runs.record.status import Status
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.shadowing import shadowed

T = TypeVar("T")
_PUBLIC = re.compile(r"(pixels-)?sha256-[0-9a-f]{64}(-\d+)?/[^/]+")
_SEGMENT = r"""[^\s/"'`,;()\[\]]+"""
_START = r"(?:(?<=file://)|(?<![\w/.~-]))"  # a slash within a word or a web address starts no path
_HOME = re.compile(rf"{_START}(?:/home/|/Users/|~(?=[A-Za-z])){_SEGMENT}")
_FOLDERS = re.compile(rf"{_START}(?:~/(?:{_SEGMENT}/)*|\.{{0,2}}/(?:{_SEGMENT}/)+)(?={_SEGMENT})")


class PublicRecord(Record):
    """Reads a record as its export would be read, without making one."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.path)
        self._record, self._anonymous = record, Anonymous(record, record.ledger())
        self.private_names = {public: name for name, public in self._anonymous.renamed.items()}
        self.rewritten: dict[str, bytes] = {}  # the plans and decisions that name a folder, as they are published
        self._seen: set[tuple[str, str]] = set()

    def prose(self, text: str) -> str:
        """Return the user's own text as it is published, with no folders in it."""
        return self._anonymous.prose(text)

    def status(self, thorough: bool = False) -> Status:
        status, prose = self._record.status(thorough), self.prose
        return Status(
            name=prose(status.name),
            question=prose(status.question),
            host="",
            ledger=layout.ledger_digest(self.ledger()),
            **status.model_dump(include={"state", "tasks", "revision", "updated"}),
        )

    def ledger(self) -> layout.Ledger:
        """Return the ledger of the export, in which rewritten files have new checksums and some have new names."""
        ledger = self._record.ledger()
        for name, checksum in ledger.items():
            if name.startswith(("plan", layout.DECISIONS)) and (name, checksum) not in self._seen:
                self._seen.add((name, checksum))
                if data := self._anonymous.rewritten(name, self._record.read(name, ledger)):
                    self.rewritten[name] = data
        ledger |= {name: hashlib.sha256(data).hexdigest() for name, data in self.rewritten.items()}
        public = {self._anonymous.renamed.get(name, name): checksum for name, checksum in ledger.items()}
        return layout.entries(layout.format_ledger(public))  # in the order of the new names

    def parse(self, name: str, parse: Callable[[bytes], T], ledger: layout.Ledger | None = None) -> T:
        if name in self.rewritten:
            with self.reading(name):
                return parse(self.rewritten[name])
        private = self.private_names.get(name, name)
        return self._record.parse(private, parse, ledger and {private: ledger.get(name, "")})


class Anonymous:
    """Rewrites the paths in a record's plans, decisions and settings."""

    def __init__(self, record: Record, ledger: layout.Ledger) -> None:
        plan = record.stored_plan(ledger).plan
        own = shadowed(kind for cell in plan.cells for kind in cell.kinds)
        self._parameters = tuple(name for name in plan.system.path_parameters if name not in own)
        self._paths: dict[str, str] = {}  # from each path in the plan to its published form
        for name, (_, each) in plan.all_preparations.items():
            if each.local and name in ledger and (given := plan.system.path_of(each)[1]) not in self._paths:
                self._paths[given] = self._public(given, *plan.system.origin(each, record.read(name, ledger)))
        # A preparation's name is a digest of its settings, which include the path.
        self._in_cells = any(cell.values.get(name) for cell in plan.cells for name in self._parameters)
        public = plan
        if self._in_cells:
            public = replace(plan, cells=tuple(replace(cell, values=self.settings(cell.values)) for cell in plan.cells))
        self.renamed = dict(zip(plan.all_preparations, public.all_preparations, strict=True))

    def _public(self, given: str, name: str, checksum: str) -> str:
        """Return the path under which a data file is published."""
        if given == name or _PUBLIC.fullmatch(given):
            return given
        # Two copies of one file must stay two levels of an axis.
        paths = (f"{checksum}{f'-{number}' if number > 1 else ''}/{name}" for number in count(1))
        return next(path for path in paths if path not in self._paths.values())

    def settings(self, given: Settings) -> dict[str, Any]:
        """Return a cell's values or levels as they are published."""
        return dict(self._value(dict(given), ("values",)))

    def rewritten(self, name: str, data: bytes) -> bytes | None:
        """Return the published content of a plan or a decision, or None if it is published unchanged."""
        if name.endswith(".toml"):
            public = self._toml(data.decode()).encode()
            return None if public == data else public
        document = self._value(original := json.loads(data), ())
        return None if document == original else json.dumps(document, separators=(",", ":")).encode()

    def prose(self, text: str) -> str:
        """Return the user's own text, with each path in it cut down to its last name."""
        folders = {str(expanded("~"))}
        for given, public in sorted(self._paths.items(), key=lambda pair: -len(pair[0])):
            if "/" in given and given != public:
                name = public.rpartition("/")[2]  # with its hash, a plan's name or a label would pass its limit
                text = re.sub(rf"(?<![\w/.-]){re.escape(given)}(?![\w/-])", name.replace("\\", r"\\"), text)
                folders |= {str(PurePosixPath(given).parent), str(expanded(given).parent)}
        for folder in sorted(folders, key=len, reverse=True):  # these are known, so they may have spaces
            if folder != "/" and "/" in folder:
                text = re.sub(rf"{_START}{re.escape(folder)}(?![\w-])", "~", text)
        return _FOLDERS.sub("", _HOME.sub("~", text))

    def _toml(self, text: str) -> str:
        """Return a plan's text with the paths in its values and comments rewritten."""
        lines = statements(text)
        changed = [self._statement(line) if line.assigns else line for line in lines]
        if changed != lines:
            text = "".join(line.text for line in changed)
        comments = "".join(letter if blank == " " else "\0" for letter, blank in zip(text, skeleton(text), strict=True))
        for comment in reversed(list(re.finditer(r"#[^\0]*", comments))):
            text = text[: comment.start()] + self.prose(comment[0]) + text[comment.end() :]
        return text

    def _statement(self, line: Statement) -> Statement:
        """Return a TOML assignment with its value as it is published."""
        public = self._value(given := line.value, line.key)
        return line if public == given or public is given else line.with_value(public)

    def _value(self, value: Any, key: tuple[str, ...]) -> Any:
        """Return one value of a plan or a decision as it is published. `key` leads to it from the top of its file."""
        match value, [part.strip().lower() for part in key]:
            case _, ["plan", "cells"] | ["values"] if not self._in_cells:
                return value  # these are most of a large plan, and hold no path
            case dict(), _:
                return {name: self._value(item, (*key, name)) for name, item in value.items()}
            case list(), _:
                return [self._value(item, key) for item in value]
            case str(), ["contrasts", _] | ["plan", "contrasts", _]:
                return replace_levels(value, self._parameters, self._paths)
            case str(), ["name" | "question"] | ["plan", "name" | "question"]:
                return self.prose(value)
            case str(), ["conditions", _, "label"] | ["plan", "labels", _]:
                return self.prose(value)
            case str(), [*_, name] if name in self._parameters:
                return self._path(value)
        return value

    def _path(self, given: str) -> str:
        """Return the published form of a data path. One that no cell has read is given a new name, `unread-N`."""
        if (path := given.strip()) not in self._paths:
            if "/" not in path and not path.startswith("~"):
                return given
            self._paths[path] = f"unread-{len(self._paths) + 1}"  # no cell has read it, so it has no hash
        return self._paths[path]
