"""Brings plug-ins into this process. Code comes from `load` and from installed entry points, and from nowhere else."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from brainless_engine.cache import PLUGINS, place, read, write
from brainless_engine.disk import expanded
from brainless_engine.plugins import measures, models, targets, tasks
from brainless_engine.plugins.declarations import AnyDeclaration
from brainless_engine.plugins.source import PluginError, Source
from brainless_engine.systems import registry
from brainless_engine.systems.base import Kind
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.models.defaults import FEATURES
from brainless_engine.systems.closed_loop.system import SYSTEM
from brainless_engine.systems.closed_loop.task import Task
from brainless_engine.systems.pdne.kinds import MODEL as PDNE
from brainless_engine.systems.shadowing import SHADOWED, shadowed

GROUP = "brainless_console.plugins"
T = TypeVar("T")
_CHECKS = {Task: tasks, Model: models, NamedMeasure: measures, targets.Target: targets}  # by what a file may define


class Plugin(NamedTuple):
    """One task, model, measure or PDNE target that a user's file defines, with its code."""

    source: Source
    declared: AnyDeclaration
    kind: Kind
    try_out: Callable[[], None]


_LOCK = threading.RLock()
_LOADED: dict[str, list[Plugin]] = {}  # by the hash of their source
_NAMED: dict[str, Plugin] = {}  # the one that a plan means by each name
_FILES: dict[str, Path] = {}  # where each name came from
_DECLARED: dict[str, AnyDeclaration] = {}  # by key, from code or from a record


