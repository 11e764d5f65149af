import json
from pathlib import Path

from brainless_engine.plan.files import PlanFile
from tests.engine.plan.brainlesslab.writing import lab, target
from tests.support import command

TARGETS = [target("é", node="sorn", parameters={"ei_row_sum": 0}), target("null", controller="reference_null")]
SCOPE = {"blocks": 3, "construction_scope": "evaluation"}


def test_import_prints_the_plan_and_its_notes_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (path := tmp_path / "lab.toml").write_text(lab(*TARGETS))
    done = command("import", path, encoding="utf-8")
    assert PlanFile(done.stdout).plan() == PlanFile.open(path).plan()
    assert "ei_row_sum: is 0" in done.stderr
    ours = command("import", "smoke")
    assert (ours.returncode, ours.stdout) == (2, "")
    assert "smoke is not a BrainlessLab plan" in ours.stderr


def test_a_file_runs_and_extends_as_it_is_and_the_record_keeps_it(tmp_path):
    first, second = lab(*TARGETS, evaluation=SCOPE), lab(*TARGETS, target("more"), evaluation=SCOPE)
    (path := tmp_path / "lab.toml").write_text(first)
    record = Path(json.loads(command("run", path, "--json", "--workers", 1).stdout)["run"])
    path.write_text(second)
    grown = command("extend", record, "--plan", path, "--workers", 1)
    assert "ei_row_sum: is 0" in grown.stderr
    assert "all blocks share one wiring" in " ".join(grown.stdout.split())
    assert [(record / f"{name}.brainlesslab.toml").read_text() for name in ("plan", "plan-2")] == [first, second]
    rows = json.loads(command("results", record, "--table", "contrasts", "--json").stdout)
    assert {(row["contrast"], row["model"]) for row in rows} == {("é", "sorn"), ("more", "falandays")}
    assert command("verify", record).returncode == 0
