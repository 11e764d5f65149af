"""A plug-in's task, model, measure or target as a record stores it.

That is every field but the code, so that the record opens without it.
"""

import keyword
from collections import Counter
from collections.abc import Iterable
from math import inf, prod
from typing import Annotated, Any, ClassVar, Literal, NoReturn, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from brainless_engine.errors import hint
from brainless_engine.plugins.source import PluginError
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.measures import samples, score_course
from brainless_engine.systems.closed_loop.measures.decoder import DECODE
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.models.defaults import with_defaults
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.system import COLUMNS
from brainless_engine.systems.closed_loop.task import CONTROLLER, Task
from brainless_engine.systems.parameters import Parameter, Value
from brainless_engine.systems.pdne import kinds as pdne
from brainless_engine.systems.pdne.channels import MOST_CHANNELS, all_flows, key
from brainless_engine.systems.shadowing import OwnParameter

# Words that mean something else in a plan, so that no parameter may have them as its name.
_FACTORS = ("model", "task", "condition")
_PLAN_KEYS = ("name", "question", "seed", "partition", "blocks", "trials", "kind")
_PLAN_WORDS = (*_FACTORS, *_PLAN_KEYS, CONTROLLER.name, DECODE.name)
# Columns that the trials of any task can have: the record's own, the loop's, and those of the samples.
RESERVED_COLUMNS = (
    *(*_FACTORS, "cell", "block", "trial", "status", "error", "failed", "raw"),
    *(each.name for each in COLUMNS),
    *(each.name for each in samples.COLUMNS),
    score_course.NAME,
)


def _name(given: str) -> str:
    """Refuse a name that is not a short lower-case identifier."""
    plain = given.isascii() and given.isidentifier() and given.islower() and not keyword.iskeyword(given)
    if not plain or given[0] == "_" or len(given) > 40:
        raise ValueError(f"{given[:50]!r} must be a lower-case word of at most 40 letters, digits and underscores")
    return given


def _words(given: str) -> str:
    """Refuse a text that is not one printable line of at most 300 characters."""
    if not (given.strip() and given.isprintable() and len(given) <= 300):
        raise ValueError("must be one line of 1 to 300 characters")
    return given


Name = Annotated[str, AfterValidator(_name)]
Words = Annotated[str, AfterValidator(_words)]
Length = Annotated[int, Field(ge=1, strict=True)]
Shape = Annotated[
    tuple[Length, ...],
    BeforeValidator(lambda given: given if isinstance(given, tuple | list) else (given,)),
    Field(min_length=1, max_length=3),
]
MOST_IN_ARRAYS = 4096  # numbers in all the arrays of a world, which every trial has a copy of


def _distinct(names: Iterable[str]) -> None:
    """Refuse a name that is given twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the name '{name}' is taken; give each parameter and field one of its own")


def _among(what: str, names: Iterable[str], known: list[str] | tuple[str, ...]) -> None:
    """Refuse any of `names` that is not known. `what` is the field that lists them."""
    for name in names:
        if name not in known:
            raise ValueError(f"{what} has an unknown name, '{name}'. {hint(name, known)}")


class _Data(BaseModel, frozen=True, allow_inf_nan=False, from_attributes=True, defer_build=True):
    pass


class StoredParameter(_Data, frozen=True):
    """A `Parameter` as data."""

    name: Name
    default: Value
    help: Words
    low: float
    high: float
    choices: tuple[Name, ...]
    needs: dict[Name, Value]

    @property
    def parameter(self) -> Parameter:
        return OwnParameter(**dict(self))

    @model_validator(mode="after")
    def _usable(self) -> Self:
        """Refuse a name that plans use for something else, or a default outside the parameter's range."""
        if self.name in _PLAN_WORDS:
            raise ValueError(f"'{self.name}' means something else in a plan; give the parameter another name")
        try:
            self.parameter.read(self.default)
        except ValueError as error:
            raise ValueError(f"the default of {self.name} {error}. Its range comes after its help") from None
        return self


