"""The form that asks where a run's trials are computed. Its fields come from the engine's `Options`."""

from asyncio import to_thread
from typing import ClassVar, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from brainless_console.app.dialogs import Ask
from brainless_console.app.widgets import next_option, text_box
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.runs.options import Options, Slurm

T = TypeVar("T")
FIELDS = Options.model_fields | Slurm.model_fields
PLACES = {"this machine": ["workers"], "a Dask scheduler": ["scheduler"], "SLURM": list(Slurm.model_fields)}


class Places(Static, can_focus=True):
    """A row of radio buttons: this machine, a Dask scheduler or SLURM."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)", "Change the place", key_display="←→"),
        Binding("left", "step(-1)", show=False),
    ]

    class Changed(Message):
        """The user has chosen another place."""

    place = next(iter(PLACES))

    def render(self) -> Content:
        return Content("  ").join(
            Content.styled(f"(*) {place}", "bold") if place == self.place else Content(f"( ) {place}")
            for place in PLACES
        )

    def action_step(self, by: int) -> None:
        self.place = next_option(list(PLACES), self.place, by)
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self) -> None:
        self.action_step(1)


class Placement(VerticalGroup):
    """The choice of a place, above a text box for each of that place's settings."""

    DEFAULT_CSS = """
    Placement {
        & > Horizontal { height: 1; }
        & > Horizontal:focus-within > .name { text-style: bold reverse; }
        & .name { width: 9; margin-right: 2; text-style: bold; }
        & > Horizontal > Input { width: 24; margin: 0 1 0 0; }
        & > Horizontal > #scheduler { width: 36; }
        & .help { width: 1fr; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._places = Places()
        self._boxes: dict[str, Input] = {}

    def compose(self) -> ComposeResult:
        yield Horizontal(Static("run on", classes="name"), self._places)
        for name in (name for names in PLACES.values() for name in names):
            default = Options().threads if name == "workers" else FIELDS[name].default
            box = self._boxes[name] = text_box(str(default or ""), id=name)
            about = Static(FIELDS[name].description or "", classes="help", markup=False)
            yield Horizontal(Static(name, classes="name"), box, about)

    def on_mount(self) -> None:
        self.on_places_changed()

    def on_places_changed(self) -> None:
        for name, box in self._boxes.items():
            box.query_ancestor(Horizontal).display = name in PLACES[self._places.place]

    def options(self) -> Options:
        """Validate what is typed for the chosen place. Raises BrainlessError."""
        typed = {name: self._boxes[name].value for name in PLACES[self._places.place]}
        if not typed.get("scheduler", "unused").strip():  # else the run would quietly start on this machine
            raise BrainlessError("scheduler: give its address, such as tcp://HOST:8786")
        return Options.model_validate({"slurm": typed} if self._places.place == "SLURM" else typed)


class AskPlace(Ask[T]):
    """A dialog that starts a run. It asks where the trials should run, below any other fields.

    The last argument of `accept` is that place, as keyword arguments for the API. `accept` is called in another thread,
    since starting a run checks every file first.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", "Field", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]
    DEFAULT_CSS = "AskPlace > #dialog { overflow-y: auto; scrollbar-size: 1 1; }"

    _starting = False

    def body(self) -> ComposeResult:
        *fields, fault = super().body()
        yield from (*fields, Placement(), fault)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Disable Enter and Escape while the run starts, as it can neither start twice nor be cancelled."""
        return not (self._starting and action in ("accept", "dismiss"))

    def action_accept(self) -> None:
        self._starting = True
        self.say("Starting...")
        self._start()

    @work
    async def _start(self) -> None:
        try:
            self.dismiss(
                await to_thread(self.accept, *self.answers(), self.query_one(Placement).options().model_dump())
            )
        except (BrainlessError, OSError) as error:
            self._starting = False
            self.say(f"! {explain(error)}")
