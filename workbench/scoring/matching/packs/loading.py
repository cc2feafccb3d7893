"""Reading a language's pack from its TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.phrases import Pack, Phrase, Words, counted
from workbench.scoring.matching.wordings import Notation

_SCRIPTS = {
    "Latin": "",
    "Cyrillic": "[\u0400-\u04ff]",
    "Han": "[\u3400-\u9fff]",
    "Kana": "[\u3040-\u30ff]",
    "Hangul": "[\uac00-\ud7af]",
}
_SCRIPTS_WITH_WHOLE_WORDS = ("Latin", "Cyrillic")


def _phrase(entry: dict[str, Any], notation: Notation) -> Phrase:
    return Phrase(
        name=entry["name"],
        kind="error" if entry["kind"] == "error" else "rejection",
        tier=2,
        source=notation.pattern(entry["wordings"]),
        examples=(entry["counts"], entry["does_not_count"]),
        firm=entry["kind"] != "lack",
        needs_documents=entry.get("needs_documents", False),
    )


def _optional(table: dict[str, Any], key: str, notation: Notation, template: str = "{}") -> str:
    return template.replace("{}", f"(?:{notation.pattern(table[key])})") if key in table else ""


def _words(table: dict[str, Any], notation: Notation) -> Words:
    space = " " if notation.has_spaces else ""
    return Words(
        yes=tuple(table.get("yes", ())),
        no=tuple(table.get("no", ())),
        months=fold(table.get("months", "")),
        numerals=counted(fold(table.get("numerals", "")), 0) | counted(fold(table.get("tens", "")), 20, 10),
        negation=_optional(table, "negation", notation),
        not_before=_optional(table, "not_before", notation, "{}" + space),
        not_after=_optional(table, "not_after", notation, space + "{}"),
        either=_optional(table, "either", notation, ",? {} " if space else "{}"),
    )


def load_pack(path: Path, first_phrases: tuple[Phrase, ...] = ()) -> Pack:
    table = tomllib.loads(path.read_text("utf-8"))
    script = table.get("script", "Latin")
    notation = Notation(table["lists"], has_spaces=script in _SCRIPTS_WITH_WHOLE_WORDS)
    return Pack(
        phrases=(*first_phrases, *(_phrase(entry, notation) for entry in table["phrase"])),
        documents=notation.pattern(["<documents>"]),
        common_words=fold(table.get("common_words", "")),
        script=_SCRIPTS[script],
        denial=_optional(table, "denials", notation, "{}[^,;:]{0,40}$"),
        denial_after=_optional(table, "denials_after", notation, " ?{}"),
        condition=_optional(table, "conditions", notation),
        words=_words(table.get("words", {}), notation),
    )
