"""Asks how to cut a movie of what the Replay page shows, and saves it off the screen's thread."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path

from textual.worker import get_current_worker

from brainless_console.app.app import ConsoleApp
from brainless_console.app.dialogs import Ask, Confirm
from brainless_console.app.replay.animation import Animation
from brainless_console.app.replay.choose_trial import whole_number
from brainless_console.movie.film import MOST_SECONDS, Film, movie_path


async def save_movie(app: ConsoleApp, shown: Sequence[Animation], panels: Sequence[str], name: str) -> None:
    """Save these panels of the animations as a GIF. `name` is the file's name to offer, without its ending."""
    tick_word = shown[0].tick  # what this system calls a tick
    last, worker = Film(shown).ticks, get_current_worker()

    def accept(file: str, start: str, end: str, seconds: str) -> tuple[Path, int, int, int | None]:
        """Check the dialog's fields, and return their values. Whether to replace a file is asked afterwards."""
        length = whole_number("length", MOST_SECONDS, seconds) if seconds else None
        cut = whole_number(tick_word, last, start), whole_number(tick_word, last, end), length
        Film(shown, panels, *cut)  # so that a fault is shown while the dialog is open
        return movie_path(Path(file), overwrite=True), *cut

    def stop_if_cancelled(share: float) -> None:
        if worker.is_cancelled:  # as when the user leaves the console
            raise CancelledError

    def save(path: Path, overwrite: bool, start: int, end: int, seconds: int | None) -> None:
        # An animation keeps what it has drawn, so the screen's own are not shared with this thread.
        own = [type(animation)(animation.replay) for animation in shown]
        Film(own, panels, start, end, seconds).save(path, overwrite, stop_if_cancelled)

    fields = {
        "File": f"{name}.gif",
        f"From {tick_word} (Tab moves here)": "0",
        f"To {tick_word}": str(last),
        "Seconds that it plays; if empty, 5 to 30 by its length": "",
    }
    if not (answer := await app.push_screen_wait(Ask(f"Save a movie of {' and '.join(panels)}", fields, accept))):
        return
    path, exists = answer[0], answer[0].exists()
    if exists and not await app.push_screen_wait(Confirm("Replace the file?", f"{path} exists.")):
        return
    with app.showing_errors():
        app.tell("Drawing the movie")
        await asyncio.to_thread(save, path, exists, *answer[1:])
        app.tell(f"Saved {path.resolve()}")