class KeptColumn(_Data, frozen=True):
    """The `Column` of one of a task's kept fields, as data."""

    name: Name
    whole: bool
    help: Words
    outcome: bool
    drawn: bool
    low: float | None = None
    high: float | None = None
    jump: float = Field(0.0, ge=0)
    trial_jump: float = Field(0.0, ge=0)
    relative_jump: float = Field(0.0, ge=0)
    lower_is_better: bool = False

    @classmethod
    def of(cls, column: Column) -> Self:
        """Convert a column. An open end of its range is stored as None, since JSON has no infinity."""
        ends = {"low": None if column.low == -inf else column.low, "high": None if column.high == inf else column.high}
        return cls.model_validate(column._asdict() | ends | {"whole": column.type is int})

    @property
    def column(self) -> Column:
        ends = -inf if self.low is None else self.low, inf if self.high is None else self.high
        jumps = self.jump, self.trial_jump, self.relative_jump
        kind = int if self.whole else float
        column = Column(self.name, kind, self.help, self.outcome, self.drawn, *ends, *jumps)
        return column._replace(lower_is_better=self.lower_is_better)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.column.low >= self.column.high:
            raise ValueError(f"the low end of {self.name} must be below its high end")
        return self


class Declaration(_Data, frozen=True):
    """The stored fields that tasks and models have in common."""

    name: Name
    file: Words  # the name of its source, without the folder
    sha256: str = Field(pattern="^[0-9a-f]{64}$")  # the hash of its source
    help: Words
    parameters: tuple[StoredParameter, ...] = Field(max_length=200)
    state: tuple[Name, ...] = Field(max_length=200)

    @property
    def key(self) -> str:
        """NAME@HASH, which cells, kernels and calibrations use so that two versions are never mistaken."""
        return f"{self.name}@{self.sha256[:16]}"

    @property
    def names(self) -> list[str]:
        """The names of its parameters."""
        return [each.name for each in self.parameters]

    def missing(self, *arguments: object) -> NoReturn:
        """Stand in for each function of a plug-in that is known only from a record."""
        raise PluginError(f"this needs the plug-in {self.key}, from {self.file}; supply it with --plugin FILE")

    def _fields(self, *copied: str) -> dict[str, Any]:
        """Return the fields that a `Task` and a `Model` both have, and the named ones as they are stored."""
        parameters = tuple(each.parameter for each in self.parameters)
        # Seeds go by the name without the hash, so that an edit leaves the worlds and wirings as they were.
        named = {"name": self.key, "seed_name": self.name, "parameters": parameters}
        return named | {name: getattr(self, name) for name in ("help", "state", *copied)}

    @model_validator(mode="after")
    def _needs(self) -> Self:
        """Refuse a parameter whose `needs` names a parameter that does not exist."""
        for each in self.parameters:
            _among(f"`needs` of {each.name}", each.needs, [*self.names, "adapt_weights", "adapt_targets"])
        return self


