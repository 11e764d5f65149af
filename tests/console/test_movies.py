"""Movies, read back by Pillow and compared with the trial that they show."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from brainless_console.api import movie
from brainless_console.movie.gif import write_gif
from brainless_console.movie.pixels import PALETTE, PixelCanvas
from brainless_console.render.canvas import Canvas
from brainless_console.render.shapes import draw_picture
from brainless_engine.analysis.replay import Replay
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.shapes import Ball, Box, Circle, Dots, Label, Line, Picture
from tests.engine.systems.direct import plan_of

BLUE, VERMILION = (0, 114, 178), (213, 94, 0)


def played(task, **values):
    plan = plan_of(task, **values)
    arrays = plan.system.replay(plan.cells[0], {"block": 0, "trial": 0, "ticks": 1}, plan.seeds, {}, lambda share: None)
    return Replay(plan.cells[0], 0, 0, arrays | {"recorded_raw": arrays["raw"]}, "", [])


def read(path):
    with Image.open(path) as opened:
        return [(np.asarray(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(opened)]


def middle(picture, colour):
    """The mean (x, y) of the pixels of that colour, with y upwards."""
    rows, columns = np.nonzero((picture == colour).all(axis=2))
    return np.array([columns.mean(), -rows.mean()])


def test_a_gif_gives_back_every_pixel_and_duration(tmp_path):
    pictures = np.random.default_rng(0).integers(len(PALETTE), size=(1, 9, 14), dtype=np.uint8).repeat(4, axis=0)
    pictures[2:, 3:5, 6:9], pictures[3, 0, 0] = 0, 7
    with (tmp_path / "a.gif").open("wb") as file:
        write_gif(file, zip(pictures, [50, 100, 50, 1050], strict=True), PALETTE)
    found, durations = zip(*read(tmp_path / "a.gif"), strict=True)
    np.testing.assert_array_equal(found, PALETTE[pictures])
    assert durations == (50, 100, 50, 1050)


def test_each_picture_has_the_hand_and_the_stimulus_of_its_tick(tmp_path):
    replay = played("tracking", ticks=200, stimulus_speed=20, controller="null")
    pictures = read(movie(tmp_path / "t", replay, start=100, end=110, seconds=2, panels="world"))
    assert sum(duration for _, duration in pictures) == 3000
    world = [picture[48 : 48 + 256] for picture, _ in pictures]
    centre = np.array([world[0].shape[1] - 1, 1 - world[0].shape[0]]) / 2
    for tick, picture in zip(range(100, 111), world, strict=True):
        for name, colour in (("heading", BLUE), ("stimulus", VERMILION)):
            x, y = middle(picture, colour) - centre
            assert abs(math.remainder(math.atan2(y, x) - replay.arrays[f"world_{name}"][tick], math.tau)) < 0.1


def test_the_raster_of_a_movie_is_the_spikes(tmp_path):
    replay = played("tracking", ticks=60)
    picture, _ = read(movie(tmp_path / "t", replay, end=2, seconds=1, panels="spikes"))[0]
    dots = (picture[48 : 48 + 256 : 4, 16 : 16 + 120 : 2] == BLUE).all(axis=2)
    assert dots.any()
    np.testing.assert_array_equal(dots[:, 1:], replay.arrays["spikes"].T[:, 1:])  # the cursor is on the first frame


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["pong", "cartpole", "wall", "delayed_cue"])
def test_every_kind_of_world_moves(task, tmp_path):
    replay = played(task, controller="null")
    (first, _), *_, (last, _) = read(movie(tmp_path / "t", replay, replay, seconds=1, panels="world"))
    assert (first[48:300] != last[48:300]).any()


ANY = st.one_of(st.floats(), st.floats(-2, 2))
SHAPES = st.one_of(
    *(st.builds(kind, st.lists(ANY, min_size=3, max_size=3), ANY) for kind in (Line, Dots)),
    *(st.builds(kind, st.just([]), st.just([])) for kind in (Line, Dots)),
    st.builds(Circle, ANY, ANY, ANY),
    st.builds(Box, ANY, ANY, ANY, ANY),
    st.builds(Ball, ANY, ANY),
    st.builds(Label, ANY, ANY, st.text()),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(SHAPES, st.text(), st.integers(0, 20), st.integers(0, 8), st.sampled_from([Canvas, PixelCanvas]))
def test_any_shape_stays_within_its_panel_and_writes_no_control_character(shape, fact, width, height, kind):
    whole = kind(width + 2, height + 2)
    draw_picture(whole.part(1, 1, width, height), "World", Picture([shape], (-1, 1), facts=[fact]))
    assert str(whole).replace("\n", "").isprintable()
    drawn = whole.characters != " "
    if kind is PixelCanvas:
        drawn = whole.flattened().reshape(height + 2, 16, width + 2, 8).any(axis=(1, 3))
    assert drawn.sum() == drawn[1:-1, 1:-1].sum()


def test_shapes_are_placed_in_the_worlds_units_on_one_scale():
    shapes = [Line([0, 8], 1.5), Box(1, 0.5, 1.9, 0.9), Ball(99, 3.5), Label(4.2, 2.5, "abc")]
    draw_picture(canvas := Canvas(16, 5, coarse=True), "W", Picture(shapes, (0, 8), (0, 4)))
    assert str(canvas).splitlines()[1:] == [f"{'●':>16}", f"{'       abc':16}", "*" * 16, f"{'████':16}"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Picture([Ball([1, 2], 0)]), "a Ball takes single numbers"),
        (lambda: Picture([Line([1, 2], [1, 2, 3])]), "equally long"),
        (lambda: Picture([Dots("a", 0)]), "must be numbers"),
        (lambda: Picture([Ball(0, 0, "red")]), "one of main, other"),
        (lambda: Picture(Ball(0, 0)), "must be a list of Line"),
        (lambda: Picture([], x=(1, 1)), r"\(lowest, highest\)"),
        (lambda: Picture([], facts="one"), "list of texts"),
    ],
)
def test_a_picture_that_cannot_be_drawn_is_refused_as_it_is_made(make, message):
    with pytest.raises(BrainlessError, match=message):
        make()
