"""Makes keys that arrive in a burst, as over a slow connection, behave as if they were typed slowly."""

import asyncio
import time
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_BURST = 0.05  # seconds


async def _drained(node: MessagePump) -> None:
    done = asyncio.Event()
    if node.call_later(done.set):
        with suppress(TimeoutError):  # the node may be closed before it runs the callback
            await asyncio.wait_for(done.wait(), 0.3)


class TypeAheadApp(App[None]):
    """An app that handles each key only after the previous key has taken effect.

    Textual sends a key to the widget that has the focus when the key arrives. If "/quit" came in a burst, the q would
    quit the app.
    """

    def __init__(self) -> None:
        super().__init__()
        self._waiting_keys: asyncio.Queue[events.Event] = asyncio.Queue()
        self._due: set[int] = set()

    def on_load(self) -> None:
        self._feeder = asyncio.create_task(self._feed_keys())

    def on_unmount(self) -> None:
        self._feeder.cancel()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and id(event) not in self._due:
            self._waiting_keys.put_nowait(event)
        else:
            self._due.discard(id(event))
            await super().on_event(event)

    async def _feed_keys(self) -> None:
        last = 0.0
        while True:
            key = await self._waiting_keys.get()
            if time.monotonic() - last < _BURST:
                await _drained(self)
                for _ in range(2):  # once for the previous key to bubble up, and once for the messages it caused
                    for node in (self.focused or self.screen).ancestors_with_self if self.screen_stack else ():
                        await _drained(node)
            last = time.monotonic()
            self._due.add(id(key))
            self.post_message(key)
