"""Keeps keys in order when several arrive at once, as they do over a slow connection.

Textual routes each key the moment it is read, before the one ahead of it has opened its dialog or moved the focus.
So `n` and the text typed after it would go to the page, and the text would be lost or taken for commands.
"""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

PATIENCE = 1.0  # seconds to wait for a widget that may have closed meanwhile


class TypeaheadApp(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self._ahead: list[events.Event] = []  # the first is being handled

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._ahead.append(event)
        if len(self._ahead) == 1:
            await self._handle_first()

    async def _handle_first(self) -> None:
        await super().on_event(self._ahead[0])
        self.run_worker(self._settle(), group="typeahead")

    async def _settle(self) -> None:
        """Follow the key as it bubbles up, and again for as long as it has moved the focus."""
        before = None
        while self.screen_stack and before != (before := (self.screen, self.focused)):
            for node in (self.focused or self.screen).ancestors_with_self:
                await _drained(node)
        self.call_later(self._next)

    async def _next(self) -> None:
        self._ahead.pop(0)
        if self._ahead:
            await self._handle_first()


async def _drained(node: MessagePump) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), PATIENCE)
