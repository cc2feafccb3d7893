"""Helpers that make untrusted text safe to store and show, and that format numbers the same way everywhere."""

import hashlib
import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

# Each character is replaced by exactly one character, so that the offsets of highlights stay valid.
_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20) if code != 0x0A},
    **dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD),
    **dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),  # these reorder text
    **dict.fromkeys([0x09, 0x0D], 0x20),
    **dict.fromkeys([0x2028, 0x2029], 0x0A),
    0x7F: 0x2421,
}


_METRIC_TITLES = {"mrr": "MRR", "ndcg": "nDCG", "refusal_rate": "needless rejection"}


def visible(text: str) -> str:
    """Replace terminal control characters with visible ones. The length of the text does not change."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(visible(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def encodable(text: str) -> str:
    """Join split surrogate pairs and replace lone surrogates, which UTF-8 cannot encode."""
    if not text.isascii():
        try:
            text.encode()  # several times faster than searching for them
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def to_json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False))


def escaped_json(text: str) -> str:
    """Escape the characters that a reader could take for a line break, or a terminal for a control code."""
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", text)


def json_line(value: object) -> str:
    return escaped_json(to_json(value)) + "\n"


def digest(*parts: str) -> str:
    """Return a hash of the parts. These hashes are stored in databases, so the algorithm must never change."""
    joined = "".join(f"{len(part)}:{part}" for part in parts)
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def points(value: float, digits: int = 0) -> str:
    """Format a fraction in percentage points. A half is rounded away from zero, so 25 of 40 is 63."""
    rounded = Decimal(f"{value * 100:.9f}").quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP)
    return f"{rounded:zf}"


def percent(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{points(value, digits)}%"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    if value == 0:
        return "$0"
    sign = "-" if value < 0 else ""
    size = abs(value)
    if size < 0.0005:
        return f"{sign}<$0.001"
    return f"{sign}${size:,.{2 if size >= 0.1 else 3}f}"


def per_thousand(cost: float | None) -> str:
    """Format the cost of 1,000 requests, given the cost of one."""
    return dollars(None if cost is None else cost * 1000)


def listed(words: Sequence[str]) -> str:
    """Join words into a list, as in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def listed_briefly(words: Sequence[str], most: int = 3) -> str:
    """Join the first few words into a list, as in "a, b, c and 7 more"."""
    if len(words) <= most:
        return listed(words)
    return listed([*words[:most], f"{len(words) - most:,} more"])


def seconds(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f} s"


def clock(duration: float) -> str:
    minutes, rest = divmod(round(duration), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def duration(length: float) -> str:
    """Format a number of seconds as a rough duration, such as "3 min"."""
    if length < 90:
        return f"{length:.0f} s"
    return f"{length / 60:.0f} min" if length < 5400 else f"{length / 3600:.1f} h"


def bar(share: float, width: int) -> str:
    filled = min(width, int(share * width))
    return "▰" * filled + "▱" * (width - filled)


def metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric, metric.removesuffix("_rate").replace("_", " "))


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
