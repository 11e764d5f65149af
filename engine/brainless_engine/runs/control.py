"""Starts runs. Whoever holds a record's lock is its only writer: first this process, then the supervisor."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.runs import layout, locks
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import Record
from brainless_engine.runs.status import Progress, Status, now
from brainless_engine.runs.writer import Writer, sync_folder


def launch(file: PlanFile, folder: Path, options: Options | None = None) -> Record:
    """Make a record for a plan, and start its supervisor. The run outlives this process."""
    plan, created = file.plan(), now()
    slug = re.sub(r"[^a-z0-9]+", "-", plan.name.lower())[:40].strip("-") or "run"
    path = folder / f"{created:%Y%m%d-%H%M%S}-{slug}-{secrets.token_hex(3)}"
    # It is made under a hidden name, so that viewers never meet half a record.
    draft = path.with_name(f".{path.name}")
    draft.mkdir(parents=True)
    lock = locks.take(draft / layout.LOCK)
    assert lock
    with lock:
        try:
            writer = Writer(draft, {})
            writer.add(layout.HEADER, layout.Header(created=created).model_dump_json(indent=1).encode())
            writer.add_plan(1, file.effective(), plan)
            writer.commit()
            writer.publish(status := _queued(plan))
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync_folder(folder)
        record = Record(path)
        _supervise(record, lock, status, options or Options())
    return record


def pause(record: Record) -> None:
    """Ask the supervisor to commit what is finished and stop."""
    status = record.status()
    if not status.active:
        raise RecordError(f"{record.id} is {status.state}, so there is nothing to pause")
    (record.path / layout.PAUSE).touch()


def _queued(plan: Plan) -> Status:
    cells = Counter(cell.task for cell in plan.cells)
    tasks = {task: Progress(total=count * plan.blocks * plan.trials) for task, count in cells.items()}
    return Status(name=plan.name, question=plan.question, state="queued", note="starting", tasks=tasks)


def _supervise(record: Record, lock: BinaryIO, status: Status, options: Options) -> None:
    with (record.path / layout.LOG).open("ab") as log:
        process = subprocess.Popen(
            # -P keeps files in the working folder from being imported in place of a library.
            [sys.executable, "-P", "-m", "brainless_engine.runs.supervisor", str(record.path)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # the workers already fill the cores
        )
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin
    with process.stdin:
        status.pid = process.pid
        Writer(record.path, {}).publish(status)
        process.stdin.write(options.model_dump_json().encode())
