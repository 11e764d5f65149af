from textual.app import ComposeResult
from textual.widgets import Static

from brainless_console.app.page import Page


class RunsPage(Page):
    def body(self) -> ComposeResult:
        yield Static("No runs", classes="empty")
