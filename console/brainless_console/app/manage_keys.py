"""The keys that pause, resume, extend and measure the selected run, and show its log."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.binding import Binding

from brainless_console.app.dialogs import Reading
from brainless_console.app.placement import AskPlace
from brainless_console.app.run_page import Part
from brainless_console.render.text import plain
from brainless_engine import PlanFile, Run, logout_warning
from brainless_engine.api.runs import Where
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.parameters import format_value


class ManageKeys(Part):
    BINDINGS: ClassVar[list[Binding]] = [
        Binding("p", "pause", "Pause", tooltip="Pause the run; nothing finished is lost"),
        Binding("r", "resume", "Resume", tooltip="Resume the run, repairing any damaged file"),
        Binding("r", "repair", show=False, tooltip="Resume a completed run, to repair any damaged file"),
        Binding("e", "extend", "Extend", tooltip="Extend the run with more blocks or cells"),
        Binding("M", "measure", show=False, tooltip="Add measures of the network to a finished run"),
        Binding("l", "log", "Log", tooltip="Read the run's log, and any error"),
    ]

    def enabled(self) -> dict[str, bool]:
        run, status = self.app.selected, self.app.status
        active = bool(status and status.active)
        return {
            "pause": active,
            "resume": bool(run) and not active and self.page.needs_resuming(),
            "repair": not self.page.needs_resuming(),
            "extend": bool(status) and not active,
            "measure": bool(status) and not active,
            "log": bool(run),
        }

    def action_pause(self) -> None:
        self.page.run_worker(partial(self._pause, self.run), thread=True)

    def _pause(self, run: Run) -> None:
        with self.app.showing_errors():
            run.pause(wait=False)
        self.app.call_from_thread(self.app.poll)

    def action_resume(self) -> None:
        self.app.push_screen(AskPlace("Resume", {}, partial(self._start, self.run.resume)), lambda _: self.app.poll())

    def action_repair(self) -> None:
        """Resume a completed run, since damage to a large file shows only when it is read. The footer omits it."""
        self.action_resume()

    def _start(self, method: Callable[..., Run], where: Where) -> Run:
        """Call a run's `resume` or `extend`, report any repairs, and warn if a logout would end the run."""
        repairs: list[str] = []
        run = method(tell=repairs.append, **where)
        if repairs:
            more = f" And {len(repairs) - 1} more; press l for the log." if repairs[1:] else ""
            self.app.tell(f"Repaired: {repairs[-1]}{more}", seconds=20)
        if warning := logout_warning():
            self.app.complain(BrainlessError(warning))
        return run

    def action_measure(self) -> None:
        """Ask which measures to add to the run, and add them."""
        run = self.run
        if not (names := run.measurable()):
            raise BrainlessError("there is no measure that this run lacks and can have")

        def measure(typed: str, where: Where) -> Run:
            chosen = typed.replace(",", " ").split()
            return self._start(lambda tell, **place: run.measure(*chosen, **place), where)

        dialog = AskPlace(
            "Measure: every trial is computed again", {f"all, or some of {', '.join(names)}": "all"}, measure
        )
        self.app.push_screen(dialog, lambda done: self.app.open_run(run, "monitor") if done else None)

    def action_log(self) -> None:
        status = self.app.status
        cause = [plain(f"\n{status.state}: {status.note}", "bold")] if status and status.note else []
        self.app.push_screen(Reading("Log", plain(self.run.log().rstrip() or "Empty."), *cause, at_end=True))

    def action_extend(self) -> None:
        """Ask for more blocks, more values of an axis or a larger plan, and extend the run with them."""
        run = self.run
        plan, stored = run.resolved_plan(), run.plan()
        before = {"blocks": str(plan.blocks)} | {
            f"sweep.{axis}": format_value(values) for axis, values in plan.axes.items()
        }
        prompts = ["Blocks", *(f"Values of {axis}" for axis in plan.axes)]
        if plan.search:
            before = {"search.points": str(plan.search.points), "search.fresh_blocks": str(plan.blocks)}
            prompts = ["Points to search", "Fresh blocks for the champion"]

        def extend(*answers: Any) -> Run:
            *values, more, path, where = answers
            changes = [
                f"{key}={value}" for (key, old), value in zip(before.items(), values, strict=True) if value != old
            ]
            changes += filter(None, [more])
            if not (changes or path):
                raise BrainlessError("nothing is changed yet; raise the blocks, or add cells")
            # A run that only gains blocks keeps its cells, so any newer limits on cells must not apply.
            same_cells = all(change.startswith("blocks=") for change in changes)
            file = PlanFile.open(path, changes) if path else replace(stored, overrides=changes, recorded=same_cells)
            return self._start(partial(run.extend, plan=file), where)

        fields = dict(zip(prompts, before.values(), strict=True)) | {
            "Another addition, such as conditions.leaky.leak=0.5 (optional)": "",
            "Or a plan file with more cells (optional)": "",
        }
        dialog = AskPlace("Extend: only what is new is computed", fields, extend)
        self.app.push_screen(dialog, lambda done: self.app.open_run(run, "monitor") if done else None)
