"""The line at the foot of a page or dialog that names its keys."""

from textual.content import Content
from textual.style import Style
from textual.widgets import Static


class KeyLine(Static):
    """The line that names the keys, drawn as one piece of text.

    It replaces Textual's Footer, which mounts a widget for each key, and does so again whenever the focus moves.
    """

    DEFAULT_CSS = """
    KeyLine {
        dock: bottom; height: 1; color: $footer-description-foreground; background: $footer-background;
        text-wrap: nowrap; text-overflow: clip; link-style: none; link-style-hover: underline;
    }
    """

    _line = Content()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._show)
        self._show()

    def _show(self, screen: object = None) -> None:
        """Name each action that works now by its first key. A click on the name presses the key."""
        named: dict[str, Content] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and binding.action not in named:
                key = Content.styled(self.app.get_key_display(binding), "bold $footer-key-foreground")
                click = Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"})
                name = Content(binding.description).stylize(click if enabled else "dim")
                named[binding.action] = Content(" ").join([key, name])
        if not (line := Content(" ").join(named.values())).is_same(self._line):
            self._line = line
            self.update(line, layout=False)
