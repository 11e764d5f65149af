import io
import os
from pathlib import Path

import numpy as np
import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.user_files import reading

CLEAN = "source,target,weight\na,b,1.5\nb,c,-2\n"


def weights(tmp_path, content, most=10_000):
    (path := tmp_path / "edges.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with reading("wiring", str(path), most) as file:
        table = file.table(["source", "target"], {"pre": "source"})
        return table.texts("source"), table.texts("target"), table.numbers("weight").tolist()


def arrays(tmp_path, content, most=10_000):
    (path := tmp_path / "arrays.npz").write_bytes(content)
    with reading("wiring", str(path), most) as file:
        return file.arrays()


def packed(**named):
    np.savez_compressed(file := io.BytesIO(), **named)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        "Edges, as of May\n\n" + CLEAN,
        'Pre, "TARGET",Weight\n"a", "b",+15e-1\nb,c,−2',
        ",weight,target,source\n0,1.5,b,a\n1,-2,c,b\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(tmp_path, content):
    assert weights(tmp_path, content) == (["a", "b"], ["b", "c"], [1.5, -2.0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("a,b,1\n", "no header that names the columns source and target. It starts with 'a,b,1'"),
        ("source,target,weight\n", "no rows"),
        ("source,target,pre\na,b,c\n", "more than one column named 'source'"),
        (CLEAN + "c,d,1,5\n", "line 4 has more cells"),
        (CLEAN + "\nc\n", "line 5 has no target"),
        (CLEAN + 'c,d,"1,5"\n', "line 4: weight is '1,5'"),
        (CLEAN + "c,d,1_5\n", "line 4: weight is '1_5'"),
        (CLEAN + "c,d,inf\n", "line 4: weight is 'inf'"),
        (CLEAN + 'c,"d,1\n', "not a CSV table"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN * 1000, "the limit is 0.01 MB"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(BrainlessError, match=rf"wiring: .*edges\.csv cannot be used: .*{message}"):
        weights(tmp_path, content)


def test_only_a_file_that_exists_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for path, message in ((pipe, "not a file"), (tmp_path, "not a file"), ("none.csv", "A relative path starts")):
        with pytest.raises(BrainlessError, match=message), reading("wiring", str(path), 100):
            pass


def test_arrays_are_named_in_lower_case(tmp_path):
    assert arrays(tmp_path, packed(Weights=[1, 2]))["weights"].tolist() == [1, 2]


def test_a_pickle_is_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(BrainlessError, match="'names' holds Python objects"):
        arrays(tmp_path, packed(names=np.array([Marker()])))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (packed(a=np.zeros(10_000)), "unpacked, it is larger"),
        (packed(a=np.arange(99))[:-30], "truncated"),
        (packed(a=np.arange(99))[:90] + bytes(9) + packed(a=np.arange(99))[99:], "damaged"),
        (packed(a=1, A=2), "more than one array"),
    ],
    ids=["large", "truncated", "damaged", "repeated"],
)
def test_a_bad_archive_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(BrainlessError, match=message):
        arrays(tmp_path, content)
