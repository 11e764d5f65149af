"""A run's notes and tags as text."""

from rich.text import Text

from brainless_console.render.text import plain
from brainless_engine.runs.record.notebook import Notebook


def tag_line(notebook: Notebook) -> str:
    return " ".join(f"#{tag}" for tag in notebook.tags)


def notebook_lines(notebook: Notebook) -> list[Text]:
    """Give the tags, and then each note after its number and its local time."""
    notes = [
        Text.assemble((f"{number}. {note.written.astimezone():%Y-%m-%d %H:%M}  ", "dim"), plain(note.text))
        for number, note in enumerate(notebook.notes, 1)
    ]
    return [plain(tag_line(notebook), "cyan"), *notes] if notebook.tags else notes
