"""Reading and writing prompt files, and finding a prompt by its name, version or path."""

import re
from pathlib import Path
from typing import Any

from workbench.config import data_folder, prompts_folder, read_toml
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Prompt, PromptTemplate
from workbench.store.database import Store
from workbench.store.prompts import prompt_versions
from workbench.suites.prompts import BARE, BUILT_IN, check_prompt
from workbench.text import encodable

_TEMPLATE_KEYS = ("system", "user", "document", "examples")
# The top level of a file is the default template, whose key is "". These tables hold the other templates.
_TEMPLATE_TABLES = ("zh", "no_documents")
_TOP_LEVEL_KEYS = (*_TEMPLATE_KEYS, *_TEMPLATE_TABLES, "name", "note", "description")
_RESERVED_NAMES = (*BUILT_IN, "reference", "imported")


def _is_example(value: Any) -> bool:
    if not isinstance(value, dict) or value.keys() != {"user", "assistant"}:
        return False
    return all(isinstance(text, str) and text for text in value.values())


def _read_examples(examples: Any, place: str) -> tuple[tuple[str, str], ...]:
    if not isinstance(examples, list) or not all(map(_is_example, examples)):
        raise WorkbenchError(f'{place}: each of [[examples]] needs "user" and "assistant", as text in quotes.')
    return tuple((example["user"], example["assistant"]) for example in examples)


def _read_text(table: dict[str, Any], key: str, place: str, default: str | None = None) -> str:
    text = table.get(key, default)
    if not isinstance(text, str):
        raise WorkbenchError(f'{place}: "{key}" is required, and must be text in quotes.')
    return text


def _read_template(table: Any, place: str, allowed_keys: tuple[str, ...]) -> PromptTemplate:
    if not isinstance(table, dict):
        raise WorkbenchError(f'{place} must be a table with "system" and "user".')
    for key in table:
        if key not in allowed_keys:
            raise WorkbenchError(f'{place}: "{key}" is not part of a prompt. Use system, user, document or examples.')
    system = _read_text(table, "system", place, default="")
    user = _read_text(table, "user", place)
    document = _read_text(table, "document", place, default="")
    examples = _read_examples(table.get("examples", []), place)
    return PromptTemplate(system, user, document, examples)


def read_prompt(path: Path, checked: bool = True) -> Prompt:
    """Read a prompt's TOML file. With `checked`, the prompt must also pass `check_prompt`."""
    table = read_toml(path)
    templates = {"": _read_template(table, str(path), _TOP_LEVEL_KEYS)}
    for key in _TEMPLATE_TABLES:
        if key in table:
            templates[key] = _read_template(table[key], f"{path}, [{key}]", _TEMPLATE_KEYS)
    name = encodable(str(table.get("name") or path.stem))
    if name in _RESERVED_NAMES:
        name = f"{name}.toml"
    prompt = Prompt(name, templates, encodable(str(table.get("note") or table.get("description") or "")))
    return check_prompt(prompt, str(path)) if checked else prompt


def _can_be_multiline(text: str) -> bool:
    # TOML drops a line break that opens a multi-line string, and may rewrite CR.
    return "\n" in text and not text.startswith("\n") and "\r" not in text


def prompt_toml(prompt: Prompt) -> str:
    """Return the text of a prompt's TOML file."""
    import tomlkit  # imported late, which saves 40 ms on every command that only reads

    def as_table(template: PromptTemplate) -> dict[str, Any]:
        texts = {"system": template.system, "user": template.user}
        if template.document:
            texts["document"] = template.document
        table: dict[str, Any] = {
            key: tomlkit.string(text, multiline=_can_be_multiline(text)) for key, text in texts.items()
        }
        if template.examples:
            table["examples"] = [{"user": user, "assistant": assistant} for user, assistant in template.examples]
        return table

    note = {"note": prompt.note} if prompt.note else {}
    top_level = note | as_table(prompt.templates[""])
    tables = {key: as_table(template) for key, template in prompt.templates.items() if key}
    return tomlkit.dumps(top_level | tables)


def name_for_edit(prompt: Prompt) -> str:
    """Return the name to save an edited prompt under. A user's prompt keeps its name, and others get an unused one."""
    taken = prompt_names()
    if prompt.name in taken and prompt.name not in _RESERVED_NAMES:
        return prompt.name
    stem = "my-" + re.sub(r"[^\w-]+", "-", prompt.name)
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def write_prompt(prompt: Prompt) -> Path:
    """Check a prompt, save it among the user's prompts, and return its file."""
    if not re.fullmatch(r"\w[\w-]*", prompt.name) or prompt.name in _RESERVED_NAMES:
        raise WorkbenchError(
            f'"{prompt.name}" is not a valid prompt name. Use letters, digits and -, and avoid built-in names.'
        )
    path = prompts_folder() / f"{prompt.name}.toml"
    write_file(path, prompt_toml(check_prompt(prompt, prompt.name)).encode())
    return path


def _reference_file() -> Path:
    return data_folder() / "official" / "instruction.yaml"


def _reference_template(entry: Any) -> PromptTemplate:
    """Convert one language's entry in RGB's instruction.yaml, giving its placeholders our names."""
    user = entry["instruction"].format(DOCS="{documents}", QUERY="{question}")
    return PromptTemplate(entry["system"], user)


def _reference_prompt() -> Prompt:
    """Return the prompt of RGB's authors, which is downloaded with their data."""
    import yaml

    path = _reference_file()
    if not path.is_file():
        raise WorkbenchError('The prompt "reference" comes with the RGB data. Run `rgb-workbench data fetch rgb`.')
    try:
        languages = yaml.safe_load(path.read_bytes())
        english = _reference_template(languages["en"])
        chinese = _reference_template(languages["zh"])
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise WorkbenchError(
            f"{path} is not the RGB authors' file. Run `rgb-workbench data fetch rgb` again."
        ) from error
    return Prompt("reference", {"": english, "zh": chinese, "no_documents": BARE})


def prompt_names() -> list[str]:
    """Return the names of the built-in prompts, then of the user's."""
    names = list(BUILT_IN)
    if _reference_file().is_file():
        names.append("reference")
    for path in sorted(prompts_folder().glob("[!.]*.toml")):
        if path.stem not in _RESERVED_NAMES:
            names.append(path.stem)
    return names


def prompt_paths(given: str) -> tuple[Path, Path]:
    """Return the places where a prompt's file may be, in the order that they are tried."""
    return prompts_folder() / f"{given}.toml", Path(given).expanduser()


def load_prompt(given: str, store: Store) -> Prompt:
    """Find a prompt by its name, else by the path of its file, else as NAME@VERSION in the database."""
    if given in BUILT_IN:
        return BUILT_IN[given]
    if given == "reference":
        return _reference_prompt()
    for path in prompt_paths(given):
        if path.is_file():
            return read_prompt(path)
    versions = prompt_versions(store)
    if given in versions:
        return versions[given]
    raise WorkbenchError(
        f"{given}: no such prompt or file. Use {', '.join(prompt_names())}, NAME@VERSION or a TOML file."
    )
