"""What a wheel holds. installs.py puts real ones to work."""

import zipfile

from hatchling.build import build_wheel


def test_the_wheel_holds_the_source_plans_template_and_licence_and_nothing_else(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.chdir(root := pytestconfig.rootpath)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        names = set(wheel.namelist())
    about = {name for name in names if ".dist-info/" in name}
    source = {
        path.relative_to(top).as_posix() for top in (root / "console", root / "engine") for path in top.rglob("*.py")
    }
    plans = {f"brainless_engine/plan/shipped/{path.name}" for path in root.glob("plans/*.toml")}
    assert names - about == source | plans | {"brainless_console/report/template.html", "brainless_engine/py.typed"}
    assert {"licenses/LICENSE", "entry_points.txt"} < {name.partition("/")[2] for name in about}
