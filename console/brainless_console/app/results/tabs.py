"""Keeps track of the Results page's open tab, and makes the views that tabs show in the background."""

from asyncio import to_thread
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import Binding

from brainless_console.app.dialogs import Ask
from brainless_console.app.live_results import LiveResults
from brainless_console.app.run_page import Part
from brainless_console.app.widgets import next_option
from brainless_console.views import Shown, show
from brainless_engine.analysis.query import Answer
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.schema import MAIN
from brainless_engine.systems.analyses import Choice

Made = Shown | str  # a view, or the reason why it cannot be made


class Tab(NamedTuple):
    kind: str  # the name of its view
    asked: dict[str, str]  # that view's choices, as the user typed them


class Done(NamedTuple):
    """What was last made for a tab, and the answer that it was made from."""

    basis: Answer
    tab: Tab
    made: Made


def _make(answer: Answer, tab: Tab) -> Made:
    """Make a tab's view, or return the message of the error that prevents it."""
    # Views have nothing to say of a quantity that was recorded over time, so they show the main outcome instead.
    changes = {"outcome": MAIN, "added": {}} if answer.is_time_course else {}
    try:
        return show(answer.asking(**changes), tab.kind, tab.asked)
    except (BrainlessError, OSError) as error:
        return explain(error)


class Tabs(Part):
    """The open tab, and the keys that change its view's choices."""

    BINDINGS: ClassVar[list[Binding]] = [
        Binding("g", "choose", "Choose", tooltip="Choose what this view shows"),
        Binding("right_square_bracket", "step(1)", tooltip="Step this view's first choice on", show=False),
        Binding("left_square_bracket", "step(-1)", tooltip="Step it back", show=False),
    ]

    def __init__(self, live: LiveResults) -> None:
        super().__init__(live.page)
        self.live = live
        self.kind = "plot"
        self.asked: dict[str, dict[str, str]] = {}  # by kind
        self._done: dict[str, Done] = {}  # by kind, so that a slow tab holds up no other
        self._making: set[str] = set()

    def reset(self) -> None:
        self.kind, self.asked, self._done, self._making = "plot", {}, {}, set()

    def made(self, answer: Answer) -> Made | None:
        """Return what the open tab shows, and start making it in the background if that is out of date.

        The result is None until it is ready. While a run is unfinished, the last one stays up until the next is ready.
        """
        tab = Tab(self.kind, self.asked.get(self.kind, {}))
        basis, last, made = self._done.get(self.kind, (None, None, None))
        if not (basis is answer and last == tab) and self.kind not in self._making:
            self._making.add(self.kind)
            self.page.start(partial(self._work_out, answer, tab, self._done, self._making))
        current = basis is answer or (basis and basis.query == answer.query and answer.results.means.provisional)
        return made if current else None

    async def _work_out(self, answer: Answer, tab: Tab, done: dict[str, Done], making: set[str]) -> None:
        """Make a tab, and move it from `making` to `done`. Both are its own run's, even if another is selected."""
        made, before = await to_thread(_make, answer, tab), done.get(tab.kind)
        making.remove(tab.kind)
        mistyped = isinstance(made, str) and before and isinstance(before.made, Shown) and tab != before.tab
        if mistyped and before and done is self._done:
            self.app.complain(BrainlessError(made))  # and the picture stays as it was
            self.asked[tab.kind] = before.tab.asked
        else:
            done[tab.kind] = Done(answer, tab, made)
        self.live.redraw()

    @property
    def _shown(self) -> Shown | None:
        """What the open tab shows, once its view has been made."""
        done = self._done.get(self.kind)
        return done.made if done and isinstance(done.made, Shown) else None

    @property
    def _choices(self) -> Sequence[Choice]:
        return self._shown.choices if self._shown else ()

    def enabled(self) -> dict[str, bool]:
        return dict.fromkeys(("choose", "step"), bool(self._choices))

    def _choose(self, asked: dict[str, str]) -> None:
        self.asked[self.kind] = asked
        self.live.redraw()

    def action_step(self, step: int) -> None:
        """Step the view's first choice to its next option, or its previous one."""
        assert self._shown
        chosen, first = {**self._shown.chosen, **self.asked.get(self.kind, {})}, self._choices[0]
        if options := list(first.options(self._shown.answer.evidence)):
            self._choose(chosen | {first.name: next_option(options, chosen[first.name], step)})

    def action_choose(self) -> None:
        """Ask for all of the view's choices in one dialog."""
        assert self._shown
        fields, names = {}, [choice.name for choice in self._choices]
        for choice in self._choices:
            options = choice.options(self._shown.answer.evidence)
            listed = "; ".join(options if len(options) <= 6 else [*options[:4], "…", options[-1]])
            fields[f"{choice.name}: {choice.help}{f' ({listed})' if listed else ''}"] = self._shown.chosen[choice.name]
        dialog = Ask(self.kind.title(), fields, lambda *texts: dict(zip(names, texts, strict=True)))
        self.app.push_screen(dialog, lambda asked: self._choose(asked) if asked else None)
