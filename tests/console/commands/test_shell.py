"""What a shell and a citation see of the installed command."""

import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from tests.support import command

ROOT = Path(__file__).parents[3]


def offered(line, folder):
    """What bash gets at a Tab after that line."""
    words = f"brainless-console {line}"
    asked = {"_BRAINLESS_CONSOLE_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    script = Path(sys.executable).with_name("brainless-console")
    return subprocess.check_output([script], env=os.environ | asked, cwd=folder, text=True).split()


def test_commands_plans_and_runs_are_completed(tmp_path):
    for name in ("sorn-mine.toml", "sorn-$(reboot).toml", "elsewhere/2027-a/record.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert offered("res", tmp_path) == ["resume", "results"]
    shipped = sorted(path.stem for path in ROOT.glob("plans/sorn-*.toml"))
    assert offered("run sorn-", tmp_path) == [*shipped, "sorn-mine.toml"]
    assert offered("--runs elsewhere verify ", tmp_path) == ["latest", "2027-a"]


def test_the_version_is_the_same_everywhere():
    assert command("--version").stdout == f"brainless-console {metadata.version('brainless-console')}\n"
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert (ROOT / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {version}\n")
