"""Targets from the user's recordings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine import api
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.local_files import read_local_files
from brainless_engine.systems.pdne import memory, recordings, split
from brainless_engine.systems.pdne.kinds import ARMS, SETS
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.pdne.stimuli import peaks_and_pulses
from brainless_engine.systems.registry import defaults
from tests.engine.systems.pdne import files, plainly
from tests.support import finished, stopped

TABLE = files.cortex()
NAMES = ["light", "sound"], ["pyr", "pv", "sst"]


def saved(folder, content, name="a.csv"):
    if isinstance(content, dict):
        np.savez(path := folder / "a.npz", **content)
    else:
        (path := folder / name).write_text(content if isinstance(content, str) else content.to_csv(index=False))
    return path


def rows_of(document):
    plan = api.make_plan(name="a", models={"pdne": {"steps": 12}}, **document).plan()
    prepared = read_local_files(plan)
    return [plan.system.run([cell], [0, 1], 1, plan.seeds, prepared) for cell in plan.cells]


@pytest.mark.parametrize("convert", [lambda table: table, files.as_arrays], ids=["csv", "npz"])
def test_wilson_cowan_in_a_file_evolves_the_same_networks_as_the_built_in_target(tmp_path, convert):
    signs = {"excitatory": ["e_to_e", "e_to_i"], "inhibitory": ["i_to_e"]}
    task, arms = {"data": saved(tmp_path, convert(files.wilson_cowan()))} | signs, {"arm": list(ARMS)}
    own, built_in = (rows_of({"tasks": each, "sweep": arms}) for each in ({"recordings": task}, {"wilson_cowan": {}}))
    np.testing.assert_equal(own, built_in)
    assert all(rows["error"] == ["", ""] for rows in own)
    assert len({network for rows in own for network in rows["network"]}) >= 6


def test_a_table_in_any_order_and_its_arrays_give_the_same_recordings(tmp_path):
    shuffled = TABLE.sample(frac=1, random_state=0).sort_values(
        "recording", key=lambda names: names.str[1:].astype(int), kind="stable"
    )
    decorated = TABLE.rename(columns={"PV": " pv ", "Pyr": "PYR:"}).assign(note="=1+1")
    for content in (TABLE, shuffled, decorated, files.as_arrays(TABLE)):
        found = recordings.load(recordings.read(str(saved(tmp_path, content)), *NAMES))
        assert found.names == [f"r{number}" for number in range(12)]
        assert found.signals.lengths.tolist() == [80, 79, 78] * 4
        assert found.signals.targets[4, 1, :79].tolist() == TABLE.query("recording == 'r4'")["PV"].tolist()
        assert found.signals.stimuli[5, 1].tolist() == [*TABLE.query("recording == 'r5'")["sound"], 0, 0]


@given(st.integers(4, 200), st.integers(0, 9))
def test_a_split_deals_whole_recordings_whatever_their_order(count, seed):
    def dealt(names, seed):
        settings = defaults("pdne", "recordings") | {"split_seed": seed}
        places = split.members(recordings.Recordings(names, [], None, None), settings)
        return [{names[place] for place in places[name]} for name in SETS]

    names = list(map(str, range(count)))
    train, select, zero_shot = dealt(names, seed)
    assert sorted([*train, *select, *zero_shot]) == sorted(names)
    assert len(select) == len(zero_shot) == round(count / 4)
    assert dealt(names[::-1], seed) == [train, select, zero_shot]
    assert count < 30 or dealt(names, seed + 1)[0] != train


def changed(row, column, value):
    table = TABLE.astype(object)
    table.loc[row, column] = value
    return table


def pickled():
    return files.as_arrays(TABLE) | {"set": np.array([{}] * 12)}


SETTED = TABLE.assign(set=[SETS[int(name[1:]) % 3] for name in TABLE["recording"]])


@pytest.mark.parametrize(
    ("content", "override", "words"),
    [
        (TABLE.drop(columns="PV"), "", "no column pv, which inputs or channels names"),
        (TABLE.drop(columns="recording"), "", "no header that names the columns recording"),
        (TABLE.assign(**{"(pv)": 1}), "", "more than one column that is read as pv"),
        (changed(3, "PV", ""), "", "line 5 has no pv"),
        (changed(3, "PV", "NaN"), "", "line 5: pv is 'NaN'"),
        (changed(3, "PV", 1e200), "", "beyond"),
        (TABLE.drop(index=7), "", "line 9: in recording 'r0', time goes from 0.06 to 0.08"),
        (changed(7, "time", 0.06), "", "goes from 0.06 to 0.06"),
        (TABLE.assign(time=0), "", "goes from 0 to 0"),
        (TABLE.assign(set=["train"] + ["select"] * (len(TABLE) - 1)), "", "'r0' is in select and train"),
        (TABLE.assign(set="trian"), "", "'trian' is not a set. Did you mean"),
        (TABLE.assign(set="train"), "", "is in the set select"),
        (SETTED, "split_seed=1", "so split_seed would have no effect"),
        (files.cortex(2), "", "none of its 2 recordings is in the set train"),
        (TABLE, "warmup=77", "'r2' has 78 ticks"),
        (TABLE.assign(SST=4), "", "channel sst varies by less than"),
        (TABLE.assign(light=0, sound=0), "", "nothing would drive"),
        (files.as_arrays(changed(3, "PV", np.nan)), "", "pv is nan at tick 3 of recording 'r0'"),
        (files.as_arrays(TABLE) | {"PV": np.zeros((80, 12))}, "", r"pv has the shape \(80, 12\)"),
        (files.as_arrays(TABLE) | {"PV": np.zeros((12, 80), complex)}, "", "must hold real numbers"),
        (files.as_arrays(TABLE) | {"set": ["train"]}, "", "one entry for each of the 12"),
        (pickled(), "", "Python objects, which are never loaded"),
        (dict.fromkeys([*NAMES[0], *NAMES[1]], np.zeros((1001, 2))), "", "the limit is 1,000"),
        (dict.fromkeys([*NAMES[0], *NAMES[1]], np.zeros((3, 90_000), bool)), "", "the limit is 250,000 ticks"),
        (TABLE, "excitatory=pyr_to_vip", "not a flow between the channels"),
        (TABLE, "inhibitory=pyr_to_pv", "also excitatory"),
        (TABLE, "inputs=pv", "also an input"),
        (TABLE, "channels=pyr,pv,sst,error", "selection_error, which is taken"),
        (TABLE, "select_share=0.8", "leave some recordings for training"),
        (TABLE, "warmup=0", "needs a warmup"),
        (TABLE, 'data=""', "must be the path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_before_a_launch_with_its_cause(tmp_path, content, override, words):
    with pytest.raises(BrainlessError, match=words):
        api.check(PlanFile(files.CORTEX.format(path=saved(tmp_path, content)), overrides=override.split()))


def test_check_describes_the_split_and_names_the_settings_that_the_scale_calls_for(tmp_path):
    text = files.CORTEX.format(path=saved(tmp_path, TABLE))
    assert api.check(PlanFile(text)).data[0].startswith("a.csv: 12 recordings of up to 80 ticks (6 train, 3 select, 3")
    assert "input_weight" not in api.check(PlanFile(text)).data[0]
    saved(tmp_path, SETTED.assign(light=100 * SETTED["light"]))
    (words,) = api.check(PlanFile(text, overrides=["subtract_baseline=false"])).data
    assert all(each in words for each in ("as the file says", "an input_weight near 0.0", "unlike pyr, pv, sst"))


def test_the_estimate_grows_with_the_recordings(tmp_path):
    paths = [saved(tmp_path, files.cortex(12, ticks), f"{ticks}.csv") for ticks in (300, 3000)]
    plans = [api.resolve_plan(PlanFile(files.CORTEX.format(path=path), overrides=["steps=200"])) for path in paths]
    short, long = (plan.system.cost(plan.cells, 1).seconds for plan in plans)
    assert 5 < long / short < 10


def test_a_record_stands_without_its_file_and_its_errors_are_numpys(tmp_path, runs):
    path = saved(tmp_path, SETTED)
    text = files.CORTEX.format(path=path) + f"[sweep]\narm = {list(ARMS)}\n"
    record = finished(text, runs, "ridge=1e-4", workers=1)
    path.unlink()
    control.extend(record, 4)
    assert stopped(record).state == "completed"
    assert [check for check in verify(record, None, 1) if check.faults] == []
    evidence = Evidence(Results(record))
    cell = evidence.cells[0]
    assert replay(record, cell, 3, 0).matches
    assert memory.falsify(evidence).words.startswith("Material memory is undecided")

    arrays = files.as_arrays(SETTED)
    rates, inputs = (np.stack([arrays[name] for name in names], 1) for names in (["Pyr", "PV", "SST"], NAMES[0]))
    rates -= rates[arrays["set"] == "train", :, :10].mean(axis=(0, 2))[:, None]
    train, _, zero_shot = (Signals(np.nan_to_num(inputs), rates).picked(arrays["set"] == name) for name in SETS)
    rows = evidence.rows(cell)
    errors, weights, _ = plainly.fit(Network.decode(rows["network"][3, 0]), train, zero_shot, cell.settings, 1)
    found = [rows[name][3, 0] for name in ("raw", "zero_shot_pyr", "zero_shot_pv", "zero_shot_sst")]
    assert found == pytest.approx([errors.mean(), *errors], rel=1e-5)
    read = abs(weights) > 0.05 * abs(weights).max(axis=1, keepdims=True)
    assert rows["share_sst"][3, 0] == pytest.approx(np.mean(read[2] & ~read[0] & ~read[1]))
    assert rows["share_shared"][3, 0] == pytest.approx(np.mean(read.sum(axis=0) > 1))


def test_without_expected_signs_there_is_no_agreement_and_no_verdict(tmp_path):
    overrides = ["excitatory=[]", "inhibitory=[]", "channels=pv"]
    plan = PlanFile(files.CORTEX.format(path=saved(tmp_path, TABLE)), overrides=overrides).plan()
    rows = plan.system.run(plan.cells, [0], 1, plan.seeds, read_local_files(plan))
    assert (list(plan.analyses), rows["error"], rows["raw"][0]) == (["structure"], [""], rows["zero_shot_pv"][0])
    assert not [name for name in plan.columns if "agreement" in name]


def test_noise_does_not_divide_a_pulse():
    pulses = np.array([[0, 2, 0.9, 2, 0, 0, 1.8, 0], [0, 0, -3, -3, 0.1, 0, 0, 0], [0] * 8])
    assert [each.tolist() for each in peaks_and_pulses(pulses)] == [[2, -3, 0], [2, 1, 0]]