def load(path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Run a plug-in's file and try it out, so that plans can name its tasks and models. Return their names.

    The file is read once, now. Its names replace those of any earlier or installed plug-in, and those that it had
    before an edit are forgotten, even if it is now faulty. Raises PluginError.
    """
    file = expanded(Path(path)).absolute()
    for name in [name for name, its in _FILES.items() if its == file]:
        del _NAMED[name], _FILES[name], registry.ALIASES[name]
    plugins = adopt(Source.read(Path(path)))
    for plugin in plugins:
        _try_out(plugin)
    for plugin in plugins:
        _offer(plugin, file)
    return tuple(plugin.declared.name for plugin in plugins)


def adopt(source: Source) -> list[Plugin]:
    """Run a source, once, and register its tasks and models under its hash. Plans cannot yet name them."""
    with _LOCK:
        source.remember()
        if source.sha256 not in _LOADED:
            names = reversed(vars(source.execute()).items())  # so that a kind with two names keeps the first
            found = {each: name for name, each in names if isinstance(each, tuple(_CHECKS))}
            if not found:
                source.refuse(0, "defines no task or model, and no measure or target, as in MINE = plugins.Task(...)")
            plugins: list[Plugin] = []
            for kind, name in reversed(found.items()):
                taken = [plugin.declared.name for plugin in plugins]
                plugins.append(_check(source, source.line_assigning(name), kind, taken))
            for plugin in plugins:
                _register(plugin.declared, plugin.kind)
            _LOADED[source.sha256] = plugins
        return _LOADED[source.sha256]


def _check(source: Source, line: int, given: object, siblings: Sequence[str]) -> Plugin:
    """Check a task or model that the source declares at that line. `siblings` are the names of the earlier ones."""
    checks: Any = next(module for kind, module in _CHECKS.items() if isinstance(given, kind))
    with source.blamed(line):
        try:
            declared = checks.declare(given, file=Path(source.path).name, sha256=source.sha256)
        except ValidationError as error:
            fault = error.errors()[0]
            said = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
            raise PluginError(f"{fault['loc'][0]}: {said}" if fault["loc"] else said) from None
        if declared.name in siblings:
            raise PluginError(f"the name '{declared.name}' is used twice in this file; choose another")
    kind = checks.guard(source, line, given, declared)
    return Plugin(source, declared, kind, partial(checks.try_out, source, line, kind))


def _register(declared: AnyDeclaration, kind: Kind) -> None:
    """Remember a plug-in's declaration, and add its task or model to its system under NAME@HASH."""
    _DECLARED[declared.key] = declared
    if declared.role == "target":
        registry.register(registry.system_of(PDNE.name), "tasks", kind)
    else:
        if features := {name: FEATURES[name] for name in declared.names if name in FEATURES}:
            SHADOWED[declared.key] = features
        registry.register(SYSTEM, f"{declared.role}s", kind)


def _offer(plugin: Plugin, file: Path) -> None:
    """Make a plug-in the one that plans mean by its name."""
    name = plugin.declared.name
    _NAMED[name], _FILES[name], registry.ALIASES[name] = plugin, file, plugin.declared.key


def edited() -> dict[str, Path]:
    """Find the loaded plug-ins whose files now hold other text, by key. A file that has gone does not count."""
    found = {}
    for name, file in list(_FILES.items()):
        with suppress(PluginError):
            if Source.read(file).sha256 != _NAMED[name].source.sha256:
                found[_NAMED[name].declared.key] = file
    return found


def _try_out(plugin: Plugin) -> None:
    """Try a plug-in on its defaults. That takes a few seconds, so a success is remembered in the cache."""
    passed = place(PLUGINS, f"tried/{plugin.declared.key}")
    if read(passed) is None:
        try:
            plugin.try_out()
        except PluginError as error:  # it names the author's line, which numba's frames would bury in a notebook
            raise error.with_traceback(None) from None
        write(passed, b"")


def locate(given: str) -> Path:
    """Return the file that `--plugin` means: the given path, or else the installed entry point of that name."""
    points = () if Path(given).is_file() else entry_points(group=GROUP, name=given)
    return next(map(_file_of, points), Path(given))


def _file_of(point: EntryPoint) -> Path:
    """Find the source file of an entry point's module. This imports the packages above it, but not the module."""
    try:
        spec = find_spec(point.module)
    except Exception as error:  # the packages above it are imported on the way
        raise PluginError(f"cannot find {point.module}: {type(error).__name__}: {error}") from None
    if not (spec and spec.origin):
        raise PluginError(f"cannot find {point.module}")
    return Path(spec.origin)


@cache
def load_installed() -> list[str]:
    """Load every installed plug-in, and return what is wrong with any that are left out.

    All are loaded, so that no plan or record has a say in which code runs.
    """
    faults = []
    found: dict[str, tuple[Plugin, Path]] = {}
    for point in entry_points(group=GROUP):
        try:
            file = _file_of(point)
            found |= {plugin.declared.key: (plugin, file) for plugin in adopt(Source.read(file))}
        except PluginError as error:
            faults.append(f"The installed plug-in {point.name} cannot be loaded: {error}")
    counts = Counter(plugin.declared.name for plugin, _ in found.values())
    for plugin, file in found.values():
        if counts[name := plugin.declared.name] > 1:
            faults.append(f"'{name}' is installed more than once; for this one, give --plugin {file}")
        elif name in registry.KINDS:  # it would change plans that never asked for it
            faults.append(f"'{name}' is the name of a built-in kind; for the installed one, give --plugin {file}")
        elif name not in _NAMED:
            _offer(plugin, file)
    return faults


def declare(declarations: Iterable[AnyDeclaration]) -> None:
    """Register a record's tasks and models without their code, so that its cells can be read."""
    with _LOCK:
        for each in declarations:
            if each.key not in _DECLARED:
                _register(each, each.kind())


def declarations(kinds: Iterable[str]) -> list[AnyDeclaration]:
    """Return the declarations of those of the named tasks and models that are plug-ins."""
    return [_DECLARED[kind] for kind in kinds if kind in _DECLARED]


def both_have(name: str) -> str:
    """Complete the fault of two kinds in one plan that mean different things by a parameter's name."""
    return f"each have their own '{name}'; rename one"


def faults(kind: Kind, others: Iterable[Kind]) -> Iterator[str]:
    """Yield what keeps a plug-in out of a plan with those other kinds. An installed one is first tried out here."""
    if not (plugin := _NAMED.get(registry.plan_name(kind))):
        return
    own = {parameter.name: parameter for parameter in kind.parameters}
    for other in others:
        both = shadowed([kind.name]).keys() & shadowed([other.name]).keys()
        for theirs in other.parameters:
            # A feature that the loop has only given to one of the two yields to the other's parameter.
            yields = theirs.name in shadowed([kind.name, other.name]) and theirs.name not in both
            ours = None if yields else own.get(theirs.name)
            if ours and (ours.allowed != theirs.allowed or (other.name in SYSTEM.tasks) != (kind.name in SYSTEM.tasks)):
                yield f"it and {registry.plan_name(other)} {both_have(ours.name)}"
        for name in own.keys() & other.preset.keys():
            try:
                own[name].read(other.preset[name])
            except ValueError as error:
                yield f"{registry.plan_name(other)} has a preset for {name}, which here {error}"
    try:
        _try_out(plugin)
    except PluginError as error:
        yield str(error).partition("\n")[0]


def require(run: str, needed: Iterable[AnyDeclaration]) -> None:
    """Raise unless each of a run's plug-ins is loaded now, from the same source as when the run was launched."""
    for each in needed:
        plugin = _NAMED.get(each.name)
        if plugin and plugin.declared.sha256 == each.sha256:
            if plugin.declared.model_copy(update={"file": each.file}) == each:
                continue
            raise PluginError(f"{run} does not describe {each.name} as its source does, so nothing is computed for it")
        state = f"{plugin.source.path} differs from it ({plugin.source.digest})" if plugin else "it is not loaded"
        raise PluginError(
            f"this needs the plug-in {each.name} that {run} began with, from {each.file} (SHA-256 {each.sha256[:16]}), "
            f"and {state}. Supply it with --plugin FILE. The record keeps a copy as {stored_as(each.sha256)}, which is "
            "code like any other: read it before you run it"
        )


def stored_as(sha256: str) -> str:
    """Return the path within a record at which the source with this hash is kept."""
    return f"plugins/{sha256[:16]}.py"


def sources() -> dict[str, Source]:
    """Return the sources that have been run in this process, by their paths within a record."""
    return {stored_as(sha256): plugins[0].source for sha256, plugins in list(_LOADED.items())}


def supplied(needed: Sequence[Source], job: Callable[[], T]) -> T:
    """Run these sources and then a job that needs them, on a worker that may never have seen them."""
    for source in needed:
        adopt(source)
    return job()
