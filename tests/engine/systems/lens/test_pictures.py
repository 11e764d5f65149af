import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.lens import pictures

LEVELS = np.random.default_rng(0).integers(0, 256, (32, 48), np.uint8)


def loaded(tmp_path, image, name="picture.png", **options):
    image.save(tmp_path / name, **options)
    return pictures.load(str(tmp_path / name))


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tiff", "a.gif"])
@pytest.mark.parametrize("mode", ["L", "RGB", "P"])
def test_every_mode_gives_the_same_scene(tmp_path, mode, name):
    assert loaded(tmp_path, Image.fromarray(LEVELS).convert(mode), name).scene == pytest.approx(LEVELS / 255, abs=1e-6)


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
def test_sixteen_bits_are_not_clipped(tmp_path, name):
    deep = LEVELS.astype(np.uint16) * 250
    assert loaded(tmp_path, Image.fromarray(deep), name).scene == pytest.approx(deep / 65535, abs=1e-6)


def test_floats_must_lie_between_black_and_white(tmp_path):
    values = LEVELS.astype(np.float32)
    assert loaded(tmp_path, Image.fromarray(values / 255), "a.tiff").scene == pytest.approx(LEVELS / 255, abs=1e-6)
    for bad in (values, values * np.nan):
        with pytest.raises(BrainlessError, match="outside 0 to 1"):
            loaded(tmp_path, Image.fromarray(bad), "a.tiff")


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    picture = loaded(tmp_path, Image.fromarray(np.rot90(LEVELS)), exif=exif)
    assert picture.scene == pytest.approx(LEVELS / 255, abs=1e-6)
    assert picture.kept == 1


def test_what_is_transparent_is_mid_grey(tmp_path):
    black = Image.fromarray(np.dstack([np.zeros((32, 48, 3), np.uint8), LEVELS]))
    assert loaded(tmp_path, black).scene == pytest.approx(0.5 * (1 - LEVELS / 255), abs=1e-6)
    keyed = loaded(tmp_path, Image.fromarray(LEVELS).convert("P"), transparency=7)
    assert keyed.scene == pytest.approx(np.where(LEVELS == 7, 0.5, LEVELS / 255), abs=1e-6)


def test_another_shape_is_cut_about_its_centre_and_averaged(tmp_path):
    large = np.random.default_rng(1).integers(0, 256, (192, 144), np.uint8)
    picture = loaded(tmp_path, Image.fromarray(large))
    assert picture.scene == pytest.approx(large[48:144].reshape(32, 3, 48, 3).mean(axis=(1, 3)) / 255, abs=1e-6)
    assert picture.kept == 0.5


@pytest.mark.parametrize("size", [(1, 1), (1, 500), (500, 1)])
def test_a_tiny_picture_fills_the_scene(tmp_path, size):
    assert loaded(tmp_path, Image.new("L", size, 51)).scene == pytest.approx(np.full((32, 48), 0.2))


@pytest.mark.parametrize("side", [7100, 10_000, 100_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "huge.png")
    data, header = path.read_bytes(), b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(BrainlessError, match="limit of 50 million pixels"):
        pictures.load(str(path))


def test_an_unreadable_file_is_named_with_the_cause(tmp_path):
    Image.fromarray(LEVELS).save(cut := tmp_path / "cut.png")
    cut.write_bytes(cut.read_bytes()[:400])
    (tmp_path / "notes.png").write_text("no picture")
    os.mkfifo(tmp_path / "pipe")
    causes = {"cut.png": "truncated", "notes.png": "known format", "pipe": "plain file", "none.png": "does not exist"}
    for name, cause in causes.items():
        with pytest.raises(BrainlessError, match=f"{name} .*{cause}"):
            pictures.load(str(tmp_path / name))


def test_without_pillow_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(pictures, "find_spec", lambda name: None)
    with pytest.raises(BrainlessError, match=r"\[pictures\]"):
        pictures.load("any.png")
