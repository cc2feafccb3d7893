"""A short name and a colour for each model, the same on every screen and in every report."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from workbench.store.database import Store
from workbench.store.runs import models_used

# These mid tones are readable on both dark and light backgrounds. Red, green and amber are reserved for verdicts.
COLOURS = ("#3d8fe0", "#c264c9", "#14a3a3", "#d9772b", "#8479e8", "#d6598f", "#8a9a2b", "#9c8266")
_LONGEST = 22
_KEPT_START = 13
_SHORTEST_START = 3
_WORDS = re.compile(r"[^\W_]+(?:\.\d+)*")
_SUFFIXES = r"instruct|instant|versatile|preview|chat|it|gguf|\d{8}|\d{4}-\d\d-\d\d"
_NOISE_WORDS = re.compile(rf"(?i)(?:[-_](?:{_SUFFIXES})|:latest|\.gguf)(?=[-_:]|$)")


def _cut(name: str) -> str:
    return name if len(name) <= _LONGEST else f"{name[:_KEPT_START]}…{name[-8:]}"


def _plain_name(model: str) -> str:
    """Return the model's name without its provider, its folder or module, and words such as "instruct"."""
    provider, _, model_id = model.partition(":")
    if provider == "python":
        return model_id.rpartition(":")[2]
    base = _base_name(model_id or model)
    return _NOISE_WORDS.sub("", base) or base


def _base_name(model_id: str) -> str:
    return re.split(r"[/\\]", model_id.rstrip("/"))[-1] or model_id


def _differing_words(model: str, models: Sequence[str]) -> str:
    """Return a long name's first word, and the words that tell it from the names that start alike.

    An example is "answer…top5…v1".
    """
    start = _plain_name(model)[:_KEPT_START]
    alike = [set(_WORDS.findall(other)) for other in models if _plain_name(other).startswith(start)]
    shared = set.intersection(*alike) - set(_WORDS.findall(start)[:1])
    with_gaps = _WORDS.sub(lambda word: "…" if word[0] in shared else word[0], model)
    return re.sub(r"[\W_]*…[\W_]*", "…", with_gaps).lstrip("…")


def _candidates(model: str, models: Sequence[str], abridged: bool) -> list[str]:
    """Return the possible names for a model, from the most to the least preferred."""
    plain = _plain_name(model)
    short = [_cut(plain), _differing_words(model, models)] if len(plain) > _LONGEST else [plain]
    provider, _, model_id = model.partition(":")
    if provider == "python":
        return [*short, model_id, model] if abridged and len(model_id) > _LONGEST else [model_id, model]
    if not model_id:
        provider = ""
        model_id = model
    base = _base_name(model_id)
    prefix = f"{provider}:" if provider else ""
    if not abridged:
        return [base, prefix + base, model]
    return [*short, plain, base, prefix + plain, prefix + base, model]


def _short_names(models: list[str], abridged: bool) -> dict[str, str]:
    """Return a unique short name for each model. If names clash, each of those models takes its next longer name."""
    candidates = {model: _candidates(model, models, abridged) for model in models}
    while True:
        uses = Counter(own[0] for own in candidates.values())
        clashing = [own for own in candidates.values() if uses[own[0]] > 1 and len(own) > 1]
        if not clashing:
            return {model: own[0] for model, own in candidates.items()}
        for own in clashing:
            del own[0]


class ModelNames:
    def __init__(self, models: Iterable[str] = (), abridged: bool = True) -> None:
        """Assign colours to the models in the order given."""
        self.models = list(dict.fromkeys(models))
        self._short = _short_names(self.models, abridged)
        self._abridged: dict[tuple[str, int], str | None] = {}
        longest_first = sorted(self.models, key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![\w/-]|[.:]\w)"
        )

    @classmethod
    def of(cls, store: Store, more: Iterable[str] = ()) -> "ModelNames":
        """Return names for the database's models, in the order of their first run, and then for those in `more`."""
        return cls([*models_used(store), *more])

    def for_print(self) -> "ModelNames":
        """Return whole names, since the reader of a printed table cannot look up a shortened one."""
        return ModelNames(self.models, abridged=False)

    def short(self, model: str) -> str:
        return self._short.get(model, model)

    def colour(self, model: str) -> str | None:
        with suppress(ValueError):
            return COLOURS[self.models.index(model) % len(COLOURS)]
        return None

    def split(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Split the text at model names. Yield (short name, full name) for a model, and (text, None) for the rest."""
        position = 0
        for hit in self._pattern.finditer(text):
            yield text[position : hit.start()], None
            yield self.short(hit[0]), hit[0]
            position = hit.end()
        yield text[position:], None

    def shorten(self, text: str) -> str:
        return "".join(piece for piece, _ in self.split(text))

    def heading(self, caption: str, width: int) -> str:
        """Fit a caption into a narrow heading, and keep what tells it from its neighbours.

        The words that a model's name shares with the start of another's are left out, and so is the word "prompt".
        """
        if len(whole := self.shorten(caption)) <= width:
            return whole
        parts = [self._own_words(part).removeprefix("prompt ") for part in caption.split(" · ")]
        while len(parts) > 1 and len("·".join(parts)) > width:
            longest = max(parts, key=len)
            if len(longest) <= 1:
                break
            parts[parts.index(longest)] = longest[:-1]
        heading = "·".join(parts)
        return heading if len(heading) <= width else heading[: max(0, width - 1)].rstrip("…") + "…"

    def abridge(self, model: str, width: int) -> str | None:
        """Fit a model's name in `width`. Return None if what is left could be taken for another model."""
        if (model, width) not in self._abridged:
            name = self._fitted(model, width)
            pattern = re.compile(".*".join(["", *map(re.escape, name.split("…"))]))
            others = (short for other, short in self._short.items() if other != model)
            is_ambiguous = name != self.shorten(model) and any(map(pattern.fullmatch, others))
            self._abridged[model, width] = None if is_ambiguous else name
        return self._abridged[model, width]

    def _fitted(self, model: str, width: int) -> str:
        """Cut a model's name to `width`. Keep the words that are its own, and its start if there is room."""
        name = self.short(model)
        own_words = self._own_words(model)
        room_for_start = width - len(own_words) - 1
        if len(name) > width and room_for_start >= _SHORTEST_START and "…" not in own_words:
            start = name[:room_for_start].partition("…")[0]
            return f"{start}…{own_words}"
        return self.heading(model, width)

    def _own_words(self, model: str) -> str:
        """Return the model's short name, without the first words that another model's name also starts with."""
        name = self.short(model)
        others = [other for other in self._short.values() if other != name] if model in self._short else []
        starts = [gap.end() for gap in re.finditer(r"[-_:/…](?=.)", name)]
        shared = (start for start in starts if any(other.startswith(name[:start]) for other in others))
        return name[max(shared, default=0) :]

    def first_colour(self, text: str) -> str | None:
        return next((self.colour(model) for _, model in self.split(text) if model), None)

    def legend(self, models: Iterable[str]) -> str:
        """Return the full name of each model, after its short name if that leaves out more than "python:"."""
        return "; ".join(
            model if self.short(model) in (model, model.removeprefix("python:")) else f"{self.short(model)} is {model}"
            for model in models
        )


def without_default_prompt(caption: str) -> str:
    """Remove "prompt default" from a caption, unless it is the whole caption, as for one side of a comparison."""
    return " · ".join(part for part in caption.split(" · ") if part != "prompt default") or caption
