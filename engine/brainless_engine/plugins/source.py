"""A plug-in's text, which is read once and is its identity from then on, and errors that point to its lines."""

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
from brainless_engine.plugins.lint import find_faults
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.shadowing import for_plugin

MOST_BYTES = 1_000_000
MODULE = "brainless_plugin_"  # a plug-in's module is named this, followed by its digest
_SEEN: dict[str, "Source"] = {}  # by digest


class PluginError(BrainlessError):
    """A plug-in is faulty, or is needed and has not been supplied."""


class Mistake(PluginError):
    """A fault at one line of a plug-in. Its arguments are (digest, line, message, *values for the message).

    Cached kernels raise it, and they know only the text's digest, so the file's path is looked up when it is printed.
    """

    def __str__(self) -> str:
        digest, line, message, *values = self.args
        source = _SEEN[digest]
        quoted = "".join(source.text.split("\n")[line - 1 : line]).strip()[:120]
        said = (message.format(*values) if values else message).partition("\n")[0]
        place = f"{source.path}, line {line}" if line else source.path
        return f"{place}: {said}\n    {quoted}" if quoted else f"{place}: {said}"


@dataclass(frozen=True)
class Source:
    """The text of a plug-in's file."""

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
        """The name of the module that the text runs as, which is also its file name in tracebacks."""
        return MODULE + self.digest

    def refuse(self, line: int, message: str) -> NoReturn:
        """Raise a `Mistake` at that line, or about the whole file if it is 0."""
        raise Mistake(self.digest, line, message) from None

    def remember(self) -> None:
        """Make mistakes in this text name this path from now on."""
        _SEEN[self.digest] = self

    def parse(self) -> ast.Module:
        """Parse the text. The tree is not kept, since it would be sent to a cluster's workers with the source."""
        return ast.parse(self.text.encode())

    def execute(self) -> ModuleType:
        """Check the text and run it as a module. Call `remember` first, so that a mistake can name the file."""
        try:
            code = compile(tree := self.parse(), self.module, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError) as error:
            self.refuse(getattr(error, "lineno", 0) or 0, f"{type(error).__name__}: {error.args[0]}")
        for line, fault in sorted(find_faults(tree)):
            self.refuse(line, fault)
        module = sys.modules[self.module] = ModuleType(self.module)
        with self.blamed(0), redirect_stdout(sys.stderr):  # standard output may be a command's JSON
            exec(code, vars(module))
        return module

    def line_assigning(self, name: str) -> int:
        """Find the last line that assigns to this name outside any function, or 0."""
        outer = (each for each in self.parse().body if not isinstance(each, ast.FunctionDef))
        names = (node for each in outer for node in ast.walk(each) if isinstance(node, ast.Name))
        return max((each.lineno for each in names if each.id == name and isinstance(each.ctx, ast.Store)), default=0)

    @contextmanager
    def blamed(self, line: int) -> Iterator[None]:
        """Turn whatever the author's plain Python raises into a `Mistake`, at its own line or else at this one."""
        try:
            yield
        except Mistake:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.walk_tb(error.__traceback__)
            lines = (at for frame, at in frames if frame.f_code.co_filename.startswith(MODULE))
            kind = "" if isinstance(error, BrainlessError) else f"{type(error).__name__}: "
            self.refuse([line, *lines][-1], f"{kind}{str(error)[:400]}".replace(".__init__", ""))


class ReadableSettings(dict[str, Any]):
    """Only the settings that a function has said it reads, since trials that differ in others share its result."""

    def __init__(self, settings: Settings, names: tuple[str, ...]) -> None:
        super().__init__({name: for_plugin(settings)[name] for name in names})

    def __missing__(self, name: str) -> NoReturn:
        raise PluginError(f"'{name}' is not a setting that this function may read. {hint(name, self)}")

    def get(self, name: str, default: object = None, /) -> Any:
        """Refuse an undeclared setting here too, since returning the default would hide the mistake."""
        return self[name]


def line_of(function: object, otherwise: int) -> int:
    """Return the line at which a plug-in defines a function, or `otherwise` if it is not one of the plug-in's."""
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    return code.co_firstlineno if code and code.co_filename.startswith(MODULE) else otherwise
