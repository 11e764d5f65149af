"""A plug-in's text, which is read once and is its identity from then on, and mistakes that point into it."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn, Self

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plugins.lint import bad_habits
from brainless_engine.systems.parameters import Settings

MOST_BYTES = 1_000_000
MODULE = "brainless_plugin_"  # and then its digest
_SEEN: dict[str, "Source"] = {}  # by digest


class PluginError(BrainlessError):
    """A plug-in is faulty, or is needed and has not been supplied."""


class Mistake(PluginError):
    """(digest, line, message, *values for the message). Cached kernels raise it, so the file is named only here."""

    def __str__(self) -> str:
        digest, line, message, *values = self.args
        source = _SEEN[digest]
        quoted = "".join(source.text.split("\n")[line - 1 : line]).strip()[:120]
        said = (message.format(*values) if values else message).partition("\n")[0]
        return f"{source.path}{f', line {line}' * bool(line)}: {said}" + f"\n    {quoted}" * bool(quoted)


@dataclass(frozen=True)
class Source:
    path: str  # only for messages
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with expanded(path).open("rb") as file:
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                raise PluginError(f"{path} is too large for a plug-in; the limit is {MOST_BYTES:,} bytes")
            return cls(str(path).encode(errors="replace").decode(), data.decode())
        except OSError as error:
            raise PluginError(f"cannot read the plug-in {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise PluginError(f"{path} is not UTF-8 text, so it is not a plug-in") from None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def digest(self) -> str:
        return self.sha256[:16]

    @property
    def module(self) -> str:
        return MODULE + self.digest

    def refuse(self, line: int, message: str) -> NoReturn:
        raise Mistake(self.digest, line, message) from None

    def remember(self) -> None:
        """Mistakes in this text are from now on said to be in this path."""
        _SEEN[self.digest] = self

    def execute(self) -> ModuleType:
        self.remember()
        try:
            code = compile(tree := ast.parse(self.text.encode()), self.module, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError) as error:
            self.refuse(getattr(error, "lineno", 0) or 0, f"{type(error).__name__}: {error.args[0]}")
        for line, habit in sorted(bad_habits(tree)):
            self.refuse(line, habit)
        module = sys.modules[self.module] = ModuleType(self.module)
        with self.blamed(0), redirect_stdout(sys.stderr):  # standard output may be a command's JSON
            exec(code, vars(module))
        return module

    def line_assigning(self, name: str) -> int:
        """Find the last line that assigns to this name outside any function, or 0."""
        outer = (each for each in ast.parse(self.text.encode()).body if not isinstance(each, ast.FunctionDef))
        names = (node for each in outer for node in ast.walk(each) if isinstance(node, ast.Name))
        return max((each.lineno for each in names if each.id == name and isinstance(each.ctx, ast.Store)), default=0)

    @contextmanager
    def blamed(self, line: int) -> Iterator[None]:
        """Whatever the author's plain Python raises becomes a mistake, at its own line or else at this one."""
        try:
            yield
        except Mistake:
            raise
        except (Exception, SystemExit) as error:
            lines = (at for frame, at in traceback.walk_tb(error.__traceback__) if _authored(frame))
            kind = "" if isinstance(error, BrainlessError) else f"{type(error).__name__}: "
            self.refuse([line, *lines][-1], f"{kind}{str(error)[:400]}".replace(".__init__", ""))


class ReadableSettings(dict[str, Any]):
    """The settings that a function has declared. Trials that differ in the others share its result."""

    def __init__(self, settings: Settings, names: tuple[str, ...]) -> None:
        super().__init__({name: settings[name] for name in names})

    def __missing__(self, name: str) -> NoReturn:
        raise PluginError(f"'{name}' is not a setting that this function may read. {hint(name, self)}")

    def get(self, name: str, default: object = None, /) -> Any:
        return self[name]


def _authored(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith(MODULE))


def line_of(function: object, otherwise: int) -> int:
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    return code.co_firstlineno if code and code.co_filename.startswith(MODULE) else otherwise
