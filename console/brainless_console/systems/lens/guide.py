"""The lines under the Lens page's panels, which guide an exercise or else list further keys."""

import re

from rich.text import Text

from brainless_console.app.widgets import Line
from brainless_console.systems.lens.exercises import EXERCISES, Step
from brainless_engine.systems.lens.bench import Bench

_HINTS = (
    "[arrows] move the patch  [p] preset  [t] type values  [v] plot A or S  [0] reset all\n"
    "[, .] step  [< >] scrub  [home] replay   New here? [x] starts a guided exercise."
)


class Guide(Line):
    DEFAULT_CSS = "Guide { height: 2; background: $panel; }"

    def __init__(self) -> None:
        super().__init__()
        self.place: tuple[int, int] | None = None  # exercise and step
        self.done = False  # the bench is as the step asks
        self._finding: tuple[Bench, Step, str] | None = None  # kept, since playback asks for it in every frame

    @property
    def step(self) -> Step | None:
        return EXERCISES[self.place[0]].steps[self.place[1]] if self.place else None

    def following(self) -> tuple[int, int] | None:
        """Return the exercise and step after the present ones, or None after the last."""
        assert self.place
        exercise, step = self.place
        if step + 1 < len(EXERCISES[exercise].steps):
            return exercise, step + 1
        return (exercise + 1, 0) if exercise + 1 < len(EXERCISES) else None

    def follow(self, bench: Bench, tick: int) -> None:
        """Show what the step asks for, or what there is to see once the bench and the tick are as it asks."""
        if not (self.place and (step := self.step)):
            self._say(_HINTS)
            return
        if not (self._finding and self._finding[0] is bench and self._finding[1] is step):
            self._finding = bench, step, step.tell(bench) if step.reached(bench) else ""
        finding, (exercise, number) = self._finding[2], self.place
        self.done = bool(finding) and tick in step.ticks
        title, steps = EXERCISES[exercise]
        if self.done:
            self._say(f"[✓] {finding} [Enter: {'next' if self.following() else 'finish'}]")
        else:
            self._say(f"[{exercise + 1}. {title}, {number + 1} of {len(steps)}.] {step.ask} [Enter] does it for you.")

    def _say(self, words: str) -> None:
        """Show the words, with whatever is in square brackets made bold."""
        parts = enumerate(re.split(r"[][]", words))
        self.show(Text.assemble(*((part, "bold" if index % 2 else "") for index, part in parts)))