class TaskDeclaration(Declaration, frozen=True):
    FUNCTIONS: ClassVar = ("best", "draw", "start", "sense", "act", "score", "null")  # besides an oracle

    role: Literal["task"] = "task"
    preset: dict[Name, Value]
    receptors: int = Field(ge=1, le=10_000, strict=True)
    effectors: int = Field(2, ge=2, le=32, strict=True)
    frames: int = Field(ge=1, le=1000, strict=True)
    arrays: dict[Name, Shape] = Field({}, max_length=200)
    noise: int = Field(0, ge=0, le=10_000, strict=True)
    kept: tuple[KeptColumn, ...]
    totals: tuple[Name, ...] = ()
    score_help: Words
    worst: float | None = None
    jump: float | None = Field(None, gt=0)
    chance: float | None
    oracle: bool
    drawn_by: tuple[Name, ...]

    def kind(self) -> Task:
        """Return the task without its code."""
        fields = self._fields("preset", "receptors", "frames", "score_help", "worst", "jump", "chance", "drawn_by")
        fields |= {"effectors": self.effectors, "arrays": self.arrays, "noise": self.noise}
        fields |= dict.fromkeys(self.FUNCTIONS, self.missing)
        kept = tuple(each.column for each in self.kept)
        return Task(**fields, kept=kept, totals=self.totals, oracle=self.missing if self.oracle else None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (size := sum(map(prod, self.arrays.values()))) > MOST_IN_ARRAYS:
            raise ValueError(f"arrays hold {size:,} numbers, and the limit is {MOST_IN_ARRAYS:,}")
        if not (self.state or self.arrays):
            raise ValueError("state must name at least one field")
        _distinct(["tick", *self.state, *self.arrays, *self.names])
        reserved = (name for name in RESERVED_COLUMNS if self.totals or name != score_course.NAME)
        _distinct([*reserved, *(each.name for each in self.kept)])
        _among("kept", (each.name for each in self.kept), self.state)
        _among("totals", self.totals, self.state)
        _among("drawn_by", self.drawn_by, [name for name in self.names if name != "input_gain"])
        if not {"ticks", "input_gain"} <= set(self.names):
            raise ValueError("every task has ticks and input_gain")
        return self


class ModelDeclaration(Declaration, frozen=True):
    role: Literal["model"] = "model"
    synapse_state: tuple[Name, ...] = Field(max_length=200)
    noisy: bool
    wired_by: tuple[Name, ...] | None  # None where it takes the wiring of falandays
    plastic: bool  # whether it has a rule for its weights
    homeostatic: bool  # whether it has a rule for its targets

    def bare(self) -> Model:
        """Return the model without its code, and without what every model is given."""
        missing = self.missing
        return Model(
            **self._fields("synapse_state", "noisy", "wired_by"),
            wire=None if self.wired_by is None else missing,
            step=missing,
            adapt_weights=missing if self.plastic else None,
            adapt_targets=missing if self.homeostatic else None,
            code=NetworkCode(self.key, 1, missing, missing, missing, missing, missing, missing, graded=True),
        )

    def kind(self) -> Model:
        """Return the model without its code."""
        return with_defaults(self.bare())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _distinct(["starts", "sources", "weights", "targets", "noise", *self.state, *self.synapse_state, *self.names])
        _among("wired_by", self.wired_by or (), ["nodes", *self.names])
        return self


class MeasureDeclaration(Declaration, frozen=True):
    role: Literal["measure"] = "measure"
    parameters: tuple[()] = ()
    state: tuple[()] = ()
    low: float | None  # None for an open end, since JSON has no infinity
    high: float | None
    jump: float = Field(ge=0)
    relative_jump: float = Field(ge=0)
    lower_is_better: bool = False

    def kind(self) -> NamedMeasure:
        """Return the measure without its code."""
        return NamedMeasure(
            name=self.key,
            help=self.help,
            compute=self.missing,
            low=-inf if self.low is None else self.low,
            high=inf if self.high is None else self.high,
            jump=self.jump,
            relative_jump=self.relative_jump,
            lower_is_better=self.lower_is_better,
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.name in (*RESERVED_COLUMNS, "all", "geometric"):
            raise ValueError(f"'{self.name}' means something else in a run's results; choose another name")
        if self.kind().low >= self.kind().high:
            raise ValueError("low must be below high")
        return self


class TargetDeclaration(Declaration, frozen=True):
    role: Literal["target"] = "target"
    state: tuple[()] = ()
    channels: tuple[Name, ...] = Field(min_length=1, max_length=MOST_CHANNELS)
    excitatory: tuple[str, ...]
    inhibitory: tuple[str, ...]

    def kind(self) -> pdne.FunctionTask:
        """Return the target, as a task of PDNE, without its code."""
        common = *pdne.brought(self.channels, self.excitatory, self.inhibitory), *pdne.PULSES
        return pdne.FunctionTask(
            name=self.key,
            version=1,
            help=self.help,
            parameters=(*(each.parameter for each in self.parameters), *common),
            responses=self.missing,
            channels=self.channels,
            reads=tuple(self.names),
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        taken = {each.name for kind in (pdne.MODEL, pdne.RECORDINGS) for each in kind.parameters}
        _distinct([*self.names, *taken.union(each.name for each in pdne.PULSES)])
        _distinct(self.channels)
        for name in self.channels:
            if key(name) != name:
                raise ValueError(f"write the channel '{name}' as '{key(name)}'")
        _among("a sign", [*self.excitatory, *self.inhibitory], list(all_flows({"channels": self.channels})))
        return self


AnyDeclaration = TaskDeclaration | ModelDeclaration | MeasureDeclaration | TargetDeclaration
Declared = Annotated[AnyDeclaration, Field(discriminator="role")]
