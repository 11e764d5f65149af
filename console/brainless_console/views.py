"""All the views of a run, the engine's and those in its system's folder here, made ready to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text

from brainless_console.render import terminal
from brainless_console.render.text import plain
from brainless_console.systems import own_opening, own_views
from brainless_engine.analysis import catalogue
from brainless_engine.analysis.curves import axes, panels
from brainless_engine.analysis.query import Answer
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.figures.description import Figure
from brainless_engine.plan.schema import MAIN, Plan
from brainless_engine.systems.analyses import Choice

if TYPE_CHECKING:
    import pandas as pd


def offered(plan: Plan) -> catalogue.Views:
    """List every view that applies to a plan."""
    return catalogue.offered(plan) | own_views(plan)


def with_figures(plan: Plan) -> catalogue.Views:
    """List the views that `results --view` takes, which are those with a figure."""
    return {name: view for name, view in offered(plan).items() if view.has_figure}


def opening_view(answer: Answer) -> str:
    """Name the view that says most at first sight, or return "" if the picture of the estimates does."""
    views, primary = offered(answer.plan), next(iter(answer.expressions), "")
    pictured = panels(each for each in answer.estimates if each.name == primary).values()
    ranking = "ranking" if any(len(axes(own)) > 2 for own in pictured) else ""
    names = ["claims", own_opening(answer.plan), *(name for name, view in views.items() if view.leading), ranking]
    return next((name for name in names if name in views), "")


@dataclass(frozen=True, eq=False)
class Shown:
    """What one view shows of one answer, with the choices that it was made with."""

    answer: Answer
    choices: Sequence[Choice]
    chosen: Mapping[str, str]
    table: "pd.DataFrame"
    words: str
    title: str
    figure: Figure

    @property
    def finding(self) -> str:
        """The first paragraph of the words, in which a view that answers the question gives its answer."""
        return self.words.partition("\n")[0]

    def frame(self) -> "pd.DataFrame":
        """Return the view's numbers."""
        return self.table

    def draw(self, width: int, height: int) -> Text:
        """Draw the figure for a terminal, in at most that many columns and lines."""
        return terminal.draw(self.figure, width, height)

    def picture(self, width: int, height: int) -> Text:
        """Draw the figure between its title and its words."""
        warning = Text("provisional; " if self.answer.results.means.provisional else "", "bold yellow")
        return Text("\n").join([warning + plain(self.title, "bold"), self.draw(width, height), plain(self.words)])


def show(answer: Answer, name: str, asked: Mapping[str, str] | None = None) -> Shown:
    """Make one of the offered views, with choices as the user typed them. The other choices take their defaults."""
    view, answer = (catalogue.GENERAL | offered(answer.plan))[name], answer.asking(table=name)
    chosen = catalogue.choose(name, view, answer, asked or {})
    return Shown(answer, view.choices, chosen, *catalogue.make(view, answer, chosen))


def shared_out(asked: Mapping[str, str], among: catalogue.Views) -> dict[str, dict[str, str]]:
    """Give each of several views its own choices. A key goes to every view that has it, and VIEW.KEY to just one."""
    keys = {name: [choice.name for choice in view.choices] for name, view in among.items()}
    known = [key for name, own in keys.items() for key in (*own, *(f"{name}.{key}" for key in own if len(keys) > 1))]
    if unknown := asked.keys() - {*known, *(f"{name}.{key}" for name, own in keys.items() for key in own)}:
        key = min(unknown)
        raise BrainlessError(f"no choice '{key[:64]}'. {hint(key, known) if known else 'What is shown has none.'}")
    return {
        name: {key: asked[typed] for key in own for typed in (key, f"{name}.{key}") if typed in asked}
        for name, own in keys.items()
    }


def leading_views(answer: Answer) -> dict[str, Shown]:
    """Make the views that answer the plan's question. One with a figure waits until every cell has a block."""
    ready, whole = answer.results.means.leading.min(), answer.asking(outcome=MAIN, contrasts={}, levels={})
    views = offered(answer.plan).items()
    return {name: show(whole, name) for name, view in views if view.leading and (ready or not view.has_figure)}


def show_figure(answer: Answer, name: str, asked: Mapping[str, str] | None = None) -> Shown:
    """Like `show`, for a name that the user typed, which must be that of a view with a figure."""
    # A general view can be asked of any run, even one on which it has no tab.
    known = with_figures(answer.plan) | {name: view for name, view in catalogue.GENERAL.items() if view.has_figure}
    if (name := name.strip().lower()) not in known:
        raise BrainlessError(f"no view '{name[:64]}'. {hint(name, known)}")
    return show(answer, name, asked)
