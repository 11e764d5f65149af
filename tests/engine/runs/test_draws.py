"""Rows that were made with different random draws never share a record."""

import re

import numpy as np
import pytest

from brainless_engine import draws, environment
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import RecordError
from brainless_engine.runs import control
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import layout
from brainless_engine.systems import seeds
from tests.engine.runs import rig
from tests.support import reseal, stopped

# For another process: a NumPy whose `random` takes one more number from the stream.
OTHER_NUMPY = """
import numpy as np
class Generator(np.random.Generator):
    def random(self, *arguments, **options):
        super().random()
        return super().random(*arguments, **options)
np.random.Generator = Generator
"""


@pytest.fixture
def change(monkeypatch):
    """Make one method of NumPy's generator skip a number, as a new algorithm might."""
    environment.versions()  # it is remembered, so it must not first be asked under the change

    def change(method):
        usual = np.random.Generator

        def skipping(self, *arguments, **options):
            self.bit_generator.random_raw()
            return getattr(usual, method)(self, *arguments, **options)

        monkeypatch.setattr(np.random, "Generator", type("Generator", (usual,), {method: skipping}))

    return change


def test_every_method_that_a_system_calls_is_in_the_fingerprint():
    source = b"".join(text for name, text in environment.source().items() if "/systems/" in name).decode()
    called = set(re.findall(r"(?:rng|enerator\(.*\))\.(\w+)\(", source)) & set(dir(np.random.Generator))
    assert called == draws.ENGINE.keys()


@pytest.mark.parametrize("method", draws.METHODS)
def test_a_change_in_any_method_is_noticed(change, method):
    before = draws.fingerprint()
    assert draws.difference(before, draws.METHODS) == ""
    change(method)
    assert method in draws.difference(before, draws.used([f"rng.{method}(1)"]))


def test_a_change_of_seeding_is_noticed(monkeypatch):
    before = draws.fingerprint()
    monkeypatch.setattr(seeds, "generator", lambda seed: np.random.Generator(np.random.Philox(seed + 1)))
    assert not before.items() & draws.fingerprint().items()


def test_other_draws_are_refused_and_named_as_the_cause(runs, inline, change):
    record = control.launch(rig.plan(), runs)
    rig.rewrite_status(record, state="paused")
    change("gamma")
    control.extend(record, 9)
    rig.rewrite_status(record, state="paused")
    before, cause = rig.files(record), r"NumPy \S+ gives other random draws \(random\)"
    change("random")
    for attempt in (control.resume, lambda record: control.extend(record, 10)):
        with pytest.raises(RecordError, match=cause):
            attempt(record)
    assert rig.files(record) == before
    assert re.search(cause, " ".join(list(verify(record, 1, 1))[-1].faults))
    assert re.search(cause, replay(record, record.plan().cells[0], 0, 0).verdict)


def test_a_record_without_a_fingerprint_resumes_and_gains_one(runs, inline, undisturbed):
    record = control.launch(rig.plan(), runs)
    (record.path / layout.DRAWS).unlink()
    reseal(record)
    rig.rewrite_status(record, ledger="")
    assert control.extend(record, 9) == []
    assert layout.DRAWS in record.ledger()
    assert rig.rows(record) == undisturbed(9)


def test_a_lost_fingerprint_is_only_replaced_by_the_same(runs, inline, change):
    record = control.launch(rig.plan(), runs)
    (record.path / layout.DRAWS).unlink()
    assert control.resume(record) == [layout.DRAWS]
    (record.path / layout.DRAWS).unlink()
    change("random")
    with pytest.raises(RecordError, match="draws may have changed"):
        control.resume(record)


def test_a_wrong_checksum_is_not_taken_for_other_draws(runs, inline):
    record = control.launch(rig.plan(), runs)
    (record.path / layout.SPARE).unlink()
    (record.path / layout.LEDGER).write_bytes(layout.format_ledger(record.ledger() | {layout.DRAWS: "0" * 64}))
    assert control.resume(record) == [layout.DRAWS]
    assert record.status(thorough=True).state == "completed"


def test_a_supervisor_with_other_draws_than_its_launcher_computes_nothing(runs, customise):
    customise(OTHER_NUMPY)
    status = stopped(control.launch(rig.plan(), runs))
    assert (status.state, status.done) == ("failed", 0)
    assert "gives other random draws (random)" in status.note


def test_a_clusters_worker_with_other_draws_is_refused(runs, tmp_path, customise):
    with rig.dask(tmp_path) as dask:
        dask.worker(OTHER_NUMPY)
        status = stopped(control.launch(rig.plan(), runs, Options(scheduler=dask.address)))
    assert (status.state, status.done) == ("failed", 0)
    assert "gives other random draws" in status.note
