"""Cancels a run's SLURM jobs and removes their TLS key, however the supervisor ends."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

RETRY_SECONDS = 20
MOST_TRIES = 4320  # for a day or more

# The script waits for its input to close, which also happens on `kill -9`. The last line says whether a job may still
# be on its way to SLURM, and on which clusters the jobs are. The folder goes last, as the sign that nothing is left.
_SCRIPT = """
folder=$1 user=$2 pause=$3 tries=$4
cancel() {
    until scancel --user="$user" --name="${folder##*/}"; do
        [ $((tries -= 1)) -gt 0 ] && [ -d "$folder" ] || exit 1
        sleep "$pause"
    done
}
set -- $(tail -n 1)
[ -z "$2" ] || export SLURM_CLUSTERS="$2"
rm -f "$folder"/*.pem
case $1 in
    settled) cancel ;;
    submitting) cancel; sleep "$pause"; cancel ;;
esac
rm -rf "$folder"
"""


def slurm_environment() -> dict[str, str]:
    """Return our environment without the user's own filters for squeue and scancel, which would hide our jobs."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}


class Cleanup:
    """A small process that outlives the supervisor. It removes `folder`, and cancels the jobs of the same name."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            ["sh", "-c", _SCRIPT, "brainless-cleanup", *map(str, (folder, os.getuid(), RETRY_SECONDS, MOST_TRIES))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            env=slurm_environment(),
        )
        assert self._process.stdin
        self._input = self._process.stdin

    def expect_jobs(self, settled: bool, clusters: str = "") -> None:
        """Tell the process that there may be jobs to cancel.

        They are not `settled` while an sbatch has not answered.
        """
        with suppress(BrokenPipeError, ValueError):  # it was killed, or has begun; the status names what is left
            self._input.write(f"{'settled' if settled else 'submitting'} {clusters}\n".encode())

    def start(self, wait: float = 0) -> None:
        """Let the cleanup begin, and wait at most that many seconds for it to finish."""
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
