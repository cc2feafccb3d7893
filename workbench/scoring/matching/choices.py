"""Multiple choice: which options a question has, and which of them a response picks."""

import re

from workbench.records import Span

_EDGE = r"(?<![A-Za-z\d.'’-])"
_END = r"(?![A-Za-z\d'’+#-]|\.[A-Za-z\d])"
_OPTION = re.compile(
    r"(?<![A-Za-z\d])\(?([A-Ja-j])(?:[).:] +|[、．]\s*)(.+?)(?=[,;]? +\(?[A-Ja-j](?:[).:] |[、．])|\n|$)"
)
_SAYS = r"(?i:answer|choice|choose|pick|select|correct option|antwort|respuesta|r[ée]ponse)\b"
_SAYS += r"(?i: is| would be| ist| es| est| lautet)?"
_STATED = re.compile(
    rf"(?:{_SAYS}|答案[是为]?|选择?|\\boxed)[\s:：*_\"'(（\[{{]*(?i:option |la |text\{{)?(?:选项)?"
    rf"([A-J]|[a-j](?=\)|\W*$)){_END}"
    r"(?! [a-z]{2,}(?<!because)(?<!since)(?<!or)(?<!and)(?<!is)\b)"
)
_LEADING = re.compile(
    rf"[\s*_\"'(\[]*(?:Option )?([A-J]|[a-j](?=\W*$|[),:]|\. )){_END}(?! (?!is\b|because\b|or\b|and\b)[a-z])"
)
_ANYWHERE = re.compile(rf"{_EDGE}(?:[B-HJ]|(?<=[a-z,] )A|(?<=[(\u3400-\u9fff])[AI]|A(?=[).]| is\b)){_END}")
_ABOUT = r"(?:\)?[ .][^.:;\n]{0,40}?)?[):]? (?:is |would be |[-–] )?"
_RULED_OUT = re.compile(rf"{_ABOUT}(?:incorrect|wrong|not (?:correct|right))\b|项?是?(?:错误|不正确|不对)")
_RULED_IN = re.compile(r"(?:\)[^.:;\n]{0,40}:|\)? is) (?:the )?(?:correct|right)\b|项?是?正确")
_MORE = re.compile(
    rf"[)*]*(?:, (?:and |or )?| (?:or|and|&) |[、和或/])\(?([A-J]){_END}(?! (?:is|and [A-J] are|are) (?:in|wrong|not))"
)


def options_of(question: str) -> dict[str, str]:
    """By capital letter. Empty unless they run from A in order."""
    found = {letter.upper(): words.strip(" .?") for letter, words in _OPTION.findall(question)}
    return found if len(found) > 1 and "".join(found) == "ABCDEFGHIJ"[: len(found)] else {}


def _is_out(text: str, span: Span) -> bool:
    return bool(
        _RULED_OUT.match(text, span[1])
        or re.search(r"(?:\bnot|n't) (?:option )?\(?$", text[max(0, span[0] - 16) : span[0]])
    )


def chosen_in(text: str, options: dict[str, str]) -> tuple[dict[str, Span], bool]:
    """The letters that it picks, and whether it says so plainly."""
    named = [hit for hit in _ANYWHERE.finditer(text, 0, 20000) if not _is_out(text, hit.span())]
    leading = _LEADING.match(text)
    stated = [hit.span(1) for hit in _STATED.finditer(text)][-1:] or [
        hit.span() for hit in named if _RULED_IN.match(text, hit.end())
    ]
    stated = stated or ([leading.span(1)] if leading and not _is_out(text, leading.span(1)) else [])
    while stated and len(stated) < 10 and (more := _MORE.match(text, stated[-1][1])):
        stated.append(more.span(1))
    if stated:
        return {text[start:end].upper(): (start, end) for start, end in stated}, True
    if named:
        return {hit[0]: hit.span() for hit in named}, False
    spelled = (
        (letter, re.search(rf"(?i)(?<![A-Za-z\d]){re.escape(words)}(?![A-Za-z\d])", text))
        for letter, words in options.items()
    )
    return {letter: hit.span() for letter, hit in spelled if hit}, False
