"""A decorator for actions that wait for a dialog or a thread. Their errors are shown to the user."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from textual.css.query import NoMatches
from textual.dom import DOMNode

from workbench.errors import WorkbenchError

P = ParamSpec("P")
Node = TypeVar("Node", bound=DOMNode)


def background(method: Callable[Concatenate[Node, P], Awaitable[None]]) -> Callable[Concatenate[Node, P], None]:
    """Make a method run as a worker. A new call cancels an earlier call that is still running."""

    async def attempt(node: Node, call: Callable[[], Awaitable[None]]) -> None:
        try:
            await call()
        except WorkbenchError as error:
            node.app.notify(str(error), severity="error")
        except NoMatches:
            if node.app.is_running and node.screen in node.app.screen_stack:  # otherwise the screen was closed
                raise

    @wraps(method)
    def start(node: Node, /, *args: P.args, **options: P.kwargs) -> None:
        work: Callable[[], Any] = partial(attempt, node, partial(method, node, *args, **options))
        node.run_worker(work, method.__name__, group=method.__name__, exclusive=True)

    del start.__wrapped__  # otherwise Textual would treat it as a coroutine function
    return start
