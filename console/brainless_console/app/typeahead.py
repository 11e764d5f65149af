"""Keeps keys in order when several arrive at once, as they do over a slow connection.

Textual routes each key the moment it is read, before the one ahead of it has opened its dialog or moved the focus.
So `n` and the text typed after it would go to the page, and the text would be lost or taken for commands.
"""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.worker import Worker, WorkerError

TIMEOUT_SECONDS = 1.0  # to wait for a widget that may have closed meanwhile


class TypeaheadApp(App[None]):
    """An app that passes on each key only after the one before it has been handled."""

    def __init__(self) -> None:
        super().__init__()
        self._ahead: list[events.Event] = []  # keys and pastes in order; the first is being handled
        self._awaited: Worker[None] | None = None

    def keys_wait_for(self, worker: Worker[None]) -> None:
        """Hold back the keys behind the present one until this worker ends, since they act on what it will show."""
        self._awaited = worker

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._ahead.append(event)
        if len(self._ahead) == 1:
            await self._handle_first()

    async def _handle_first(self) -> None:
        await super().on_event(self._ahead[0])
        self.run_worker(self._wait_until_handled(), group="typeahead")

    async def _wait_until_handled(self) -> None:
        """Wait for the key to bubble up from the focused widget, and again if the focus moved. Then take the next."""
        before = None
        while self.screen_stack and before != (before := (self.screen, self.focused)):
            for node in (self.focused or self.screen).ancestors_with_self:
                await _wait_for_messages(node)
        while (worker := self._awaited) is not None:  # a worker may be replaced by a newer one
            self._awaited = None
            with suppress(TimeoutError, WorkerError):
                await asyncio.wait_for(asyncio.shield(worker.wait()), TIMEOUT_SECONDS)
        self.call_later(self._next)

    async def _next(self) -> None:
        self._ahead.pop(0)
        if self._ahead:
            await self._handle_first()


async def _wait_for_messages(node: MessagePump) -> None:
    """Wait until a widget has handled every message that is now in its queue."""
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), TIMEOUT_SECONDS)
