"""The dialogs that add an application: its address, a test question, and the reply's answer and documents."""

import json
import os
import re
from dataclasses import replace

from textual.app import App, ComposeResult
from textual.widgets import Static

from workbench.config import PROJECT_FILE, WebApplication, config_path, editing
from workbench.engine.project import SecretVariables, as_table
from workbench.errors import WorkbenchError
from workbench.providers.app_probe import Probe, probe_application
from workbench.providers.protocols import PROTOCOLS
from workbench.text import one_line
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look

_NO_DOCUMENTS = "none"
_DETECT = "detect"
_PLAIN_BODY: dict[str, object] = {"question": "{question}"}
_ABOUT_BODY = (
    "Type JSON. It may contain {question}, {conversation}, {session}, {documents} and parameters such as {top_k}."
)


class _ReplyPicker(Picker):
    """A picker that shows the application's reply below the parts that can be picked from it."""

    def __init__(self, title: str, parts: dict[str, str], reply: str) -> None:
        super().__init__(title, [Option(*part) for part in parts.items()], free_text="a JMESPath expression")
        self._reply = reply

    def body(self) -> ComposeResult:
        yield from super().body()
        yield Static(look.text(f"\nThe reply: {one_line(self._reply, 400)}", look.MUTED), classes="words")


def _typed_body(typed: str) -> dict[str, object]:
    try:
        body = json.loads(typed)
    except ValueError as error:
        raise WorkbenchError(f"The body is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise WorkbenchError('The body must be an object, as in {"query": "{question}"}.')
    return body


async def _completed(app: App[None], settings: WebApplication, probe: Probe) -> WebApplication | None:
    """Ask for the settings that cannot be detected from the reply's protocol. Return None if the user cancels."""
    if probe.protocol:
        settings = replace(settings, protocol=probe.protocol)
    else:
        longest_first = dict(sorted(probe.answers.items(), key=lambda part: ("[" in part[0], -len(part[1]))))
        answer = await app.push_screen_wait(_ReplyPicker("Which part is the answer?", longest_first, probe.reply))
        if not answer:
            return None
        settings = replace(settings, answer=answer)
        texts = probe.texts_by_event(settings)
        if len(texts) > 1:
            event = await app.push_screen_wait(
                Picker("Which events contain the answer?", [Option(*one) for one in texts.items()])
            )
            if not event:
                return None
            settings = replace(settings, events=(event,))
    if probe.has_documents:
        return settings
    parts = probe.documents | {_NO_DOCUMENTS: "the reply does not include the documents"}
    documents = await app.push_screen_wait(_ReplyPicker("Which part has the documents?", parts, probe.reply))
    return replace(settings, documents="" if documents == _NO_DOCUMENTS else documents) if documents else None


async def add_application(app: App[None], workspace: Workspace) -> None:
    tried: list[tuple[str, WebApplication, Probe]] = []

    async def send(name: str, url: str, protocol: str, method: str, body: str, key_env: str, question: str) -> None:
        if not re.fullmatch(r"\w[\w-]*", name) or name in workspace.config.applications:
            raise WorkbenchError("Type a name that is not in use yet, with only letters, digits and hyphens.")
        protocol = "" if protocol == _DETECT else protocol
        typed = _typed_body(body) if body else {} if protocol else _PLAIN_BODY
        settings = WebApplication(url, typed, protocol, method=method, key_env=key_env or None)
        try:
            tried.append((name, settings, await probe_application(settings, question)))
        except WorkbenchError as error:
            raise WorkbenchError(f"{error} Check the address, and that the body has the expected fields.") from error

    fields = [
        Field("name", hint="as in shop"),
        Field("address", hint="as in http://127.0.0.1:8000/ask"),
        Field("protocol", _DETECT, choices=(_DETECT, *PROTOCOLS)),
        Field("method", "POST", choices=("POST", "GET", "PUT")),
        Field("body", hint='set by the protocol, or {"question": "{question}"}', about=_ABOUT_BODY),
        Field("key variable", hint="optional: the environment variable with a bearer token"),
        Field("question", workspace.sample.question if workspace.sample else "Hello?"),
    ]
    if not await app.push_screen_wait(
        Form("Add your application", fields, send, "Press Enter to send a test question.")
    ):
        return
    name, typed_settings, probe = tried[-1]
    settings = await _completed(app, typed_settings, probe)
    if settings is None:
        return
    recognised = f" It replies in the {probe.protocol} protocol." if probe.protocol else ""
    secrets = SecretVariables()
    path = PROJECT_FILE if PROJECT_FILE.exists() else config_path()
    with editing(path) as file:
        table = secrets.table_of(name, settings) if path == PROJECT_FILE else as_table(settings)
        file.setdefault("applications", {})[name] = table
    # Until the workbench is closed, the application works with the values that were typed.
    for variable, value in secrets.values.items():
        os.environ.setdefault(variable, value)
    workspace.config = replace(workspace.config, applications={**workspace.config.applications, name: settings})
    await workspace.choose(models=(f"app:{name}",))
    app.notify(f"app:{name} is saved in {path}.{recognised} Press r to run it.{secrets.advice()}")
