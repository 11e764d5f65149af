"""The `note` command."""

from typing import Annotated

from typer import Argument, Context, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, RunName


def note(
    context: Context,
    run: RunName,
    text: Annotated[list[str] | None, Argument(metavar="[TEXT]", help="A note to add.")] = None,
    tags: Annotated[list[str] | None, Option("--tag", metavar="TAG", help="Add a tag. Repeatable.")] = None,
    untag: Annotated[list[str] | None, Option(metavar="TAG", help="Take a tag off. Repeatable.")] = None,
    remove: Annotated[int | None, Option(min=1, metavar="N", help="Remove the note with this number.")] = None,
    as_json: Json = False,
) -> None:
    """Add a note or tags to a run, and show all that it has."""
    from brainless_console.commands.output import notebook_json, show, show_json
    from brainless_console.render.notebook import notebook_lines
    from brainless_console.render.text import plain

    found = arguments.open_run(context, run)
    if text or tags or untag or remove:
        found.note(" ".join(text or ()), tags or (), untag=untag or (), remove=remove)
    if as_json:
        show_json(notebook_json(found.notebook()))
    else:
        show(*notebook_lines(found.notebook()) or [plain("No notes or tags.")])
