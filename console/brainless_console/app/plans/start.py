"""The list of what a plan can start from: an unsaved draft, nothing, a shipped plan, a past run or a file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from brainless_console.app.dialogs import Confirm
from brainless_console.app.picker import Picker
from brainless_console.app.plans.one_line import one_line
from brainless_console.render.text import fitted
from brainless_engine import PlanFile, shipped_plans
from brainless_engine.plan.brainlesslab.importing import recognised
from brainless_engine.plan.document import find, parse
from brainless_engine.plan.editor.autosave import Autosave, Left, left_behind
from brainless_engine.plan.faults import PlanError

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

Origin = Left | Path | Literal["nothing", "file", "run"]
MAIN_STUDY = "weight-scale"  # listed first, where a small screen shows it
MOST_NEARBY = 20  # TOML files of the working folder that are looked at


class Start(Vertical):
    app: "ConsoleApp"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d,delete", "discard", "Discard", tooltip="Discard this unsaved draft"),
    ]
    DEFAULT_CSS = """
    Start {
        align: center middle;
        & > * { width: 120; max-width: 100%; }
        & > Static { padding: 1 2; }
        & > Picker, & > Picker:focus {
            height: auto; max-height: 75%; border: round $primary; text-wrap: nowrap; text-overflow: ellipsis;
        }
    }
    """

    class Chosen(Message):
        """The user has chosen what to start from."""

        def __init__(self, origin: Origin) -> None:
            super().__init__()
            self.origin = origin

    def __init__(self) -> None:
        super().__init__()
        self.options = Picker()
        self._origins: list[Origin] = []

    def compose(self) -> ComposeResult:
        yield Static(
            "[b]A plan says what to run:[/] models, tasks, a sweep, and what to compare.\n"
            "Choose where to start with the arrow keys or by typing, and press [b]Enter[/]."
        )
        yield self.options

    def show(self) -> None:
        rows = list(_origins())
        self._origins = [origin for origin, *_ in rows]
        names = fitted((one_line(name, 200) for _, _, name, _ in rows), 40)
        self.options.show(
            [
                Content.assemble(f"{verb:<9}", (f"{name:<18}  ", "bold"), one_line(about, 200))
                for (_, verb, _, about), name in zip(rows, names, strict=True)
            ]
        )
        self.screen.set_focus(self.options)

    @property
    def _origin(self) -> Origin | None:
        return None if self.options.place is None else self._origins[self.options.place]

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        if self._origin:
            self.post_message(self.Chosen(self._origin))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "discard" or isinstance(self._origin, Left)

    def action_discard(self) -> None:
        left = self._origin
        assert isinstance(left, Left)

        def discard(agreed: bool | None) -> None:
            if agreed:
                with self.app.showing_errors():
                    Autosave(left.path).discard()
                self.show()

        question = f"Discard the unsaved work on {left.draft.origin}? It cannot be brought back."
        self.app.push_screen(Confirm("Discard a draft", question), discard)


def _origins() -> Iterator[tuple[Origin, str, str, str]]:
    """Yield each row of the list: its origin, a verb, a name and a description."""
    for left in left_behind():
        name = _top_level_value(left.draft.text, "name") or "a draft"
        yield left, "Recover", name, f"Unsaved work of {left.when:%d %b %H:%M}, on {left.draft.origin}"
    yield "nothing", "New", "an empty plan", "Add a model and a task, and it is ready to launch"
    for name, path in sorted(shipped_plans().items(), key=lambda item: item[0] != MAIN_STUDY):
        yield path, "Copy", name, _top_level_value(PlanFile.open(path).text, "question")
    yield "run", "Copy", "a past run...", "The plan of any run in the list"
    for path in sorted(Path().glob("*.toml"))[:MOST_NEARBY]:
        with suppress(PlanError):
            text = PlanFile.open(path).text if path.is_file() else ""
            if recognised(text):
                yield path, "Import", path.name, "A BrainlessLab plan; the file stays as it is"
            elif name := _top_level_value(text, "name"):
                yield path, "Open", path.name, name
    yield "file", "Open", "a file...", "Any plan, by its path"


def _top_level_value(text: str, key: str) -> str:
    """Read one top-level key of a plan's text. It is empty if the key is missing or the text is not TOML."""
    with suppress(PlanError):
        return str(find(parse(text), (key,))[1] or "")
    return ""
