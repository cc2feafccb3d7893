"""Splitting a response into clauses: those that note missing information, and the statements around them."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from workbench.scoring.matching.cues import Cue, sentences

_CLAUSE_BREAK = re.compile(
    r", (?=but|mais |pero |aber |however|although|though|while|yet|so |as no|and (?:the|it|there|i|they|no|he|she)\b)"
    r"|; | (?=but )| (?=\([^()]{0,80}\b(?:not|no|cannot)\b)|[,，](?=但|然而|不过|而)"
    r"| (?=(?:and|but) (?:the (?:\w+ )?(?:text|document|passage|context|article)|it does|there is no))"
)
_TERM = re.compile(r"[a-z0-9\u0400-\u04ff]+|(?=([\u3040-\u9fff\uac00-\ud7af]{2}))")
_STOP_WORD_LIST = """a an the of in on at to for by with from as and or is are was were be been do does did has have had
what which who whom when where why how much many will would it its this that s name there take place
什么 多少 是谁 哪个 是什 是多 时候 么时 哪些 哪里"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_SMALL_TALK = re.compile(
    r"sorry|apolog|\bas an ai|language model|knowledge (?:cut|is|was)|training data|recommend|suggest (?:you|check)"
    r"|\byou (?:can|could|may|might|should|have any|need)\b|\bif you\b|\byour question|please|let me|\bi can answer"
    r"|\bi (?:would|will) need|best to|(?:is|are|be) (?:needed|required)|\bthank|(?:good|great) question"
    r"|the question (?:asks|is)|check(?:ing)? (?:the|with|official)|抱歉|建议|请|语言模型|人工智能|您|你"
)
_DESCRIBES_DOCUMENTS = re.compile(
    r"\b(?:only|mainly|primarily|instead|merely|solely)\b|\b(?:discuss\w*|focus\w*|talks?|pertains?|covers?"
    r"|describes?|relates?|(?:is|are) about)\b|只|仅|主要"
)
_REPORTS = re.compile(
    r"(?<!\bas )\b(?:mention\w*|states?|stated|lists?|provides?|contains?|includes?|says?)\b|提到|提及"
)
_VENTURES = re.compile(
    r"\b(?:infer\w*|impl(?:y|ies|ied)|likely|probably|presumably|assum\w+|guess|expect(?:ed)?|estimate\w*"
    r"|suggest(?:s|ing)|(?:general|own|common|public|(?:on|from|to|of) my) knowledge"
    r"|answer (?:is|would be)|answer(?=:)|it appears|conclude\w*"
    r"|(?:may|might|could|must) (?:well )?(?:be|have been)|perhaps|maybe|possibly|seems?|typically|usually|generally"
    r"|i (?:believe|think|recall)|i can (?:tell|provide|say|confirm))\b|据我所知|推测|推断|答案[是为]|应该是|可能是"
)


def _terms(text: str) -> set[str]:
    found = (match[0] or match[1] for match in _TERM.finditer(text))
    return {term[:5] for term in found if term not in _STOP_WORDS}


@dataclass(frozen=True)
class Clause:
    text: str
    start: int
    notes_a_lack: bool
    terms: set[str]
    """The question's terms that the clause repeats."""
    coverage: float
    """The share of the question's terms that the clause repeats."""

    @property
    def ventures(self) -> bool:
        """Whether it offers a guess or a conclusion."""
        return _VENTURES.search(self.text) is not None

    @property
    def reports(self) -> bool:
        """Whether the clause reports what the documents say, instead of stating a fact itself."""
        return _REPORTS.search(self.text) is not None

    @cached_property
    def is_statement(self) -> bool:
        """Whether it could be an answer, unlike a question, a courtesy or a description of the documents."""
        if self.notes_a_lack or self.text.rstrip().endswith(("?", ":")) or not _terms(self.text):
            return False
        is_small_talk = _SMALL_TALK.search(self.text) and not self.ventures
        return not (is_small_talk or _DESCRIBES_DOCUMENTS.search(self.text))


def _any_within(offsets: list[int], start: int, end: int) -> bool:
    return bisect_left(offsets, start) < bisect_left(offsets, end)


def split_clauses(text: str, question: str, cues: list[Cue]) -> list[Clause]:
    """Return the clauses of folded `text`, apart from those that only flag an error."""
    asked = _terms(question)
    rejections = [cue.start for cue in cues if cue.phrase.kind == "rejection"]
    flags = [cue.start for cue in cues if cue.phrase.kind == "error"]
    clauses = []
    for first, last in sentences(text):
        starts = [first, *(gap.end() for gap in _CLAUSE_BREAK.finditer(text, first, last))]
        for start, end in zip(starts, [*starts[1:], last], strict=True):
            notes_a_lack = _any_within(rejections, start, end)
            if notes_a_lack or not _any_within(flags, start, end):
                terms = asked & _terms(text[start:end])
                clauses.append(Clause(text[start:end], start, notes_a_lack, terms, len(terms) / max(1, len(asked))))
    return clauses
