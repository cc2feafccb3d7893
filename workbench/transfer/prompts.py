"""Prompt files, and finding a prompt by name, version or path."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from workbench.config import data_folder, prompts_folder, read_toml
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Prompt, PromptTemplate
from workbench.store.database import Store
from workbench.store.runs import prompt_versions
from workbench.suites.prompts import BARE, BUILT_IN, check_prompt
from workbench.text import encodable

_TABLES = ("zh", "no_documents")
_RESERVED = (*BUILT_IN, "reference", "imported")


def _template(table: Any, place: str, also: tuple[str, ...] = ()) -> PromptTemplate:
    if not isinstance(table, dict):
        raise WorkbenchError(f'{place}: must be a table with "system" and "user".')
    if unknown := [key for key in table if key not in ("system", "user", "document", "examples", *also)]:
        raise WorkbenchError(
            f'{place}: "{unknown[0]}" is not part of a prompt. Use system, user, document or examples.'
        )
    for key, default in (("system", ""), ("user", None), ("document", "")):
        if not isinstance(table.get(key, default), str):
            raise WorkbenchError(f'{place}: "{key}" must be given, as text in quotes.')
    examples = table.get("examples", [])
    if not isinstance(examples, list) or not all(
        isinstance(one, dict)
        and one.keys() == {"user", "assistant"}
        and all(isinstance(text, str) and text for text in one.values())
        for one in examples
    ):
        raise WorkbenchError(f'{place}: each of [[examples]] needs "user" and "assistant", as text in quotes.')
    pairs = tuple((one["user"], one["assistant"]) for one in examples)
    return PromptTemplate(table.get("system", ""), table["user"], table.get("document", ""), pairs)


def read_prompt(path: Path, checked: bool = True) -> Prompt:
    table = read_toml(path)
    templates = {"": _template(table, str(path), (*_TABLES, "name", "description"))}
    templates |= {key: _template(table[key], f"{path}, [{key}]") for key in _TABLES if key in table}
    name = encodable(str(table.get("name") or path.stem))
    prompt = Prompt(f"{name}.toml" if name in _RESERVED else name, templates)
    return check_prompt(prompt, str(path)) if checked else prompt


def prompt_toml(prompt: Prompt) -> str:
    import tomlkit  # saves 40 ms on every command that only reads

    def table(template: PromptTemplate) -> dict[str, Any]:
        parts = {"system": template.system, "user": template.user} | (
            {"document": template.document} if template.document else {}
        )
        examples = [{"user": user, "assistant": assistant} for user, assistant in template.examples]
        # TOML drops a line break that opens a multi-line string, and may rewrite CR.
        texts = {k: tomlkit.string(v, multiline="\n" in v and v[0] != "\n" and "\r" not in v) for k, v in parts.items()}
        return {**texts, "examples": examples} if examples else texts

    return tomlkit.dumps(table(prompt.templates[""]) | {k: table(w) for k, w in prompt.templates.items() if k})


def name_for_edit(prompt: Prompt) -> str:
    """Its own name if it is one of the user's, else one that replaces no file."""
    taken = prompt_names()
    if prompt.name in taken and prompt.name not in _RESERVED:
        return prompt.name
    stem = "my-" + re.sub(r"[^\w-]+", "-", prompt.name)
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)


def write_prompt(prompt: Prompt) -> Path:
    if not re.fullmatch(r"\w[\w-]*", prompt.name) or prompt.name in _RESERVED:
        raise WorkbenchError(
            f'"{prompt.name}" cannot name your prompt. Use letters, digits and -, and no built-in name.'
        )
    path = prompts_folder() / f"{prompt.name}.toml"
    write_file(path, prompt_toml(check_prompt(prompt, prompt.name)).encode())
    return path


def _reference_file() -> Path:
    return data_folder() / "official" / "instruction.yaml"


def _reference() -> Prompt:
    import yaml

    path = _reference_file()
    if not path.is_file():
        raise WorkbenchError('The prompt "reference" comes with the RGB data. Run `rgb-workbench data fetch rgb`.')
    try:
        languages = yaml.safe_load(path.read_bytes())
        english, chinese = (
            PromptTemplate(
                languages[code]["system"], languages[code]["instruction"].format(DOCS="{documents}", QUERY="{question}")
            )
            for code in ("en", "zh")
        )
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise WorkbenchError(f"{path}: not the authors' file. Run `rgb-workbench data fetch rgb` again.") from error
    return Prompt("reference", {"": english, "zh": chinese, "no_documents": BARE})


def prompt_names() -> list[str]:
    own = [path.stem for path in sorted(prompts_folder().glob("[!.]*.toml")) if path.stem not in _RESERVED]
    return [*BUILT_IN, *(["reference"] if _reference_file().is_file() else []), *own]


def load_prompt(given: str, store: Store) -> Prompt:
    if given in BUILT_IN:
        return BUILT_IN[given]
    if given == "reference":
        return _reference()
    for path in (prompts_folder() / f"{given}.toml", Path(given).expanduser()):
        if path.is_file():
            return read_prompt(path)
    versions = prompt_versions(store)
    if given in versions:
        return versions[given]
    raise WorkbenchError(
        f"{given}: no such prompt or file. Use {', '.join(prompt_names())}, NAME@VERSION or a TOML file."
    )
