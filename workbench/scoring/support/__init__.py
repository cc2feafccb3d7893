"""An offline check that highlights the words of a response that its documents may not support.

It compares shared words, so it rewards copying and misses contradictions. It never gives a verdict or a rate.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from workbench.records import Document, Match, Span, Verdict
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.scoring.support.features import sentence_features
from workbench.scoring.support.sources import Passage, Sources, is_json, sentence_spans
from workbench.scoring.support.unsourced import unsourced_terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_DOUBTFUL = 0.4
_LONGEST_READ = 8000
_LONG_ANSWER = 200  # characters
_TURN = re.compile(r"(?i)(?:\b(?:but|though|although|however)\b,? |; |但是?|不过)(?=\w)")


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    features: dict[str, float]
    unsourced: tuple[Match, ...]
    """The names and numbers that are in neither the documents nor the question, and citations of missing documents."""
    source: Passage | None
    """The passage that it most resembles."""

    @property
    def doubt(self) -> float:
        """The doubt that the sentence is supported, from a logistic regression that `training/support.py` fits."""
        weights = _weights()
        logit = weights["intercept"] + sum(weights[name] * value for name, value in self.features.items())
        return 1 / (1 + math.exp(-max(-30.0, logit)))

    @property
    def is_doubtful(self) -> bool:
        return self.doubt >= _DOUBTFUL


@dataclass(frozen=True, slots=True)
class Support:
    sentences: tuple[Sentence, ...]

    @property
    def doubt(self) -> float:
        """A score from 0 to 1 for sorting responses. It is not a probability."""
        return 1 - math.prod(1 - sentence.doubt for sentence in self.sentences)

    @property
    def unsourced(self) -> tuple[Match, ...]:
        return tuple(match for sentence in self.sentences for match in sentence.unsourced)


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def _claims(text: str, verdict: Verdict) -> Iterator[Span]:
    """Yield the sentences, without the parts that only say that the documents lack the answer or are wrong."""
    remarks = [match for match in verdict.matches if match.kind in ("rejection", "error")]
    for start, end in sentence_spans(text):
        remark_ends = [remark.end for remark in remarks if start <= remark.start < end]
        if not remark_ends:
            yield start, end
        elif turn := _TURN.search(text, max(remark_ends), end):
            yield turn.end(), end


def _answers_too(claims: Sequence[Span], verdict: Verdict) -> bool:
    """Return whether a response that rejects may also give an answer, before its rejection or in spite of it."""
    rejects_at = min((match.start for match in verdict.matches if match.kind == "rejection"), default=0)
    before = sum(end - start for start, end in claims if start < rejects_at)
    return before >= _LONG_ANSWER or (verdict.is_stance_in_doubt and bool(claims))


def check_support(question: str, documents: Sequence[Document], raw: str, verdict: Verdict) -> Support | None:
    """Check how well the documents support each sentence of the response.

    Return None for a rejection, if there are no documents, or if the documents are JSON.
    """
    texts = [document.text for document in documents]
    if not any(map(str.strip, texts)) or any(map(is_json, texts)):
        return None
    text = blank_reasoning(raw)
    first = len(text) - len(text.lstrip())
    text = text[: first + _LONGEST_READ]
    spans = list(_claims(text, verdict))
    if verdict.fuzzy.rejected and not _answers_too(spans, verdict):
        return None
    sources = Sources(question, documents)
    sentences = []
    for start, end in spans:
        terms = tuple(unsourced_terms(text, start, end, sources, is_whole_response=len(spans) == 1))
        sentence = text[start:end]
        features = sentence_features(sentence, sources, len(terms))
        sentences.append(Sentence(start, end, features, terms, sources.closest(sentence)))
    return Support(tuple(sentences))
