"""Drives the real app by keyboard, and reads what is on its screen."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path

from brainless_console.app.app import ConsoleApp
from brainless_engine import Run


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.until(lambda: not self.app._ahead or not self.app.is_running)

    async def write(self, text):
        """Replace the focused field's text, and press Enter."""
        await self.press("end", "ctrl+u", *text, "enter")

    async def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting, with this on the screen:\n{self.screen}"
            await asyncio.sleep(0.01)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def looks_like(self, name):
        """Compare with a stored screen. UPDATE_SCREENS=1 stores it anew."""
        path = Path(__file__).parent / "screens" / f"{name}.txt"
        if os.environ.get("UPDATE_SCREENS"):
            await self.pilot.pause(1)
            path.write_text(self.screen + "\n", encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        await self.until(lambda: self.screen + "\n" == expected)


@asynccontextmanager
async def console(folder, record=None, size=(80, 24)):
    async with ConsoleApp(folder, record and Run(record)).run_test(size=size, notifications=True) as pilot:
        yield User(pilot)
        pilot.app.workers.cancel_all()  # as quitting does before it closes the pages, and `run_test` does not
