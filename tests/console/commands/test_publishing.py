"""verify, export, report and confirm, through the real command."""

import json
import shutil
from html.parser import HTMLParser

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from brainless_console.commands.results import TABLES
from brainless_console.report import document
from brainless_engine.analysis.catalogue import GENERAL
from brainless_engine.analysis.verify import verify
from brainless_engine.runs.record import Record
from tests.support import command, finished, reseal

QUESTION = "<script>alert(1)</script> <img src=x onerror=alert(2)> & $\\frac$ {{ 7 * 7 }}"
PLAN = f"""name = "</title><b>x"
question = '{QUESTION}'
blocks = 10
trials = 3
[models.falandays]
[tasks.tracking]
ticks = 600
[sweep]
scale = [0.3, 1, 3]
[conditions]
both = {{}}
'a<i>$\\bad$' = {{ adapt_weights = false }}
[contrasts]
primary = '"a<i>$\\\\bad$" - both'
[refine]
rounds = 1
points = 1
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


@pytest.fixture
def record(original, runs):
    return Record(shutil.copytree(original.path, runs / original.id))


def shift(record, folder, column="raw"):
    path = min((record.path / folder).iterdir())
    table = pq.read_table(path)
    own = (table["cell"].to_numpy() == table["cell"][0].as_py()) & (
        table["block"].to_numpy() == table["block"][0].as_py()
    )
    pq.write_table(
        table.set_column(table.column_names.index(column), column, pa.array(table[column].to_numpy() + own)), path
    )


def edit(record, pattern, change):
    path = next(record.path.glob(pattern))
    change(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))


def faults(record):
    return {check.name: check.faults[0] for check in verify(record, None, 2) if check.faults}


def test_a_sound_record_verifies(original):
    done = command("verify", original.path, "--all")
    assert done.returncode == 0, done.stdout
    assert "240 of 240 computed again" in done.stdout
    assert "decisions: 1 made again" in done.stdout


def test_a_changed_value_is_caught_however_well_it_is_hidden(record):
    shift(record, "trials")
    done = command("verify", record.path, "--json")
    assert (done.returncode, json.loads(done.stdout)["verified"]) == (1, False)
    assert "parquet is missing or changed" in done.stdout
    reseal(record)
    assert "its stored raw is not that of its trials" in faults(record)["rows"]
    shift(record, "means")
    reseal(record)
    assert "raw is recorded as" in faults(record)["trials"]


def test_a_missing_file_is_caught(record):
    name = min(path.name for path in (record.path / "trials").iterdir())
    (record.path / "trials" / name).unlink()
    assert faults(record) == {"files": f"trials/{name} is missing or changed"}
    (record.path / "means" / name).unlink()
    reseal(record)
    assert "so one of them is from another copy" in faults(record)["files"]


@pytest.mark.parametrize(
    ("pattern", "change", "check"),
    [
        ("decisions/*", lambda decision: decision["points"][0].update(value=2.0), "decisions"),
        ("decisions/*", lambda decision: decision["inputs"][0].update(figure=9.0), "decisions"),
        (
            "plan-2.json",
            lambda stored: [cell.update(exploratory=False) for cell in stored["plan"]["cells"]],
            "decisions",
        ),
        ("calibrations/*", lambda calibration: calibration.update(null_mean=0.1), "preparations"),
        ("plan-2.json", lambda stored: stored["dynamics"].update(tracking=0), "trials"),
    ],
)
def test_a_changed_decision_plan_or_calibration_is_caught(record, pattern, change, check):
    edit(record, pattern, change)
    reseal(record)
    assert check in faults(record)


def test_a_removed_decision_is_caught(record):
    shutil.rmtree(record.path / "decisions")
    reseal(record)
    assert "decision that is missing" in faults(record)["decisions"]


def test_an_archive_opens_and_verifies_elsewhere(original, tmp_path):
    archive = tmp_path / "study.zip"
    assert command("export", original.path, "-o", archive).returncode == 0
    assert "exists" in command("export", original.path, "-o", archive).stderr
    assert command("verify", archive).returncode == 0
    assert command("results", archive, "--csv").stdout == command("results", original.path, "--csv").stdout != ""
    shutil.unpack_archive(archive, tmp_path / "elsewhere")
    assert Record(tmp_path / "elsewhere" / original.id).status().state == "completed"
    archive.write_bytes(archive.read_bytes()[:-100])
    done = command("verify", archive)
    assert (done.returncode, "not a whole zip archive" in done.stderr) == (2, True)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_users_text_stays_text(original, tmp_path):
    done = command("report", original.path, "-o", tmp_path / "report", "--figures", "pdf")
    assert done.returncode == 0, done.stderr
    page = Page(tmp_path / "report.html")
    assert not {tag for tag, _ in page.tags} & {"script", "b", "i", "link"}
    assert [each["src"][:19] for tag, each in page.tags if tag == "img"] == ["data:image/svg+xml;"] * 2
    for text in (
        QUESTION,
        "8 cells of 10 blocks",
        "exploratory",
        "what paired cells really share",
        "numba 0.",
        "[refine]",
        "Falandays, Nguyen and Spivey",
    ):
        assert text in page.text
    assert [path.read_bytes()[:4] for path in (tmp_path / "report-figures").iterdir()] == [b"%PDF"] * 2
    assert command("report", original.path, "-o", tmp_path / "report").returncode == 2


def test_without_matplotlib_the_report_has_terminal_plots(original, tmp_path, monkeypatch):
    monkeypatch.setattr(document, "can_print", lambda: False)
    (path,) = document.write_report(original, tmp_path / "plain.html")
    assert "● both" in Page(path).text


def test_confirm_says_which_claims_held(record):
    done = command("confirm", record.path, "--blocks", 24)
    assert done.returncode == 0, done.stderr
    assert "tracking_trough: primary is below" in done.stderr
    assert "Held: " in done.stdout


def test_the_command_offers_every_table():
    assert {*TABLES.split(", ")} == {"cells", "contrasts", "trials", *GENERAL}
