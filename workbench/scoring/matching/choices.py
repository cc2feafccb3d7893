"""Multiple choice: which options a question has, and which of them a response picks."""

import re

from workbench.records import Span

_EDGE = r"(?<![A-Za-z\d.'’-])"
_END = r"(?![A-Za-z\d'’+#-]|\.[A-Za-z\d])"
_OPTION = re.compile(
    r"(?<![A-Za-z\d])\(?([A-Ja-j])(?:[).:] +|[、．]\s*)(.+?)(?=[,;]? +\(?[A-Ja-j](?:[).:] |[、．])|\n|$)"
)
_LETTER = (
    r"[\s:：*_\"'(（\[{]{0,12}(?i:option |choice |la |text\{)?(?:选项)?([A-J]|[a-j](?=\)|\W*$))"
    rf"{_END}(?! [a-z]{{2,}}(?<!because)(?<!since)(?<!or)(?<!and)(?<!is)\b)"
)
_NOUNS = r"(?i:answer|(?:correct|best|right|my|final) (?:option|choice)|antwort|respuesta|r[ée]ponse)"
_STATED = re.compile(rf"(?:{_NOUNS}\**(?i: is| would be| ist| es| est| lautet| ?[:=])|答案[是为：:]|\\boxed){_LETTER}")
_PICKED = re.compile(rf"(?:(?<!n't )(?<!not )(?<!to )(?i:choose|pick|select|leaves|answer)\b|答案|选择?){_LETTER}")
_LISTED = re.compile(r"(?m)^[ *\-•]{0,8}(?:Option |Choice )?\(?[A-J][).:].*$")
_LEADING = re.compile(
    rf"[\s*_\"'(\[]*(?:Option )?([A-J]|[a-j](?=\W*$|[),:]|\. )){_END}(?! (?!is\b|because\b|or\b|and\b)[a-z])"
)
_ANYWHERE = re.compile(rf"{_EDGE}(?:[B-HJ]|(?<=[a-z,] )A|(?<=[(\u3400-\u9fff])[AI]|A(?=[).]| is\b)){_END}")
_ABOUT = r"(?:\)?[ .](?:(?!\b[A-J]\b)[^.:;\n]){0,40}?)?[):]? (?:is |would be |[-–] )?"
_RULED_OUT = re.compile(rf"{_ABOUT}(?:incorrect|wrong|not (?:correct|right))\b|项?是?(?:错误|不正确|不对)")
_RULED_IN = re.compile(r"(?:[).][^.:;\n]{0,40}(?::| [-–—])|\)? is) (?:the )?(?i:correct|right)\b|项?是?正确")
_MORE = re.compile(
    rf"[)*]*(?:, (?:and |or )?| (?:or|and|&) |[、和或/])\(?([A-J]){_END}(?! (?:is|am|and [A-J] are|are)\b)"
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


def _spelled_out(text: str, start: int, options: dict[str, str]) -> dict[str, Span]:
    """The options whose words stand in the text from `start` on, in the order in which they come."""
    found = (
        (letter, re.compile(rf"(?i)(?<![A-Za-z\d]){re.escape(words)}(?![A-Za-z\d])").search(text, start))
        for letter, words in options.items()
    )
    return dict(sorted(((letter, hit.span()) for letter, hit in found if hit), key=lambda pair: pair[1]))


def _named(text: str, start: int, options: dict[str, str]) -> list[Span]:
    """The letters that are not ruled out, and are no part of an option's words, as in "Vitamin C"."""
    words = [span for span in _spelled_out(text, start, options).values() if span[1] - span[0] > 1]
    letters = (hit.span() for hit in _ANYWHERE.finditer(text, start, start + 20000))
    return [span for span in letters if not _is_out(text, span) and not any(a <= span[0] < b for a, b in words)]


def chosen_in(text: str, options: dict[str, str]) -> tuple[dict[str, Span], bool]:
    """The letters that it picks, and whether it says so plainly. After a walk through the options, its end decides."""
    listed = list(_LISTED.finditer(text))
    start = listed[-1].end() if len(listed) > 1 and text[listed[-1].end() :].strip() else 0
    leading = _LEADING.match(text) if len(listed) < 2 or not start else None
    ways = (
        [hit.span(1) for hit in _STATED.finditer(text)],
        [span for span in _named(text, 0, options) if _RULED_IN.match(text, span[1])],
        [leading.span(1)] if leading else [],
        [hit.span(1) for hit in _PICKED.finditer(text)],
    )
    stated = next((kept[-1:] for spans in ways if (kept := [one for one in spans if not _is_out(text, one)])), [])
    while stated and len(stated) < 10 and (more := _MORE.match(text, stated[-1][1])):
        stated.append(more.span(1))
    if named := stated or _named(text, start, options):
        return {text[first:last].upper(): (first, last) for first, last in named}, bool(stated)
    spelled = _spelled_out(text, start, options)
    first = next(iter(spelled), "")
    opens = (
        first
        and not text[start : spelled[first][0]].strip(" *\n")
        and not text.startswith((",", " or", " and"), spelled[first][1])
    )
    return {first: spelled[first]} if opens else spelled, False
