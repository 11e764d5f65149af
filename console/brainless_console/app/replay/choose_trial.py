"""The dialogs in which the user picks a trial to replay."""

from textual.app import App

from brainless_console.app.app import TrialId
from brainless_console.app.dialogs import Ask, Choose
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import levels
from brainless_engine.systems.parameters import format_value


def whole_number(word: str, last: int, text: str) -> int:
    """Read a whole number from 0 to `last`. `word` names it in the error."""
    digits = text.replace(",", "")
    if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= last):
        raise BrainlessError(f"the {word} must be a whole number from 0 to {last:,}")
    return int(digits)


async def choose_trial(app: App[None], plan: Plan, cell: Cell, now: TrialId) -> TrialId | None:
    """Ask for a level of each factor, then a block and a trial, starting from `now`. Return None if cancelled."""
    cells = list(plan.cells)
    for factor in plan.factors:
        if len(choices := levels(cells, factor)) > 1:
            first = choices.index(cell.levels[factor]) if cell.levels[factor] in choices else 0
            level = await app.push_screen_wait(
                Choose(f"Which {factor}?", [(format_value(c), c) for c in choices], first)
            )
            if level is None:
                return None
            cells = [each for each in cells if each.levels[factor] == level]

    def accept(block: str, trial: str) -> TrialId:
        return TrialId(
            cells[0].id, whole_number("block", plan.blocks - 1, block), whole_number("trial", plan.trials - 1, trial)
        )

    fields = {
        f"Block ({plan.system.unit(plan.cells[0]).partition(',')[0]}), from 0 to {plan.blocks - 1:,}": str(now.block),
        f"Trial, from 0 to {plan.trials - 1:,} (Tab moves here)": str(now.trial),
    }
    return await app.push_screen_wait(Ask(str(cells[0]), fields, accept))
