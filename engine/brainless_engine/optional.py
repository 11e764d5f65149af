"""The package's extras, and what to tell a user who lacks one."""

import shlex
import sys
from importlib import metadata

from brainless_engine.errors import BrainlessError

PACKAGE = "brainless-console"


def missing_extra(extra: str, problem: str) -> BrainlessError:
    """Return an error that states the problem, and gives each installer's command for adding the extra.

    The commands name the extra's own packages. They then work wherever this one came from, and never ask an index for
    it, where its name may be a stranger's.
    """
    requirements = (line.partition(";") for line in metadata.requires(PACKAGE) or ())
    packages = shlex.join(name.strip() for name, _, marker in requirements if marker.strip() == f"extra == '{extra}'")
    python = shlex.quote(sys.executable)
    return BrainlessError(
        f"{problem}. Add the extra [{extra}], with the tool that installed {PACKAGE}:\n"
        f"  {python} -m pip install {packages}\n"
        f"  pipx inject {PACKAGE} {packages}\n"
        f"  uv pip install --python {python} {packages}"
    )
