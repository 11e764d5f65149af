"""What the Results page shows at a glance: the answer in words, and every task's picture if there is room."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from brainless_console.app.results.content import Content, ViewContent
from brainless_console.app.widgets import Drawing
from brainless_console.render import tables, terminal
from brainless_console.render.captions import contrast_name, scope
from brainless_console.render.opening import opening
from brainless_console.render.text import plain
from brainless_console.views import offered
from brainless_engine.analysis.curves import panels
from brainless_engine.analysis.plots import picture
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.sentences import meaning
from brainless_engine.analysis.summary import summarise
from brainless_engine.analysis.titles import outcome_name

WIDE = 130  # columns from which a picture has the other tasks' beside it, or else its table
TALL = 36  # lines from which the summary stays above every contrast, and not just the primary one
FRAME = 7  # lines that the page's bars, tabs, title and words take


class Layout(NamedTuple):
    """All the text that the page shows around a tab's picture or table."""

    summary: Text
    title: Text
    words: Text
    tiles: Drawing | None = None  # the pictures of all the tasks, in place of the tab's own


def alone(content: Content) -> Layout:
    """Give the whole page to one tab of one task."""
    return Layout(Text(), content.title, content.words)


def at_a_glance(content: Content, width: int, height: int) -> Layout:
    """Put the summary above a tab, and all the tasks in it if they fit."""
    answer = content.answer
    if answer.is_time_course or (height < TALL and content.contrast != next(iter(answer.expressions), "")):
        return alone(content)
    shown = content.shown if isinstance(content, ViewContent) else None
    answers = [shown.finding] if shown and offered(answer.plan)[content.kind].leading else []
    summary, most = summarise(answer, content.contrast), height // 2 - 1
    marked = content.task if len(answer.plan.factors["task"]) > 1 and not content.is_view else ""
    lines = opening(summary, answers, width - 2, marked).split()
    if len(lines) > most:  # then the chosen task comes first, so that it is never the one to be cut off
        first = next((place for place, line in enumerate(summary.lines) if line.task == marked), 0)
        turned = summary._replace(lines=[*summary.lines[first:], *summary.lines[:first]], sides="")
        lines = opening(turned, answers, width - 2, marked).split()
    said = Text("\n").join(lines if len(lines) <= most else [*lines[: most - 1], Text("… w shows the rest", "dim")])
    if content.is_view:
        return Layout(
            said, content.title, plain(shown.words.partition("\n")[2]) if shown and answers else content.words
        )
    every = [each for each in answer.estimates if each.name == content.contrast]
    if (
        marked
        and width >= WIDE
        and not content.fixed
        and (tiles := _tiles(content, every, width, height - len(said.split()) - FRAME))
    ):
        subject = contrast_name(content.contrast, answer.expressions) if content.contrast else "conditions"
        hint = f"  {tables.basis(every)}; space shows {content.task} alone"
        return Layout(
            said, Text.assemble(plain(f"all tasks: {subject}", "bold"), plain(hint, "dim")), _key(every), tiles
        )
    cramped = len(lines) > height // 3
    return Layout(said, content.title, tables.notes(content.estimates) if cramped else _key(content.estimates))


def _tiles(content: Content, every: Sequence[Estimate], width: int, height: int) -> Drawing | None:
    """Make the drawing of a picture for each task, if that many can be read in this room."""
    described = []
    for (task, _, outcome), own in panels(every).items():
        title = f"{task}: {outcome_name(content.answer.plan, str(task), outcome)}" if task else "between tasks"
        described.append(picture(own, f"▶ {title}" if task == content.task else title))
    return partial(terminal.tiled, described) if len(described) > 1 and terminal.fit(described, width, height) else None


def _key(estimates: Sequence[Estimate]) -> Text:
    """Say what the summary leaves unsaid: why an estimate is withheld, what a sign means, and what intervals cover."""
    signs = dict.fromkeys(meaning(own[0]) for own in panels(estimates).values() if own[0].contrast)
    return Text("\n").join(
        filter(None, [tables.notes(estimates), plain(" | ".join(signs), "dim"), plain(scope(estimates), "dim")])
    )
