"""A run's SLURM jobs, as its status stores them and as they are described to the user."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from pydantic import BaseModel

MOST_IDS = 8  # in a phrase


class SlurmJob(BaseModel, frozen=True):
    id: str
    state: str  # SLURM's, in lower case; or "unknown" while SLURM does not answer
    reason: str = ""  # SLURM's code for why it waits


def describe_jobs(jobs: Sequence[SlurmJob]) -> str:
    """Return a phrase such as "jobs 11, 12 running; job 13 pending (Resources)"."""
    groups = defaultdict(list)
    for job in jobs:
        groups[f"{job.state} ({job.reason})" if job.reason else job.state].append(job)
    return "; ".join(f"{_named(group)} {condition}" for condition, group in groups.items())


def describe_leftovers(jobs: Sequence[SlurmJob], folder: str) -> str:
    """Say what a stopped run may have left behind. The cleanup removes the jobs' folder once nothing is left."""
    name = PurePath(folder).name
    # A record may come from anyone, so no other folder is offered for removal.
    if not (re.fullmatch(r"brainless-[0-9a-f-]+", name) and os.path.isdir(folder)):  # noqa: PTH112 - never raises
        return ""
    return (
        f"The cleanup of SLURM {_named(jobs) if jobs else 'jobs'} and of the run's key has not finished. "
        f"To do it yourself: scancel --name={name}; rm -r {shlex.quote(folder)}"
    )


def _named(jobs: Sequence[SlurmJob]) -> str:
    more = f" and {len(jobs) - MOST_IDS} more" if len(jobs) > MOST_IDS else ""
    return f"{'job' if len(jobs) == 1 else 'jobs'} {', '.join(job.id for job in jobs[:MOST_IDS])}{more}"
