"""Stand-ins for sbatch, squeue and scancel, which keep their queue in a folder."""

import os
import signal
from contextlib import suppress

from tests.engine.runs import rig

# A job is a file that holds its line for squeue. Like the real commands, these obey the user's variables.
COMMANDS = {
    "sbatch": """
        id=$(($(ls "$D/jobs" | wc -l) + 1))
        name=${SBATCH_JOB_NAME:-$(sed -n 's/^#SBATCH --job-name=//p' "$1" | tail -n 1)}
        cp "$1" "$D/script"
        echo "$id|PENDING|${SBATCH_PARTITION:-main}|Priority|$name" >"$D/jobs/$id"
        if [ -e "$D/starts" ]; then
            echo "$id|RUNNING|main|None|$name" >"$D/jobs/$id"
            SLURM_JOB_ID=$id setsid bash "$D/script" >"slurm-$id.out" 2>&1 &
            echo $! >"$D/$id.pid"
        fi
        [ -e "$D/slow" ] && echo "sbatch: error: Socket timed out on send/recv operation" >&2 && exit 1
        echo "sbatch: 12 hours are left in your account"
        echo "Submitted batch job $id${SBATCH_CLUSTERS:+ on cluster $SBATCH_CLUSTERS}"
        echo "$SBATCH_CLUSTERS" >"$D/cluster"
    """,
    "squeue": """
        case "$*" in *"$(cat "$D/cluster")") ;; *) exit 0 ;; esac
        for job in "$D"/jobs/*; do [ -z "$SQUEUE_PARTITION" ] && [ -e "$job" ] && cat "$job"; done; true
    """,
    "scancel": """
        [ -z "$SCANCEL_PARTITION" ] && [ "$SLURM_CLUSTERS" = "$(cat "$D/cluster")" ] || exit 0
        for job in $(grep -ls -E "(PENDING|RUNNING).*[|]${2#--name=}$" "$D"/jobs/*); do
            sed -i -E 's/PENDING|RUNNING/CANCELLED/' "$job"
            [ -e "$D/${job##*/}.pid" ] && kill -9 "-$(cat "$D/${job##*/}.pid")" && rm "$D/${job##*/}.pid"
        done; true
    """,
}


class MockSlurm:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        (folder / "jobs").mkdir(parents=True)
        for name, script in COMMANDS.items():
            fails = f'[ -e "$D/{name}.error" ] && cat "$D/{name}.error" >&2 && exit 1'
            rig.program(folder / "bin", name, f"D='{folder}'\n{fails}\n{script}")
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)

    def states(self):
        """Every job's state, oldest first. A forgotten job has none."""
        files = sorted((self.folder / "jobs").iterdir(), key=lambda path: int(path.name))
        return [path.read_text().partition("|")[2].partition("|")[0] for path in files]

    def change(self, job, state, reason="None", partition="main"):
        path = self.folder / "jobs" / str(job)
        name = path.read_text().rpartition("|")[2]
        path.write_text(f"{job}|{state}|{partition}|{reason}|{name}" if state else "")

    def fail(self, command, message):
        (self.folder / f"{command}.error").write_text(message)

    def recover(self):
        for path in self.folder.glob("*.error"):
            path.unlink()

    def kill(self):
        """End the processes of all the jobs that have started."""
        for path in self.folder.glob("*.pid"):
            with suppress(ProcessLookupError, FileNotFoundError):
                os.killpg(int(path.read_text()), signal.SIGKILL)
                path.unlink()
