"""The line that says whether the plan is valid. It checks in another thread, as a large plan takes a second."""

import asyncio
from collections.abc import Sequence

from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from brainless_console.app.plans.one_line import one_line
from brainless_console.render.text import count, duration
from brainless_engine import PlanFile, check, resolve_plan
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.estimate import estimate
from brainless_engine.plan.faults import Fault, PlanError
from brainless_engine.plan.statements import key_lines
from brainless_engine.runs.options import Options


class Validity(Static):
    DEFAULT_CSS = "Validity { height: 2; padding: 0 1; }"

    class Checked(Message):
        """The latest text has been checked, and `faults` are now its own."""

    def __init__(self) -> None:
        super().__init__()
        self.faults: Sequence[Fault] = ()
        self._text = ""
        self._checking = False

    def check(self, text: str) -> None:
        """Have this text checked in the background."""
        self._text = text
        if not self._checking:
            self._checking = True
            self.run_worker(self._check())

    def point_at(self, fault: Fault) -> None:
        """Show this fault, with its number and its line."""
        place = f"Fault {self.faults.index(fault) + 1} of {len(self.faults):,} (f goes to it)"
        where = f", line {fault.line}" if fault.line else ""
        said = one_line(fault._replace(source="", line=None), 400)
        self.update(Content.assemble((f"! {place}{where}: ", "bold $text-error"), said))

    async def _check(self) -> None:
        """Check the latest text, and again if it changed meanwhile. Any texts in between are skipped."""
        text = None
        while text != self._text:
            text = self._text
            faults, size = await asyncio.to_thread(_validate, text)
        self.faults, self._checking = faults, False
        if faults:
            self.point_at(faults[0])
        else:
            self.update(Content.assemble(("✓ Valid: ", "bold $text-success"), size))
        self.post_message(self.Checked())


def _validate(text: str) -> tuple[list[Fault], str]:
    """Return a plan's faults and, if it has none, its size and running time in words."""
    file, workers = PlanFile(text), Options().threads
    try:
        plan = resolve_plan(file)
        # Checking also reads the user's files, which can change the estimate.
        seconds = check(file).seconds if plan.reads_files else estimate(plan, workers).seconds
    except PlanError as error:
        return error.faults, ""
    except BrainlessError as error:
        return [_fault_of_file(text, str(error))], ""
    time = f"about {duration(seconds)} on {count(workers, 'worker')}"
    if plan.search:
        return [], f"{count(plan.search.points, 'point')}, {count(plan.expected_total, 'trial')}, {time}"
    return [], f"{count(len(plan.cells), 'cell')}, {count(plan.total, 'trial')}, {time}"


def _fault_of_file(text: str, message: str) -> Fault:
    """Place an error about a user's file at the first key that sets it. The message begins with the setting's name."""
    setting, _, rest = message.partition(": ")
    keys = (Fault(key, rest, line) for key, line in key_lines(text).items() if key[-1].strip().lower() == setting)
    return next(keys, Fault((), message))
