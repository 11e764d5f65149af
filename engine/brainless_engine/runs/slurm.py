"""Dask workers as SLURM jobs, which reach a scheduler in this process, always over TLS."""

import asyncio
import logging
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import dask
from distributed import Security

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError
from brainless_engine.runs import layout
from brainless_engine.runs.options import Slurm

_interrupt = signal.getsignal(signal.SIGINT)
from dask_jobqueue import SLURMCluster  # noqa: E402

signal.signal(signal.SIGINT, _interrupt)  # that import makes SIGINT exit at once

LOOPBACK = "127.0.0.1:0"  # for Dask's status pages, which have no password and cannot be switched off
ASK_SECONDS = 30  # between questions to SLURM, whose controller serves the whole site


class Jobs:
    def __init__(self, settings: Slurm) -> None:
        self.settings = settings
        self._asked: float | None = None
        self._retry = 0.0

    @contextmanager
    def cluster(self) -> Iterator[SLURMCluster]:
        """Whatever `settings` leaves open comes from Dask's configuration, under `jobqueue.slurm`."""
        if not shutil.which("sbatch"):
            raise BrainlessError("there is no sbatch here; start the run on one of SLURM's login nodes")
        settings, configured = self.settings, Security(require_encryption=True)
        shared = expanded(dask.config.get("jobqueue.slurm.shared-temp-directory") or layout.state_folder())
        shared.mkdir(parents=True, exist_ok=True)
        extra = dask.config.get("jobqueue.slurm.worker-extra-args")
        with (
            TemporaryDirectory(prefix="keys-", dir=shared) as keys,
            SLURMCluster(
                cores=settings.cores,
                processes=1,  # kernels release the GIL, and threads share one compilation
                memory=settings.memory,
                walltime=settings.walltime,
                queue=settings.partition,
                account=settings.account,
                # Without one, a worker listens on all of its node's.
                interface=dask.config.get("jobqueue.slurm.interface") or settings.interface,
                job_name="brainless-worker",
                security=configured if configured.tls_ca_file else Security.temporary(),
                shared_temp_directory=keys,
                scheduler_options={"interface": settings.interface, "dashboard": False, "dashboard_address": LOOPBACK},
                worker_extra_args=[*extra, "--no-dashboard", "--dashboard-address", LOOPBACK],
            ) as self._cluster,
        ):
            self._cluster.scale(jobs=settings.jobs)
            yield self._cluster

    def tend(self, idle: bool) -> None:
        """Replace the jobs whose workers have gone, and notice those that end without ever having had one."""

        async def submit_missing() -> None:
            await self._cluster
            await asyncio.gather(*self._cluster.workers.values())  # the cluster alone keeps sbatch's errors to itself

        try:
            if time.monotonic() > self._retry:
                self._cluster.sync(submit_missing)
        except RuntimeError as error:
            refusal = f"SLURM refused a job: {str(error).rpartition('stderr:')[2].strip()}"
            if idle and not self._ids():
                raise BrainlessError(refusal) from error
            logging.getLogger("supervisor").info(refusal)  # as at a site's limit on jobs: the others go on
            self._retry = time.monotonic() + ASK_SECONDS
        if not idle:
            self._asked = time.monotonic()  # which also gives Dask the time to replace a job that ends
        elif self._asked is None or time.monotonic() - self._asked > ASK_SECONDS:
            self._asked = time.monotonic()
            self._check_alive()

    def _ids(self) -> str:
        return ",".join(job.job_id for job in list(self._cluster.workers.values()) if job.job_id)

    def _check_alive(self) -> None:
        if not (ids := self._ids()):
            return
        answer = subprocess.run(["squeue", "--noheader", "--jobs", ids], capture_output=True, text=True, check=False)
        # squeue fails on a single job that it has forgotten. Any other failure says nothing about ours.
        if not answer.stdout.strip() and (answer.returncode == 0 or "Invalid job id" in answer.stderr):
            raise BrainlessError(f"SLURM's jobs ({ids}) ended without starting a worker; slurm-JOB.out says why")
