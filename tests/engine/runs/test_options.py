import socket
import sys

import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.runs.options import Options

HERE = {"interface": socket.if_nameindex()[0][1]}


def test_a_forms_text_is_read_and_its_blanks_are_defaults():
    given = Options(workers="", scheduler=" ", slurm=HERE | {"jobs": " 4 ", "account": "", "memory": "1.5 GiB"})
    assert (given.workers, given.scheduler, given.slurm.jobs, given.slurm.account) == (None, None, 4, None)
    assert Options.model_validate_json(given.model_dump_json()) == given


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:8786", "tls://head.example:65535", "head:1", "tcp://[::1]:80"])
def test_addresses(address):
    assert Options(scheduler=address).scheduler == address


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"workers": 0}, "workers"),
        ({"workers": "many"}, "workers"),
        *(({"scheduler": text}, "address") for text in ("head", "http://head:80", "head:65536", "tcp://:8786")),
        ({"scheduler": "head:1", "workers": 2}, "only one of workers and scheduler"),
        ({"slurm": {}}, "interface: name the one"),
        ({"slurm": {"interface": "nowhere0"}}, "It has: lo"),
        ({"slurm": HERE | {"job": 2}}, "Did you mean 'jobs'"),
        ({"slurm": HERE | {"jobs": 0}}, "jobs"),
        ({"slurm": HERE | {"memory": "8"}}, "such as 8GB"),
        ({"slurm": HERE | {"walltime": "1h"}}, "such as 04:00:00"),
        ({"slurm": HERE | {"partition": "short\necho"}}, "partition"),
    ],
)
def test_bad_options_are_explained(given, message):
    with pytest.raises(BrainlessError, match=message):
        Options(**given)


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert Options(workers=2).threads == 2
    with pytest.raises(BrainlessError, match=r"(?s)\[cluster\].*pipx inject brainless-console .*'distributed>="):
        Options(scheduler="127.0.0.1:8786")
