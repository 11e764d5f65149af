"""Makes the README's animation by driving the real console through the weight-scale study: python docs/animation.py

It needs the `reports` extra, for Pillow and for the font that comes with matplotlib.
"""

import asyncio
import os
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from brainless_console.app.app import ConsoleApp, TrialId
from brainless_engine import PlanFile

COLUMNS, LINES = 136, 40
WIDE, TALL = 8, 16  # the pixels of one character
COLOURS = 48
PATIENCE = 600  # seconds to wait for a screen
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
BRAILLE = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]  # the column and row of each bit's dot


@cache
def glyph(character, bold):
    """Draw a character as a mask. The font has no braille, so its dots are drawn here."""
    mask = Image.new("L", (WIDE, TALL))
    pen = ImageDraw.Draw(mask)
    if 0 <= (dots := ord(character) - 0x2800) < 256:
        for x, y in (place for bit, place in enumerate(BRAILLE) if dots >> bit & 1):
            pen.rectangle((4 * x + 1, 4 * y + 1, 4 * x + 2, 4 * y + 2), 255)
    else:
        font = ImageFont.truetype(FONTS / f"DejaVuSansMono{'-Bold' if bold else ''}.ttf", 13.3)
        pen.text((0, 0), character, 255, font)
    return mask.point(lambda level: round(level / 85) * 85)  # four shades are smooth enough, and keep the file small


def photograph(app):
    """Draw the screen as a terminal would."""
    image, theme = Image.new("RGB", (COLUMNS * WIDE, LINES * TALL)), app.ansi_theme
    for line, strip in enumerate(app.screen._compositor.render_strips()):
        left, top = 0, line * TALL
        for text, style, _ in strip:
            ground = tuple(style.bgcolor.get_truecolor(theme, foreground=False)) if style.bgcolor else (0, 0, 0)
            ink = tuple(style.color.get_truecolor(theme)) if style.color else ground
            ink, ground = (ground, ink) if style.reverse else (ink, ground)
            image.paste(ground, (left, top, left + WIDE * cell_len(text), top + TALL))
            for character in text:
                image.paste(ink, (left, top), glyph(character, bool(style.bold)))
                left += WIDE * cell_len(character)
    return image


async def film(folder):
    """Launch the study, watch it, read its results and replay a trial. Return each frame with its seconds."""
    app, frames = ConsoleApp(folder), []
    async with app.run_test(size=(COLUMNS, LINES)) as pilot:

        def showing(text):
            return any(text in strip.text for strip in app.screen._compositor.render_strips())

        async def shoot(seconds, *keys, when=lambda: True, settle=1.0):
            await pilot.press(*keys)
            async with asyncio.timeout(PATIENCE):
                while not when():
                    await pilot.pause(0.2)
            await pilot.pause(settle)
            frames.append((photograph(app), seconds))

        def past(share):
            return app.status and app.status.done >= share * app.status.total and showing("intervals")

        await app.edit_plan(PlanFile.open("weight-scale"))
        await shoot(2.5, when=lambda: showing("Valid"))
        await pilot.press("l")
        await pilot.pause(1)
        await pilot.press("enter")
        for share in (0.03, 0.15, 0.4, 0.7):
            await shoot(0.9, when=lambda share=share: past(share))
        await shoot(1.2, when=lambda: app.status.state == "completed" and not showing("provisional"))
        await shoot(5, "4", when=lambda: showing("all tasks"))
        await shoot(3, "c", when=lambda: showing("all tasks: conditions"))
        (cell,) = app.selected.find_cells({"task": "pong", "scale": 0.3, "condition": "targets"})
        await app.replay(TrialId(cell.id, 0, 0))
        while not app.screen.player.animations:
            await pilot.pause(0.1)
        app.screen.player.play(False)
        await shoot(0.3, "home", *["pagedown"] * 8)
        for _ in range(9):
            await shoot(0.3, *["right"] * 10, settle=0.3)
    return frames


def save(frames, path):
    """Write the frames as a GIF. They share one palette, so that each need hold only what has changed."""
    sheet = Image.new("RGB", (COLUMNS * WIDE, LINES * TALL * len(frames)))
    for place, (image, _) in enumerate(frames):
        sheet.paste(image, (0, place * image.height))
    palette = sheet.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image, _ in frames)
    first.save(path, save_all=True, append_images=rest, duration=[1000 * seconds for _, seconds in frames], loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = scratch  # so no theme or draft of yours shows
        save(asyncio.run(film(Path(scratch, "runs"))), Path(__file__).with_suffix(".gif"))
