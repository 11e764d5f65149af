"""Every `brainless-console` line in a block of the manual is run, page by page and in order, from an empty folder.

To keep that quick, and on this machine:
- A plan is validated as typed, and then launched with at most `MOST` blocks and trials, and the settings of `SMALL`.
- Commands and supervisors run in this process. The console has a process and a terminal of its own, and is left
  once it has drawn itself. A cluster's supervisor has its own process too, which cannot reach beyond loopback.
- The folder has the files that the page says to save or to make, and a BrainlessLab plan called ablation.toml.
- It has made-up stand-ins for the reader's own recordings.csv, garden.png and street.png.
- ~/mnist holds made-up digits, and stands in for the download.
- `Reader.filled` replaces what a reader would: RUN, HASH, the scheduler's address and SLURM's settings.
"""

import os
import pty
import re
import select
import shlex
import signal
import subprocess
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
from typer.main import get_command

from brainless_console.commands import app, main
from brainless_engine.runs import control
from brainless_engine.runs.lookup import find, records
from brainless_engine.runs.supervisor_process import STOP_SIGNALS
from brainless_engine.systems.ping import sources
from tests.docs.manual import PAGES, commands, files, prose, scripts
from tests.engine.plan.brainlesslab.writing import lab, target
from tests.engine.plugins.conftest import _no_plugins_left  # noqa: F401
from tests.engine.runs import rig
from tests.engine.runs.conftest import customise  # noqa: F401
from tests.engine.runs.test_cluster import _loopback_only, slurm  # noqa: F401
from tests.engine.systems.lens.test_many_patches import speckled
from tests.engine.systems.pdne.files import cortex
from tests.engine.systems.ping import small
from tests.support import COMMAND, stopped, supervise_here, until

MOST = {"blocks": 4, "trials": 4}
SMALL = {  # by system; each applies to the plans that have such a parameter
    "pdne": {"steps": 2, "permutations": 100},
    "ping": {
        "e_cells": 70,
        "i_cells": 13,
        "duration": 50,
        "epochs": 1,
        "batch": 10,
        "train_digits": 20,
        "block_digits": 4,
    },
}
CLI = get_command(app)


def shrunk(file):
    plan = file.plan()
    settings = {name: min(most, getattr(plan, name)) for name, most in MOST.items() if not plan.fixed_blocks}
    settings |= {name: value for name, value in SMALL.get(plan.system.name, {}).items() if name in plan.cells[0].values}
    return replace(file, overrides=[*file.overrides, *(f"{name}={value}" for name, value in settings.items())])


class Reader:
    def __init__(self, request, capfd, folder, stack):
        self.request, self.capfd, self.folder, self.stack = request, capfd, folder, stack

    def follow(self, text):
        for name, content in files(text).items():
            Path(name).write_text(content, encoding="utf-8")
        for script in scripts(text):
            exec(script, {})
        for line in commands(text):
            _, *words = shlex.split(self.filled(line), comments=True)
            output = Path(os.devnull)
            if words[-2:-1] == [">"]:
                *words, _, name = words
                output = Path(name)
            if {*words} & {*CLI.commands, "--help", "--version", "--install-completion"}:
                output.write_text(self.command(words), encoding="utf-8")
            else:
                self.open_console(words)
        for record in records(Path("runs")):
            status = stopped(record)
            assert (status.state, status.failed) == ("completed", 0), record.log()

    def filled(self, line):
        if re.search(r"\bRUN\b", line):
            record = find("latest", Path("runs")).path
            line = line.replace("RUN", str(record))
            for kept in record.glob("plugins/*.py"):
                line = line.replace("HASH", kept.stem)
        if "--scheduler" in line:
            dask = self.stack.enter_context(rig.dask(self.folder))
            dask.worker()
            line = line.replace("tls://HOST:8786", dask.address)
            assert f"--scheduler {dask.address}" in line
        if "--slurm" in line:
            interface = self.request.getfixturevalue("slurm").slurm.interface
            line = re.sub(r"\b(jobs|cores)=\d+", r"\1=1", re.sub(r"interface=\w+", f"interface={interface}", line))
        return line

    def command(self, words):
        with patch("sys.argv", ["brainless-console", *words]), pytest.raises(SystemExit) as left:
            main()
        printed = self.capfd.readouterr()
        assert not left.value.code, f"{shlex.join(words)}\n{printed.out}{printed.err}"
        assert printed.out, shlex.join(words)
        return printed.out

    def open_console(self, words):
        ours, theirs = pty.openpty()
        process = subprocess.Popen([*COMMAND, *words], stdin=theirs, stdout=theirs, stderr=theirs)
        shown = bytearray()

        def read():
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 65536))
            return process.poll() is not None

        try:
            until(lambda: read() or b"Monitor" in shown)
            os.write(ours, b"q")
            until(read)
            assert (process.returncode, b"Monitor" in shown) == (0, True), shown.decode(errors="replace")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.fixture
def reader(request, capfd, tmp_path, monkeypatch):
    launch, detached = control.launch, control._supervise

    def supervise(path, lock, status, options):
        (detached if options.clustered else supervise_here)(path, lock, status, options)

    monkeypatch.setattr(control, "_supervise", supervise)
    monkeypatch.setattr(control, "launch", lambda file, *rest: launch(shrunk(file), *rest))
    monkeypatch.setattr("shellingham.detect_shell", lambda: ("bash", "/bin/bash"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    digits = small.write_idx(tmp_path / "mnist", small.arrays(test=300))
    monkeypatch.setattr(sources, "_cached_or_fetched", lambda path: (digits / path.name).read_bytes())
    cortex().to_csv("recordings.csv", index=False)
    for seed, name in enumerate(("garden.png", "street.png")):
        speckled(name, seed)
    Path("ablation.toml").write_text(lab(target("baseline"), target("frozen", verbs=[("freeze_weights", 1)])))
    with ExitStack() as stack:
        for number in STOP_SIGNALS:  # following a run takes them over
            stack.callback(signal.signal, number, signal.getsignal(number))
        yield Reader(request, capfd, tmp_path, stack)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if commands(text)])
def test_the_commands_of_a_page_work_in_order(page, reader):
    reader.follow(PAGES[page])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [("check smoke --gone", "No such option"), ("check smoke --set gone=1", "unknown key"), ("results", "no records")],
)
def test_a_stale_option_or_a_missing_step_is_noticed(line, complaint, reader):
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(f"```sh\nbrainless-console {line}\n```")


@pytest.mark.parametrize("page", PAGES)
def test_commands_within_sentences_parse(page):
    for name, rest in re.findall(r"`brainless-console (\w+) ?([^`]*)`", prose(PAGES[page])):
        CLI.commands[name].make_context(name, shlex.split(rest))


def test_the_reference_names_every_command_and_option():
    named = set(re.findall(r"(?<![\w-])[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", PAGES["docs/commands.md"]))))
    options = {each.opts[0] for command in (CLI, *CLI.commands.values()) for each in command.params}
    assert {*CLI.commands, *(option for option in options if option.startswith("--"))} - named == set()
