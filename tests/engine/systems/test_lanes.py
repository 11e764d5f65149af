"""The processor's instructions and the state of the cache change no number."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import brainless_engine

KERNEL = """
from brainless_engine.systems.callee import value
def caller():
    return value()
"""
CALLEE = "from brainless_engine.kernels.lanes import compiled\n@compiled\ndef value():\n    return {}\n"
CALL = """
import pathlib, sys
from brainless_engine import environment
from brainless_engine import kernels
from brainless_engine.systems import caller
for text in sys.argv[1:]:  # an upgrade, after the old code was imported
    pathlib.Path(caller.__file__).with_name("callee.py").write_text(text)
print(kernels.kernel(caller.caller, "test")())
"""


def test_stale_code_is_never_served(tmp_path):
    package = Path(shutil.copytree(Path(brainless_engine.__file__).parent, tmp_path / "brainless_engine"))
    (package / "systems" / "caller.py").write_text(KERNEL)
    (package / "systems" / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "file").touch()

    def value(cache, *upgrade):
        changes = {
            "PYTHONPATH": str(tmp_path),
            "BRAINLESS_CACHE": str(tmp_path / cache),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        return int(subprocess.check_output([sys.executable, "-c", CALL, *upgrade], env=os.environ | changes))

    assert value("cache", CALLEE.format(2)) == 1
    assert value("cache") == 2
    assert value("file/cache") == 2
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("kernels/test-*")} == {"cache"}
