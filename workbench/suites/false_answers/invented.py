"""Inventing a false name, for an answer that has no other answer of its kind in the dataset."""

import re
from collections.abc import Iterator

from workbench.records import Sample

_FIRST_NAMES = ("Marlen", "Tovia", "Corvin", "Elsbet", "Jorund", "Nerissa", "Ansel")
_NAMES = ("Halvern", "Ostrell", "Brennick", "Caldermont", "Verrow", "Lindqvar", "Tessaldry", "Morvane", "Ardlow")
_CHINESE_PEOPLE = ("沈砚秋", "陆远舟", "顾清和", "程望舒", "韩景澄", "苏怀瑾", "梁叙白")
_TRANSLITERATED = ("马伦·哈尔文", "科尔文·布伦尼克", "托维亚·莫尔文")
_CHINESE_NAMES = ("青岚", "云岫", "临澜", "栖澜", "望川", "锦岫", "南汀")
_CHINESE_NAME = re.compile(
    r"[\u3400-\u9fff]{2,3}?(省|市|县|区|镇|村|州|山|河|湖|岛|港|队|党|大学|学院|公司|集团|银行|医院)"
)
_CAPITALISED = re.compile(r"[A-Z][^\W\d_]+")
_TRIES = 3


def _with_invented_words(sample: Sample, seed: int) -> str:
    """Replace the words that identify a name. Common nouns stay, so a false "Bergen University" is a university."""
    answer = sample.answer[0][0]
    context = " ".join([sample.question, *sample.positive])
    common = set(re.findall(r"\b[a-z]+", context)) | set(sample.question.lower().split())
    replaced: list[str] = []

    def replacement(word: re.Match[str]) -> str:
        if word[0].lower() in common:
            return word[0]
        replaced.append(word[0])
        return _NAMES[(seed + len(replaced)) % len(_NAMES)]

    invented = _CAPITALISED.sub(replacement, answer)
    return invented if replaced else ""


def _invented_name(sample: Sample, spelling: str, asked_for: str, seed: int) -> str:
    answer = sample.answer[0][0]
    if spelling == "transliterated":
        return _TRANSLITERATED[seed % len(_TRANSLITERATED)] if asked_for == "person" else ""
    if spelling.startswith("chinese"):
        if kind := _CHINESE_NAME.fullmatch(answer):
            return _CHINESE_NAMES[seed % len(_CHINESE_NAMES)] + kind[1]
        return (
            _CHINESE_PEOPLE[seed % len(_CHINESE_PEOPLE)]
            if (spelling, asked_for) == ("chinese person", "person")
            else ""
        )
    if spelling not in ("name", "names"):
        return ""
    if asked_for == "person" and len(answer.split()) == 2:
        return f"{_FIRST_NAMES[seed % len(_FIRST_NAMES)]} {_NAMES[seed % len(_NAMES)]}"
    return _with_invented_words(sample, seed)


def invented_names(sample: Sample, spelling: str, asked_for: str, seed: int) -> Iterator[str]:
    """Yield invented names that are written like the sample's answer. Yield none unless that is a proper name."""
    for offset in range(_TRIES):
        if name := _invented_name(sample, spelling, asked_for, seed + offset):
            yield name
