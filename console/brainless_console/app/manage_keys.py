"""The keys that act on the selected run, on every page that shows one."""

from dataclasses import replace
from typing import Any, ClassVar

from textual.binding import Binding

from brainless_console.app.dialogs import Reading
from brainless_console.app.placement import AskPlace
from brainless_console.app.run_page import Part
from brainless_console.render.text import plain
from brainless_engine.api import Run
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, logout
from brainless_engine.runs.options import Options
from brainless_engine.systems.parameters import format_value


class ManageKeys(Part):
    BINDINGS: ClassVar[list[Binding]] = [
        Binding("p", "pause", "Pause", tooltip="Pause the run; nothing finished is lost"),
        Binding("r", "resume", "Resume", tooltip="Resume the run, repairing any damaged file"),
        Binding("r", "repair", show=False, tooltip="Resume a completed run, to repair any damaged file"),
        Binding("e", "extend", "Extend", tooltip="Extend the run with more blocks or cells"),
        Binding("l", "log", "Log", tooltip="Read the run's log, and any error"),
    ]

    def enabled(self) -> dict[str, bool]:
        record, status = self.app.record, self.app.status
        active = bool(status and status.active)
        return {
            "pause": active,
            "resume": bool(record) and not active and self.page.needs_resuming(),
            "repair": not self.page.needs_resuming(),
            "extend": bool(status) and not active,
            "log": bool(record),
        }

    def action_pause(self) -> None:
        self.page.run_worker(self._pause, thread=True)

    def _pause(self) -> None:
        if record := self.app.record:
            try:
                control.pause(record)
            except (BrainlessError, OSError) as error:
                self.app.complain(error)
            self.app.call_from_thread(self.app.poll)

    def action_resume(self) -> None:
        record = self.app.record
        assert record

        def resume(options: Options) -> None:
            repairs: list[str] = []
            Run(record).resume(tell=repairs.append, **options.model_dump())
            self._started(repairs)

        dialog = AskPlace("Resume", {}, resume)
        self.app.push_screen(dialog, lambda _: self.app.poll())

    def action_repair(self) -> None:
        """Resume a completed run. The footer leaves it out, as damage to a large file shows only when it is read."""
        self.action_resume()

    def _started(self, repairs: list[str]) -> None:
        """Tell of any repairs, and warn if logging out would end the run. It is safe from any thread."""
        if repairs:
            more = f" And {len(repairs) - 1} more; press l for the log." if repairs[1:] else ""
            self.app.tell(f"Repaired: {repairs[-1]}{more}", seconds=20)
        if warning := logout.warning():
            self.app.complain(BrainlessError(warning))

    def action_log(self) -> None:
        assert self.app.record
        status = self.app.status
        cause = [plain(f"\n{status.state}: {status.note}", "bold")] if status and status.note else []
        self.app.push_screen(Reading("Log", plain(self.app.record.log().rstrip() or "Empty."), *cause, at_end=True))

    def action_extend(self) -> None:
        record = self.app.record
        assert record
        plan, stored = record.plan(), record.plan_file()
        before = {"blocks": str(plan.blocks)} | {
            f"sweep.{axis}": format_value(values) for axis, values in plan.axes.items()
        }

        def extend(*answers: Any) -> bool:
            *values, more, path, options = answers
            changes = [
                f"{key}={value}" for (key, old), value in zip(before.items(), values, strict=True) if value != old
            ]
            changes += filter(None, [more])
            if not (changes or path):
                raise BrainlessError("nothing is changed yet; raise the blocks, or add cells")
            same_cells = all(change.startswith("blocks=") for change in changes)  # so newer limits on them do not apply
            file = PlanFile.open(path, changes) if path else replace(stored, overrides=changes, recorded=same_cells)
            repairs: list[str] = []
            Run(record).extend(plan=file, tell=repairs.append, **options.model_dump())
            self._started(repairs)
            return True

        prompts = ["Blocks", *(f"Values of {axis}" for axis in plan.axes)]
        fields = dict(zip(prompts, before.values(), strict=True)) | {
            "Another addition, such as conditions.leaky.leak=0.5 (optional)": "",
            "Or a plan file with more cells (optional)": "",
        }
        dialog = AskPlace("Extend: only what is new is computed", fields, extend)
        self.app.push_screen(dialog, lambda done: self.app.open_run(record, "monitor") if done else None)
