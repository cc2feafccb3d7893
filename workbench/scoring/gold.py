"""Deciding which retrieved documents contain the part of a gold passage that supports the answer."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rapidfuzz import fuzz

from workbench.records import Document, Sample, Span
from workbench.scoring.matching.finding import spans_of_part
from workbench.scoring.matching.normalise import fold
from workbench.scoring.provenance import can_stand_in_a_text
from workbench.scoring.words import content_words, is_long

_TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d]{3}[.!?])\s+|(?<=[\d)%][.!?])\s+(?=[A-Z])|(?<=[。！？])|\n\s*\n|\n(?=\s*[-*|#])"
)
_REFERENCE = re.compile(r"[!-~]*")
_TITLE = re.compile(
    r"[A-Z][A-Za-z&'-]*(?: [A-Za-z&'-]+){1,2}|(?:[A-Z][A-Za-z'-]* (?:(?:and|of|for|the|&) )?){1,6}[A-Z][a-z]+"
)
_HEADING = 120  # letters that a chunk may have before its text
_SHORTEST_TAIL = 12  # letters
_SHINGLE = 4  # words
_LEAST_OVERLAP = 0.3
_NEARLY_ALL = 0.8
_EDGE = 2  # shingles, since a chunk may be cut inside a word
_LONG_OVERLAP = 40  # shingles, more than a template would share
_SHORTEST_CHUNK = 8  # words; a shorter chunk can appear in a long passage by chance
_CONTEXT = 60  # letters on each side of the answer that count, in a very long sentence
_SAME_SENTENCE = 88  # on rapidfuzz's scale of 0 to 100
_MOST_OF_A_SENTENCE = 0.7
_LEAST_SHARE_OF_A_REFERENCE = 0.3


class GoldMatch(NamedTuple):
    gold: tuple[str, ...]
    """The ids, or the texts, that should have been retrieved."""
    found: list[set[int]]
    """The indexes of the gold passages that each retrieved document matches, in rank order."""
    is_by_text: bool = False

    @property
    def missed(self) -> list[str]:
        return [gold for index, gold in enumerate(self.gold) if not any(index in found for found in self.found)]


class _Evidence(NamedTuple):
    """A sentence that supports the answer, as letters and digits only."""

    letters: str
    answer: Span
    key_words: frozenset[str]
    """The sentence's words that are also in the question or the answer.

    They distinguish it from other sentences with the same template.
    """


def has_text(document: Document) -> bool:
    """Return whether the document has a text, and not only an id, a file name or an address."""
    text = document.text.strip()
    is_name = _REFERENCE.fullmatch(text) and re.search(r"\w[-./#_:]\w|[^\W\d]\d", text)
    return bool(text) and not is_name and not _TITLE.fullmatch(text)


@lru_cache(maxsize=2048)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text.lower() if text.isascii() else fold(text)))


def _letters(text: str) -> str:
    return "".join(_words(text))


@lru_cache(maxsize=2048)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(content_words(fold(text)))


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


@lru_cache(maxsize=2048)
def _shingles(text: str, length: int) -> list[tuple[str, ...]]:
    words = _words(text)
    return [words[start : start + length] for start in range(len(words) - length + 1)]


def overlaps(passage: str, chunk: str) -> bool:
    """Return whether one text contains the other or overlaps its edge, as happens with a different chunk size."""
    length = min(_SHINGLE, len(_words(passage)), len(_words(chunk)))
    if not length or len(_words(chunk)) < min(_SHORTEST_CHUNK, len(_words(passage)) / 2):
        return False
    shorter, longer = sorted((_shingles(passage, length), _shingles(chunk, length)), key=len)
    shared = set(shorter).intersection(longer)
    share = sum(shingle in shared for shingle in shorter) / len(shorter)
    if share >= _NEARLY_ALL:
        return True
    # Passages that only share a template differ at both ends. Overlapping chunks share one's end and the other's start.
    meet = any(
        not shared.isdisjoint(a[-_EDGE:]) and not shared.isdisjoint(b[:_EDGE])
        for a, b in ((shorter, longer), (longer, shorter))
    )
    differ_within = shorter[0] in shared and shorter[-1] in shared
    return share >= _LEAST_OVERLAP and ((meet and not differ_within) or len(shared) >= _LONG_OVERLAP)


def _evidence(sentence: str, answer: Span, question: str) -> _Evidence:
    start = len(_letters(sentence[: answer[0]]))
    end = start + len(_letters(sentence[answer[0] : answer[1]]))
    cut = max(0, start - _CONTEXT)
    letters = _letters(sentence)[cut : end + _CONTEXT]
    wanted = stems_of(question) | stems_of(sentence[answer[0] : answer[1]])
    key_words = frozenset(word for word in stems_of(sentence) & wanted if word in letters)
    return _Evidence(letters, (start - cut, end - cut), key_words)


def _stating(sentences: Sequence[str], part: tuple[str, ...], question: str) -> list[_Evidence]:
    """Return the sentences that state a short answer and share the most words with the question, or nearly so."""
    spans = {sentence: spans[0] for sentence in sentences if (spans := spans_of_part(sentence, part))}
    bearing = {sentence: len(stems_of(sentence) & stems_of(question)) for sentence in spans}
    best = max(bearing.values(), default=0)
    return [_evidence(sentence, span, question) for sentence, span in spans.items() if 2 * bearing[sentence] >= best]


def _covering(sentences: Sequence[str], reference: str, question: str) -> list[_Evidence]:
    """Return the sentences that each give a good share of what a long reference adds to the question."""
    wanted = stems_of(reference) - stems_of(question)
    remaining = set(wanted)
    chosen = []
    while sentences and remaining:
        best = max(sentences, key=lambda sentence: len(stems_of(sentence) & remaining))
        shared = stems_of(best) & remaining
        if len(shared) < _LEAST_SHARE_OF_A_REFERENCE * len(wanted):
            break
        letters = _letters(best)
        places = [(at, at + len(word)) for word in shared if (at := letters.find(word)) >= 0] or [(0, len(letters))]
        chosen.append(_Evidence(letters, (min(places)[0], max(places)[1]), frozenset(shared)))
        remaining -= shared
    return chosen


def _addressing(sentences: Sequence[str], question: str) -> list[list[_Evidence]]:
    """Return the single sentence that best matches the question, if any.

    This is for a yes, a no or an option letter.
    """
    asked = stems_of(question)
    shares = [len(stems_of(sentence) & asked) for sentence in sentences]
    if not shares or 2 * max(shares) < len(asked) or shares.count(max(shares)) > 1 or not max(shares):
        return []
    sentence = sentences[shares.index(max(shares))]
    return [[_Evidence(_letters(sentence), (0, len(_letters(sentence))), stems_of(sentence) & asked)]]


def _support_in(passage: str, sample: Sample) -> list[list[_Evidence]]:
    """Return what must be retrieved of a gold passage: one sentence from each list. It is empty if that is unknown."""
    sentences = sentences_of(passage)
    needs = []
    if sample.answer and not can_stand_in_a_text(sample.answer):
        return _addressing(sentences, sample.question)
    for part in sample.answer:
        if not all(map(is_long, part)) and (stating := _stating(sentences, part, sample.question)):
            needs.append(stating)
        elif len(_words(part[0])) >= _SHINGLE:
            needs += [[evidence] for evidence in _covering(sentences, part[0], sample.question)]
    return needs


def _pieces_in(sentence: str, chunk: str) -> list[range]:
    """Return the positions of a sentence that a chunk has because it was cut inside that sentence."""
    if chunk and chunk in sentence:
        return [range(sentence.index(chunk), sentence.index(chunk) + len(chunk))]
    cuts = range(1, len(sentence))
    head = next((cut for cut in reversed(cuts) if chunk.endswith(sentence[:cut])), 0)

    def opens_with(rest: str) -> bool:
        return chunk.startswith(rest) or (len(rest) >= _SHORTEST_TAIL and rest in chunk[: len(rest) + _HEADING])

    tail = next((cut for cut in cuts if opens_with(sentence[cut:])), len(sentence))
    return [range(head), range(tail, len(sentence))]


def _repeats_with_answer(evidence: _Evidence, chunk: str) -> bool:
    """Return whether the chunk has nearly the same sentence, with the answer in that sentence and not elsewhere."""
    answer = evidence.letters[slice(*evidence.answer)][:_CONTEXT]
    if answer not in chunk:
        return False
    same = fuzz.partial_ratio_alignment(evidence.letters, chunk, score_cutoff=_SAME_SENTENCE)
    if same is None:
        return False
    return answer in chunk[max(0, same.dest_start - len(answer)) : same.dest_end + len(answer)]


def _holders(evidence: _Evidence, texts: Sequence[str]) -> set[int]:
    """Return the indexes of the texts that contain the sentence, either individually or together."""
    sentence = evidence.letters
    chunks = [_letters(text) for text in texts]
    whole = {
        index
        for index, chunk in enumerate(chunks)
        if len(chunk) >= _NEARLY_ALL * len(sentence)
        and evidence.key_words <= stems_of(texts[index])
        and _repeats_with_answer(evidence, chunk)
    }
    if whole:
        return whole
    answer = set(range(*evidence.answer))
    pieces = [set[int]().union(*_pieces_in(sentence, chunk)) for chunk in chunks]
    covered = set[int]().union(*pieces)
    covered_text = "".join(sentence[position] for position in sorted(covered))
    has_key_words = len(evidence.key_words) > 2 and all(word in covered_text for word in evidence.key_words)
    has_most = len(covered) >= _MOST_OF_A_SENTENCE * len(sentence)
    if answer <= covered and (has_most or (has_key_words and 0 in covered)):
        return {index for index, piece in enumerate(pieces) if len(piece) > _SHINGLE or (piece and answer <= piece)}
    return set()


def _finders(passage: str, sample: Sample, texts: Sequence[str]) -> set[int]:
    needs = _support_in(passage, sample)
    if not needs:
        return {index for index, text in enumerate(texts) if overlaps(passage, text)}
    holders = [set[int]().union(*(_holders(evidence, texts) for evidence in need)) for need in needs]
    return set[int]().union(*holders) if all(holders) else set()


def has_changed_answer(sample: Sample, retrieved: Sequence[Document]) -> bool:
    """Return whether a retrieved document has a gold sentence word for word, except for the answer in it."""
    chunks = [_letters(document.text) for document in retrieved]
    for passage in sample.gold_passages:
        for letters, (start, end), _ in chain.from_iterable(_support_in(passage, sample)):
            pattern = f"{re.escape(letters[:start])}.{{1,{end - start + _CONTEXT // 2}}}{re.escape(letters[end:])}"
            if start >= _SHORTEST_TAIL and any(re.search(pattern, chunk) for chunk in chunks if letters not in chunk):
                return True
    return False


def _match_by_text(sample: Sample, retrieved: Sequence[Document]) -> GoldMatch:
    passages = tuple(dict.fromkeys(sample.gold_passages))
    texts = [document.text for document in retrieved]
    finders = [_finders(passage, sample, texts) for passage in passages]
    found = [{gold for gold, indexes in enumerate(finders) if index in indexes} for index in range(len(texts))]
    return GoldMatch(passages, found, is_by_text=True)


def match_gold(sample: Sample, retrieved: Sequence[Document]) -> GoldMatch | None:
    """Match the retrieved documents with the gold ones. Return None if nothing shows whether they match."""
    ids = tuple(dict.fromkeys(sample.relevant_ids))
    names = [{document.id, document.text, *document.aliases} for document in retrieved]
    by_id = GoldMatch(ids, [{index for index, gold in enumerate(ids) if gold in own} for own in names])
    if sample.gold_passages and (not retrieved or any(map(has_text, retrieved))):
        by_text = _match_by_text(sample, retrieved)
        # An id may name a whole file, or a chunk that has since changed. So the text is better evidence, if it contains
        # the answer.
        has_support = all(_support_in(passage, sample) for passage in by_text.gold)
        return by_id if any(by_id.found) and not has_support else by_text
    has_ids = not retrieved or any(document.id is not None or not has_text(document) for document in retrieved)
    return by_id if any(by_id.found) or (ids and has_ids) else None
