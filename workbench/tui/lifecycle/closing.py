"""Screens that close only once, however many clicks or keys arrive together."""

from typing import Any, cast

from textual.await_complete import AwaitComplete
from textual.screen import Screen


class ClosesOnce:
    """A mixin that makes it safe to call `dismiss` twice.

    Textual's `dismiss` pops whichever screen is on top, so a second call would close another screen or crash.
    """

    def dismiss(self, result: Any = None) -> AwaitComplete:
        screen = cast(Screen[Any], self)
        stack = screen.app.screen_stack
        if screen not in stack:
            return AwaitComplete()
        for above in reversed(stack[stack.index(screen) + 1 :]):
            above.dismiss()
        return Screen.dismiss(screen, result)
