"""Starts Dask workers as SLURM jobs, which connect over TLS to a scheduler in this process."""

import logging
import os
import re
import secrets
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
from distributed import Scheduler, Security, SpecCluster

from brainless_engine.disk import expanded, state_folder
from brainless_engine.environment import digest
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.executors.cleanup import Cleanup
from brainless_engine.runs.executors.jobs import Jobs
from brainless_engine.runs.executors.setbacks import Setbacks
from brainless_engine.runs.options import Slurm

_interrupt = signal.getsignal(signal.SIGINT)
from dask_jobqueue.slurm import SLURMJob  # noqa: E402

signal.signal(signal.SIGINT, _interrupt)  # that import makes SIGINT exit at once

log = logging.getLogger("supervisor")

LOOPBACK = "127.0.0.1"  # for Dask's status pages, which have no password and cannot be switched off


def prepare_jobs(settings: Slurm, run: str, setbacks: Setbacks) -> Jobs:
    """Make the private folder of a run's jobs, and clear away any that an earlier supervisor of the run has left."""
    if not shutil.which("sbatch"):
        raise BrainlessError("there is no sbatch here; start the run on one of SLURM's login nodes")
    shared = expanded(os.path.expandvars(_configured("shared-temp-directory") or "") or state_folder())
    shared.mkdir(parents=True, exist_ok=True)
    prefix = f"brainless-{digest(os.fsencode(run))[:8]}"
    for left in shared.glob(f"{prefix}-*"):  # as after a reboot, which ends the cleanup too
        if left.is_symlink() or not os.access(left, os.W_OK):
            continue  # others may write to the shared folder
        log.info("cancelling any jobs named %s, and removing their key", left.name)
        cleanup = Cleanup(left)
        cleanup.expect_jobs(settled=True)
        cleanup.start()
    folder = shared.resolve() / f"{prefix}-{secrets.token_hex(3)}"
    folder.mkdir(mode=0o700)
    log.info("the SLURM jobs are named %s, and their files are in %s", folder.name, folder)
    return Jobs(settings, folder, _configured("log-directory"), setbacks)


@contextmanager
def scheduler(jobs: Jobs) -> Iterator[SpecCluster]:
    """Start a scheduler, and keep the jobs in SLURM's queue that bring it workers."""
    configured = Security(require_encryption=True)
    security = configured if configured.tls_ca_file else Security.temporary()
    logging.getLogger("distributed").propagate = False  # or its every remark would be in the run's log
    options = scheduler_options(jobs.settings) | {"security": security}
    with SpecCluster(scheduler={"cls": Scheduler, "options": options}, security=security, silence_logs="error") as made:
        address = made.scheduler.contact_address or made.scheduler.address
        jobs.script.write_bytes(os.fsencode(job_script(jobs.settings, jobs.folder, address, security)))
        threading.Thread(target=jobs.keep, daemon=True).start()
        yield made


def scheduler_options(settings: Slurm) -> dict[str, Any]:
    """Return Dask's `scheduler-options`, except that the run's own interface and TLS come first."""
    options = {name.replace("-", "_"): value for name, value in (_configured("scheduler-options") or {}).items()}
    ours = {"interface": settings.interface, "host": None, "protocol": "tls"}
    for name, value in ours.items():
        if options.get(name, value) != value:
            log.info("%s in scheduler-options is not used: the scheduler has TLS on %s", name, settings.interface)
    # Without a host, as in ":8787", Dask would show its pages on every interface.
    host, _, port = str(options.get("dashboard_address") or 0).rpartition(":")
    pages = {"dashboard_address": f"{host or LOOPBACK}:{port}"}
    return {"dashboard": bool(options.get("dashboard_address")), **options, **pages, **ours}


def job_script(settings: Slurm, folder: Path, address: str, security: Security) -> str:
    """Return dask-jobqueue's script. What `settings` leaves open comes from its configuration, `jobqueue.slurm`.

    It joins the words of the command without quoting them, so paths are quoted here.
    """
    arguments = [*_configured("worker-extra-args"), "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    for name in ("ca_file", "cert", "key"):
        if value := security.get_tls_config_for_role("worker")[name]:
            path = Path(value)
            if "\n" in value:  # the certificate or key itself, made for this run, and not a path
                (path := folder / f"{name}.pem").touch(mode=0o600)
                path.write_text(value)
            arguments += [f"--tls-{name.replace('_', '-')}", shlex.quote(str(path))]
    local = _configured("local-directory")
    job = SLURMJob(
        address,
        name='"$SLURM_JOB_ID"',
        job_name=folder.name,
        cores=settings.cores,
        processes=1,  # kernels release the GIL, and threads share one compilation
        memory=settings.memory,
        walltime=settings.walltime,
        queue=settings.partition,
        account=settings.account,
        interface=_configured("interface") or settings.interface,  # or a worker would listen on all of its node's
        protocol="tls://",
        python=_configured("python") or shlex.quote(sys.executable),
        local_directory=local and re.sub(r"(?<!\\) ", r"\\ ", local.strip("'\"")),  # it may hold ~ or $TMPDIR
        worker_extra_args=arguments,
        # SLURM would hold a requeued job that fails to start. The last name wins, and the cleanup goes by ours.
        job_extra_directives=["--no-requeue", *_configured("job-extra-directives"), f"--job-name={folder.name}"],
    )
    job.job_header = re.sub(r"^(#SBATCH -[eo]) (.* .*%J\.(?:err|out))$", r'\1 "\2"', job.job_header, flags=re.MULTILINE)
    return str(job.job_script())


def _configured(name: str) -> Any:
    """Return one of the user's settings under `jobqueue.slurm` in Dask's configuration."""
    return dask.config.get(f"jobqueue.slurm.{name}")
