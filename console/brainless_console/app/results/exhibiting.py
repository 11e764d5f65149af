"""The Results page's tabs that take work of their own: further analyses, and the system's exhibits."""

from asyncio import to_thread
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import Binding

from brainless_console.app.dialogs import Ask
from brainless_console.app.live_results import LiveResults, next_option
from brainless_console.app.run_page import Part
from brainless_console.render.exhibit import Exhibit
from brainless_console.systems import exhibits
from brainless_engine.analysis.query import Answer
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.schema import MAIN
from brainless_engine.systems.analyses import Finding

Made = Finding | Exhibit | str  # or why it cannot be


class Tab(NamedTuple):
    kind: str
    asked: dict[str, str]  # an exhibit's choices


class Done(NamedTuple):
    basis: Answer
    tab: Tab
    made: Made


def _make(answer: Answer, tab: Tab) -> Made:
    try:
        if view := exhibits(answer.plan).get(tab.kind):
            return view.of(answer.results, tab.asked)
        from brainless_engine.analysis.catalogue import finding

        if answer.is_time_course:
            return finding(answer.asking(table=tab.kind, outcome=MAIN, added={}))
        return finding(answer.asking(table=tab.kind))
    except (BrainlessError, OSError) as error:
        return explain(error)


class Tabs(Part):
    """Knows which tab is open, and makes the slow ones in the background."""

    BINDINGS: ClassVar[list[Binding]] = [
        Binding("g", "choose", "Choose", tooltip="Choose what this view shows"),
        Binding("right_square_bracket", "step(1)", tooltip="Step this view's first choice on", show=False),
        Binding("left_square_bracket", "step(-1)", tooltip="Step it back", show=False),
    ]

    def __init__(self, live: LiveResults) -> None:
        super().__init__(live.page)
        self.live = live
        self.kind = "plot"
        self.asked: dict[str, dict[str, str]] = {}  # by exhibit
        self._done: dict[str, Done] = {}  # by kind, so that a slow tab holds up no other
        self._making: set[str] = set()

    def reset(self) -> None:
        self.kind, self.asked, self._done = "plot", {}, {}

    def made(self, answer: Answer) -> Made | None:
        """What the tab shows, or None while it is being made. The last one stays up until the next is ready."""
        tab = Tab(self.kind, self.asked.get(self.kind, {}))
        basis, last, made = self._done.get(self.kind, (None, None, None))
        if not (basis is answer and last == tab) and self.kind not in self._making:
            self._making.add(self.kind)
            self.page.start(partial(self._work_out, answer, tab, self._done))
        current = basis is answer or (basis and basis.query == answer.query and answer.results.means.provisional)
        return made if current else None

    async def _work_out(self, answer: Answer, tab: Tab, done: dict[str, Done]) -> None:
        """Make a tab and keep it in `done`, which belongs to the answer's run even if another is selected meanwhile."""
        made, before = await to_thread(_make, answer, tab), done.get(tab.kind)
        self._making.remove(tab.kind)
        mistyped = isinstance(made, str) and before and isinstance(before.made, Exhibit) and tab != before.tab
        if mistyped and before and done is self._done:
            self.app.complain(BrainlessError(made))  # and the picture stays as it was
            self.asked[tab.kind] = before.tab.asked
        else:
            done[tab.kind] = Done(answer, tab, made)
        self.live.redraw()

    @property
    def exhibit(self) -> Exhibit | None:
        """The exhibit that the open tab shows, if it shows one."""
        done = self._done.get(self.kind)
        return done.made if done and isinstance(done.made, Exhibit) else None

    def enabled(self) -> dict[str, bool]:
        return dict.fromkeys(("choose", "step"), bool(self.exhibit and self.exhibit.choices))

    def _choose(self, asked: dict[str, str]) -> None:
        self.asked[self.kind] = asked
        self.live.redraw()

    def action_step(self, step: int) -> None:
        assert self.exhibit
        chosen, first = {**self.exhibit.chosen, **self.asked.get(self.kind, {})}, self.exhibit.choices[0]
        if options := list(first.options(self.exhibit.evidence)):
            self._choose(chosen | {first.name: next_option(options, chosen[first.name], step)})

    def action_choose(self) -> None:
        assert self.exhibit
        fields, names = {}, [choice.name for choice in self.exhibit.choices]
        for choice in self.exhibit.choices:
            options = choice.options(self.exhibit.evidence)
            listed = "; ".join(options if len(options) <= 6 else [*options[:4], "…", options[-1]])
            fields[f"{choice.name}: {choice.help}{f' ({listed})' * bool(listed)}"] = self.exhibit.chosen[choice.name]
        dialog = Ask(self.kind.title(), fields, lambda *texts: dict(zip(names, texts, strict=True)))
        self.app.push_screen(dialog, lambda asked: self._choose(asked) if asked else None)
