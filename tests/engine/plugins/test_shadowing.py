"""A plug-in's own name wins over a feature of the loop, or a built-in kind, that has the same."""

import pytest

from brainless_engine import api, plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import RefinedValue
from brainless_engine.plugins import loading
from brainless_engine.plugins.source import Source
from brainless_engine.systems import registry
from brainless_engine.systems.closed_loop.models.defaults import FEATURES
from brainless_engine.systems.closed_loop.recovery.pairs import pairs
from tests.engine.plugins import tutorial

SHORT = {"ticks": 100}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a plug-in's text. The trial run is left out, since it would compile each variant."""
    monkeypatch.setattr(loading, "_try_out", lambda plugin: None)

    def load(text):
        (path := tmp_path / f"{Source('', text).digest}.py").write_text(text)
        plugins.load(path)

    return load


def plan(**tables):
    return api.make_plan(name="x", blocks=2, trials=1, **tables)


def test_the_names_of_a_plugins_parameters_change_no_score(load, tmp_path):
    def scores(wind, retained, rate):
        load(tutorial.TASK.replace("wind", wind))
        load(tutorial.MODEL.replace("retained", retained).replace("rate", rate))
        tables = {"models": {"hebb": {"nodes": 16, retained: 0.5, rate: 0.05}}, "tasks": {"kite": SHORT}}
        return list(api.evaluate(plan(**tables, sweep={wind: [0.1, 0.5]}))["raw"])

    usual = scores("wind", "retained", "rate")
    assert len(set(usual)) == 4
    assert scores("sensor_noise", "topology", "wiring") == usual


@pytest.mark.parametrize("name", FEATURES)
def test_any_feature_is_off_where_a_task_or_a_model_has_its_name(load, name):
    load(tutorial.TASK.replace("wind", name))
    load(tutorial.MODEL.replace("retained", name))
    for model, task in (("falandays", "kite"), ("hebb", "tracking")):
        given = plan(models={model: {}}, tasks={task: {}}, sweep={name: [0.25]})
        (cell,) = given.plan().cells
        assert (cell.values[name], cell.settings[name]) == (0.25, FEATURES[name])
        assert api.check(given).cells == 1


def test_a_shadowed_name_reaches_only_the_cells_of_its_plugin(load):
    load(tutorial.TASK.replace("wind", "sensor_noise"))
    tables = {"models": {"falandays": {}}, "tasks": {"kite": {}, "tracking": {}}}
    swept = plan(**tables, sweep={"sensor_noise": [0.5]}).plan()
    cells = with_points(swept, [RefinedValue(task, "sensor_noise", 0.75, "") for task in ("kite", "tracking")]).cells
    assert [cell.values["sensor_noise"] for cell in cells] == [0.5, 0.75, 0, 0]
    assert {cell.settings["sensor_noise"] for cell in cells} == {0}
    for asking in (
        {"tasks": {"kite": {}, "tracking": {"sensor_noise": 0.5}}},
        {"conditions": {"a": {}, "b": {"task": "tracking", "sensor_noise": 0.5}}},
        {"search": {"space": {"sensor_noise": {"from": 0, "to": 1}}}},
    ):
        with pytest.raises(BrainlessError, match="kite and tracking each have their own 'sensor_noise'"):
            plan(**tables | asking)


def test_a_shadowed_feature_gives_its_other_parameters_no_effect(load):
    load(tutorial.TASK.replace("wind", "sensor_noise"))
    with pytest.raises(BrainlessError, match="has an effect in no cell"):
        plan(models={"falandays": {"sensor_noise_at": 5}}, tasks={"kite": {}})


def test_an_intact_twin_has_the_same_value_of_a_plugins_parameter(load):
    load(tutorial.TASK.replace("wind", "sensor_noise"))
    tables = {"sweep": {"sensor_noise": [0.1, 0.5]}, "conditions": {"intact": {}, "blind": {"blind_at": 5}}}
    found = pairs(plan(models={"falandays": {}}, tasks={"kite": {}}, **tables).plan().cells)
    assert [pair.intact.point["sensor_noise"] for pair in found] == [0.1, 0.5]


def test_a_tasks_parameter_that_a_model_declares_is_refused_only_beside_that_model(load):
    load(tutorial.TASK.replace("wind", "leak"))
    assert api.check(plan(models={"sorn": {}}, tasks={"kite": {}})).cells == 1
    with pytest.raises(BrainlessError, match="it and falandays each have their own 'leak'"):
        plan(models={"falandays": {}}, tasks={"kite": {}})


def test_a_plugin_takes_the_place_of_a_built_in_kind_of_its_name(load):
    load(tutorial.TASK.replace('"kite"', '"memory_capacity"'))
    (cell,) = plan(models={"falandays": {}}, tasks={"memory_capacity": {"wind": 0.5}}).plan().cells
    assert cell.task_kind == registry.ALIASES["memory_capacity"] != "memory_capacity"


def test_a_kept_column_named_like_the_course_wins_where_no_course_is_recorded(load):
    text = tutorial.TASK.replace("gust", "score_course").replace("import Parameter", "import Column, Parameter")
    text = text.replace("best=", 'kept=[Column("score_course", float, "Mine")], best=')
    load(text)
    tasks = {"kite": SHORT, "tracking": SHORT | {"warmup": 0}}
    with pytest.raises(BrainlessError, match="one task keeps a column 'score_course'"):
        plan(models={"falandays": {"samples": 2}}, tasks=tasks)
    rows = api.evaluate(plan(models={"falandays": {"nodes": 16, "samples": 2, "sample_score": False}}, tasks=tasks))
    assert list(rows["score_course"].notna()) == list(rows["task"] == "kite")
    with pytest.raises(plugins.PluginError, match="'score_course' is taken"):
        load(text.replace("best=", 'totals=["total"], best='))
