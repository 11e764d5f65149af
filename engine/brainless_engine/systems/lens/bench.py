"""The state of the Lens page: one patch, simulated under the user's lens and under the original one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.lens import oja, patches
from brainless_engine.systems.lens.cable import Lens, Simulation, simulate
from brainless_engine.systems.lens.kinds import LENS, PATCHES
from brainless_engine.systems.lens.pictures import Picture
from brainless_engine.systems.lens.scene import COLUMNS, PRESETS, ROWS, SIDE, Four, Patch, measure, painted
from brainless_engine.systems.parameters import Parameter

_FIRST = PRESETS["vertical edge"]
_ON_THE_PAGE = (*Lens._fields, "measurement", "learning_rate")
CONTROLS = {
    each.name: each
    for each in (
        *(each for each in (*LENS.parameters, *PATCHES.parameters) if each.name in _ON_THE_PAGE),
        Parameter("column", _FIRST.column, "The patch's left column", 0, COLUMNS - SIDE),
        Parameter("row", _FIRST.row, "The patch's top row", 0, ROWS - SIDE),
    )
}


@dataclass(frozen=True)
class Bench:
    """The page's settings, weights and picture. It is immutable, so each change returns a new bench."""

    settings: dict[str, Any] = field(default_factory=lambda: {name: each.default for name, each in CONTROLS.items()})
    weights: Four = oja.UNIFORM
    # The inputs and the rate of each Adapt action since the weights were reset. None stands for many patches.
    lessons: tuple[tuple[Four | None, float], ...] = ()
    picture: Picture | None = None

    @property
    def scene(self) -> Floats:
        return self.picture.scene if self.picture else painted()

    @property
    def patch(self) -> Patch:
        return Patch(self.settings["column"], self.settings["row"])

    @property
    def lens(self) -> Lens:
        return Lens.of(self.settings)

    @property
    def presentations(self) -> int:
        return oja.PRESENTATIONS * len(self.lessons)

    @cached_property
    def x(self) -> Four:
        """The four inputs that the patch gives."""
        return measure(self.scene, self.patch, self.settings["measurement"])

    @cached_property
    def current(self) -> Simulation:
        return simulate(self.lens, self.x, self.weights)

    @cached_property
    def original(self) -> Simulation:
        return simulate(self.lens.original, self.x, oja.UNIFORM)

    def set(self, **changes: object) -> Self:
        """Return a bench with these settings changed, or raise an error if a value is not allowed."""
        settings = dict(self.settings)
        for name, given in changes.items():
            try:
                settings[name] = CONTROLS[name].read(given)
            except ValueError as error:
                raise BrainlessError(f"{name} {error}") from None
        if fault := Lens.of(settings).fault:
            raise BrainlessError(f"input_duration {fault}")
        return replace(self, settings=settings)

    def adapted(self) -> Self:
        """Return a bench whose weights have had one Adapt action on the current patch."""
        if not any(self.x):
            raise BrainlessError("Nothing is learned here: all four inputs are 0.")
        rate = self.settings["learning_rate"]
        return replace(self, weights=oja.adapt(self.weights, self.x, 1, rate), lessons=(*self.lessons, (self.x, rate)))

    def adapted_to_others(self) -> Self:
        """Return a bench whose weights have had one Adapt action on the patches that do not overlap the current one."""
        rate = self.settings["learning_rate"]
        others = patches.others([self.scene], [patches.Place(0, self.patch)], self.settings["measurement"])
        weights = oja.adapt_to_many(self.weights, others, 1, rate, self.presentations)
        return replace(self, weights=weights, lessons=(*self.lessons, (None, rate)))

    def unlearned(self) -> Self:
        """Return a bench with the weights reset."""
        return replace(self, weights=oja.UNIFORM, lessons=())
