"""Reads a record. Reading never writes, so any number of viewers can follow a run or open a read-only copy."""

import json
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from brainless_engine import disk, locks
from brainless_engine.errors import RecordError, explain
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.former_defaults import INTERVAL, former_defaults, with_former_defaults
from brainless_engine.plan.schema import AnalysisSettings, Plan
from brainless_engine.runs.record import changes, layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.layout import Ledger
from brainless_engine.runs.record.status import Status
from brainless_engine.systems.base import Cell
from brainless_engine.systems.calibration import KIND, Calibration


class Record(RecordFiles):
    """A run's record, opened for reading."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._inspected: tuple[Hashable, Status] | None = None

    def status(self, thorough: bool = False) -> Status:
        """Return the run's status.

        The stored status is believed while its writer is alive, or while the files are as that writer left them.
        Otherwise the record is inspected. With `thorough`, a stopped record is always inspected, and every file is
        checked against its checksum. Without it, large files and untouched ones may be passed over.
        """
        self.header  # noqa: B018 - raises for a newer format, before anything is misread
        try:
            stored = self._readable_status()
            while not (stored and stored.active and self._supervisor_alive(stored)):
                status = self._stopped_status(stored, thorough)
                # The supervisor may have finished, or another begun, in the meantime.
                before, stored = stored, self._readable_status()
                if stored == before:
                    return status
        except OSError as error:
            raise RecordError(f"{self.id} cannot be read: {explain(error)}") from None
        return stored

    def _readable_status(self) -> Status | None:
        """Return the stored status, or None if the run has stopped and its status cannot be read."""
        try:
            return self.stored_status()
        except RecordError:
            with suppress(locks.Unsupported):
                if locks.held(self.path / layout.LOCK):
                    raise  # its writer is alive, and will write it afresh
            return None

    def _stopped_status(self, stored: Status | None, thorough: bool) -> Status:
        """Return the status of a run that has no live supervisor, inspecting its files if they may have changed."""
        from_file = stored and (self.as_interrupted(stored) if stored.active else stored)
        try:
            if stored and from_file and not thorough and changes.as_left(self.path, stored):
                return from_file
            # This loads pyarrow, which most viewers do without.
            from brainless_engine.runs.record.inspection import Inspection

            signature = changes.signature(self.path)
            if thorough or self._inspected is None or self._inspected[0] != signature:
                self._inspected = signature, Inspection(self, thorough).status()
            return self._inspected[1]
        except (RecordError, OSError):
            if not from_file:
                raise
            return from_file  # its plan may need another release, or its files other permissions; a reader will say so

    def _supervisor_alive(self, status: Status) -> bool:
        """Whether a supervisor holds the record's lock or, where its lock cannot be seen, has a recent heartbeat."""
        try:
            return status.beating_elsewhere or locks.held(self.path / layout.LOCK)
        except locks.Unsupported:
            return status.beating

    def stored_status(self) -> Status:
        """Return the status as it was last written, whether or not its writer is still alive."""
        self.header  # noqa: B018 - raises for a newer format, before anything is misread
        status = self.parse(layout.STATUS, Status.model_validate_json)
        # A plan is committed before the status that counts it, and a crash can come between the two.
        if disk.exists(self.path / layout.plan_file(status.revision + 1, ".json")):
            with suppress(RecordError):  # an inspection reports that damage
                ledger = self.ledger()
                if (revision := layout.revision(ledger)) > status.revision:
                    return status.revised(self.stored_plan(ledger).plan, revision)
        return status

    def plan(self) -> Plan:
        return self.stored_plan().plan

    def analysis(self, **changes: Any) -> AnalysisSettings:
        """Return the settings that results are shown with: those of the plan, with each change that is not None."""
        plan, legacy = self.plan(), self.header.legacy
        # The run's decisions go on using the former default interval, but its results are shown with today's.
        if legacy and changes.get("interval") is None and INTERVAL in former_defaults(self.plan_file(), plan, legacy):
            changes["interval"] = "guarded"
        return plan.analysis_with(**changes)

    def plans(self) -> Iterator[Plan]:
        """Yield every revision of the plan, oldest first."""
        ledger = self.ledger()
        return (self.stored_plan(ledger, number).plan for number in range(1, layout.revision(ledger) + 1))

    def plan_file(self, ledger: Ledger | None = None, revision: int | None = None) -> PlanFile:
        """Return the text of the plan in force, or of an earlier revision, with former defaults written out."""
        ledger = ledger or self.ledger()
        name = layout.plan_file(revision or layout.revision(ledger), ".toml")
        written = PlanFile(self.parse(name, bytes.decode, ledger), name)
        return with_former_defaults(written, self.stored_plan(ledger, revision).plan, self.header.legacy)

    def calibrations(self, ledger: Ledger | None = None) -> dict[str, Calibration]:
        """Return the calibrations that have been made so far, by id."""
        ledger = ledger or self.ledger()
        found = [self.parse(name, Calibration.model_validate_json, ledger) for name in layout.parts(ledger, f"{KIND}s")]
        return {calibration.id: calibration for calibration in found}

    def prepared(self, cell: Cell, block: int) -> dict[str, bytes]:
        """Return the preparations that one block of a cell is run with, by file name."""
        ledger = self.ledger()
        own = self.stored_plan(ledger).plan.preparations[cell.id]
        return {each.file: self.read(each.file, ledger) for each in own if each.block in (None, block)}

    def environments(self) -> list[dict[str, str]]:
        """Return the versions of each installation that has computed some of the run's trials."""
        ledger = self.ledger()
        names = [name for name in layout.parts(ledger, "environments") if name.endswith(".json")]
        return [self.parse(name, json.loads, ledger) for name in names]

    def damage(self) -> list[str]:
        """Return the names of the committed files that are missing or changed."""
        suspects = [name for name, expected in self.ledger().items() if not layout.intact(self.path / name, expected)]
        return [name for name in suspects if name in self.ledger()]
