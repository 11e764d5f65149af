"""Targets from a plug-in's function."""

import runpy

import numpy as np
import pytest

from brainless_engine import plugins
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.pdne.stimuli import stimuli
from tests.docs.manual import PAGES, files
from tests.engine.plugins.conftest import _no_plugins_left  # noqa: F401
from tests.engine.systems.pdne import plainly
from tests.support import command, finished

SOURCE, PLAN = (files(PAGES["docs/pdne.md"])[name] for name in ("adapting.py", "adapting.toml"))


def test_networks_predict_the_functions_responses_and_views_need_no_code(tmp_path, runs):
    (path := tmp_path / "adapting.py").write_text(SOURCE)
    plugins.load(path)
    record = finished(PLAN, runs, "blocks=1", "steps=3", "ridge=1e-4", "sweep.recovery=[5, 50]", workers=1)
    assert [check for check in verify(record, None, 1) if check.faults] == []
    respond, evidence = runpy.run_path(str(path))["respond"], Evidence(Results(record))
    for cell in evidence.cells:
        sets = [stimuli(cell.settings[name], cell.settings) for name in ("train", "zero_shot")]
        sets = [
            Signals(own[:, None], np.array([[*respond(each, cell.settings).values()] for each in own])) for own in sets
        ]
        rows = evidence.rows(cell)
        errors, _, _ = plainly.fit(Network.decode(rows["network"][0, 0]), *sets, cell.settings, 1)
        assert [rows[f"zero_shot_{name}"][0, 0] for name in ("rate", "fatigue")] == pytest.approx(errors, rel=1e-5)
    assert "error fatigue" in command("results", record.path, "--view", "amplitude", check=True).stdout
    composed = command("results", record.path, "--view", "prediction", "--choose", "stimulus=1@3")
    assert (composed.returncode, "supply it with --plugin FILE" in composed.stderr) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('{"rate": rate, "fatigue": fatigue}', "rate, fatigue", "line 6: respond must return a dict with the keys"),
        ('"rate": rate,', '"rate": rate[1:],', r"gave rate the shape \(199,\), for 200 ticks"),
        ('"rate": rate,', '"rate": rate * np.nan,', "NaN or beyond"),
        ('"rate": rate,', '"rate": rate * len(vars(respond).setdefault("n", []).__iadd__([0])),', "other numbers"),
        ('settings["recovery"]', 'settings["leak"]', "line 10: 'leak' is not a setting that this function may read"),
        ("recovery", "leak", "'leak' is taken"),
        ('["rate_to_fatigue"]', '["rate_to_e"]', "unknown name, 'rate_to_e'"),
    ],
)
def test_a_mistake_is_refused_as_the_file_is_loaded(tmp_path, old, new, words):
    (path := tmp_path / "adapting.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(plugins.PluginError, match=words):
        plugins.load(path)


def test_a_plan_may_predict_some_of_the_channels_and_no_others(tmp_path):
    (path := tmp_path / "adapting.py").write_text(SOURCE)
    plugins.load(path)
    unsigned = ["excitatory=[]", "inhibitory=[]"]
    assert "zero_shot_rate" not in PlanFile(PLAN, overrides=[*unsigned, "channels=fatigue"]).plan().columns
    with pytest.raises(BrainlessError, match="the plug-in has no channel e"):
        PlanFile(PLAN, overrides=[*unsigned, "channels=e"]).plan()
