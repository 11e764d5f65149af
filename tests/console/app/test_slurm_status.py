from brainless_engine import api, locks
from brainless_engine.runs.record import layout
from tests.console.app.driving import console
from tests.engine.runs import rig
from tests.support import command, finished

JOBS = [{"id": "4101", "state": "running"}, {"id": "4102", "state": "pending", "reason": "Resources"}]
WORDS = "job 4101 running; job 4102 pending (Resources)"


async def test_the_monitor_the_command_and_python_show_the_jobs_and_why_they_wait(runs):
    record = finished(rig.PLAN, runs, "blocks=2")
    with locks.take(record.path / layout.LOCK):  # as its supervisor would
        rig.rewrite_status(record, state="running", workers=8, jobs=JOBS)
        assert api.open_run(record.path).status().jobs[1].reason == "Resources"
        assert WORDS in command("status", record.path).stdout
        async with console(runs, record) as user:
            await user.until(lambda: WORDS in " ".join(user.screen.split()))
