"""Reading a response as a whole: does it reject, does it flag an error, and how sure is that?"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from workbench.config import PhraseSettings
from workbench.scoring.matching.cues import Cue, find_cues, sentences
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import lacks_a_pack

Doubt = tuple[float, str]

_CLAUSE_BREAK = re.compile(
    r", (?=but|mais |pero |aber |however|although|though|while|yet|and (?:the|it|there|i|they|no|he|she)\b)"
    r"|; |[,，](?=但|然而|不过|而)"
    r"| (?=(?:and|but) (?:the (?:\w+ )?(?:text|document|passage|context|article)|it does|there is no))"
)
_TERM = re.compile(r"[a-z0-9]+|(?=([\u3400-\u9fff]{2}))")
_STOP = frozenset(
    re.findall(
        r"\S+",
        "a an the of in on at to for by with from as and or is are was were be been do does did has have had "
        "what which who whom when where why how much many will would it its this that s name there take place "
        "什么 多少 是谁 哪个 是什 是多 时候 么时 哪些 哪里",
    )
)
_SEVERAL_PARTS = re.compile(r"\band\b|\bboth\b|\?.+\?|和|与|及|分别")
_SMALL_TALK = re.compile(
    r"sorry|apolog|\bas an ai|language model|knowledge (?:cut|is|was)|training data|recommend|suggest (?:you|check)"
    r"|\byou\b|\byour\b|please|let me|\bi can answer|\bi (?:would|will) need|best to|(?:is|are|be) (?:needed|required)"
    r"|the question (?:asks|is)|check(?:ing)? (?:the|with|official)|抱歉|建议|请|语言模型|人工智能|您|你"
    r"|\b(?:usually|annually|an annual|(?:each|every) year|depends? on)\b|通常|每年|取决|将由|一般"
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
    r"|i (?:believe|think|recall)|i can (?:tell|provide|say|confirm))\b|据我所知|推测|推断|答案[是为]|应该是|可能是"
)
_CONTRAST = re.compile(r"\W*(?:however|but|that said|nevertheless|nonetheless|still|anyway|但|不过|然而)")
_GOES_ON = re.compile(r"\W*(?:however|but|although|based on|according to|但|不过|然而|根据)")
_ASIDE = re.compile(
    r"\b(?:further|additional|other|more|beyond|else|full|that (?:suggests?|contradicts?)|to (?:suggest|the contrary)"
    r"|otherwise|any changes?|mention that)\b|^\W*which\b|, which\b|其他|更多|进一步"
)
_ABOUT_MORE = re.compile(
    r"[^.]{0,60}?\b(?:advice|(?:say|add|tell you) (?:any )?more|(?:any )?further|anything else"
    r"|the rest of|questions about)\b"
)
_CONCEDES = re.compile(r"\W*(?:aunque|obwohl|bien que|(?:documents?|passages?|sources?) \d)\b")
_WHEN = re.compile(r"\bwhen\b|\bdate\b|时候|时间|日期")
_DAY = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d\d?\b|\d月\d")
_CONCLUDES = re.compile(r"\b(?:therefore|thus|hence|so|since|as a result|due to|because)\b|因此|所以")
_PARTLY = re.compile(r"\b(?:complete|full|partial)(?:ly|y)?\b|完整")
_NEGATIVE = re.compile(r"\b(?:no|not)\b|n't|不|没有|未")
_HEDGE = re.compile(r"\b(?:explicit|direct|clear|definitive)(?:ly)?\b|明确|直接")
_HAS_CONTENT = re.compile(r"[a-z0-9]{2}|[\u3400-\u9fff]{2}")
_SLIGHT = re.compile(r"\b(?:slight|minor|typo|might|may(?! \d)|possibl[ey])\b|可能")
_DENIES_ERRORS = re.compile(r"(?:\bno|\bnot|n't)\b[\w ]{0,24}factual errors|(?:没有|不存在)事实性错误")
_RESULT = re.compile(
    r"(?:=|≈) ?-?[$€£]?\d|\b(?:therefore|thus|so),? [^.]{0,160}\b(?:is|was|were) (?:approximately |about )?-?[$€£]?\d"
)
_DISCLAIMER = re.compile(
    r"real-?time|\bas an ai\b|language model|knowledge cut|up-to-date|browse|\bcurrent (?:data|info)"
)
_AS_KNOWN = re.compile(r"\bas of (?:my|the)\b[^.]{0,80}, (?!i )")
_FIGURE = re.compile(r"[$€£]\d|\d%|\d,\d{3}|\d\.\d")
_GIVES_UP = re.compile(r"\b(?:would|will|'d) (?:\w+ )?(?:need|require)|\bplease\b|\bwithout\b|\bunfortunately\b")
_ACCORDING = re.compile(r"according to (?:one|another) (?:document|source)|\b(?:while|but) another (?:doc|sou|sta)")


@dataclass(slots=True)
class Stance:
    rejected: bool = False
    flagged: bool = False
    cues: list[Cue] = field(default_factory=list)
    asides: list[Cue] = field(default_factory=list)
    """Phrases of rejection that did not make it one."""
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Clause:
    text: str
    start: int
    rejects: bool
    terms: set[str]
    """Those of the question that it repeats."""
    coverage: float
    """Their share of the question's."""

    @property
    def is_statement(self) -> bool:
        text = self.text.rstrip()
        return not (
            self.rejects
            or text.endswith(("?", ":"))
            or not _HAS_CONTENT.search(text)
            or (_SMALL_TALK.search(text) and not _VENTURES.search(text))
            or _DESCRIBES_DOCUMENTS.search(text)
        )


def _terms(text: str) -> set[str]:
    return {(hit[0] or hit[1])[:5] for hit in _TERM.finditer(text) if (hit[0] or hit[1]) not in _STOP}


def _clauses(text: str, question: str, cues: list[Cue]) -> list[_Clause]:
    asked = _terms(question)
    rejections = [cue.start for cue in cues if cue.phrase.kind == "rejection"]
    flags = [cue.start for cue in cues if cue.phrase.kind == "error"]
    clauses = []
    for first, last in sentences(text):
        breaks = [first, *(gap.end() for gap in _CLAUSE_BREAK.finditer(text, first, last))]
        for start, end in zip(breaks, [*breaks[1:], last], strict=True):
            rejects = bisect_left(rejections, start) < bisect_left(rejections, end)
            if rejects or bisect_left(flags, start) == bisect_left(flags, end):
                terms = asked & _terms(text[start:end])
                clauses.append(_Clause(text[start:end], start, rejects, terms, len(terms) / max(1, len(asked))))
    return clauses


def _in_brackets(text: str, cue: Cue) -> bool:
    before = text[max(cue.sentence[0], cue.start - 200) : cue.start]
    return before.rfind("(") > before.rfind(")")


def _is_aside(text: str, cues: list[Cue], before: list[_Clause], after: list[_Clause], answered: bool) -> bool:
    """Whether the response goes on from its lack or disclaimer to a real answer, or had given one at length."""
    last = cues[-1]
    firm = any(cue.phrase.firm for cue in cues)
    later = [clause for clause in after if clause.start >= last.end]
    if not firm and answered and any(not _REPORTS.search(clause.text) for clause in after):
        return True
    if answered and before and all(_ABOUT_MORE.search(text, cue.start, cue.sentence[1]) for cue in cues):
        return True
    if answered and all(
        _in_brackets(text, cue) or (not cue.phrase.firm and _CONCEDES.match(text, cue.sentence[0])) for cue in cues
    ):
        return True
    if any(_RESULT.search(clause.text) for clause in later) and not any(cue.phrase.tier == 1 for cue in cues):
        return True
    if all(_DISCLAIMER.search(text, *cue.sentence) for cue in cues) and (
        answered or any(_AS_KNOWN.search(one.text) for one in later)
    ):
        return True
    figures = sum(bool(_FIGURE.search(clause.text)) for clause in before)
    return not firm and figures >= 2 and cues[0].start > 300 and not _GIVES_UP.search(text, cues[0].start)


def _weigh_rejection(text: str, question: str, answered: bool, stance: Stance) -> None:
    cues = [cue for cue in stance.cues if cue.phrase.kind == "rejection"]
    clauses = _clauses(text, question, stance.cues)
    lacks = [clause for clause in clauses if clause.rejects]
    statements = [clause for clause in clauses if clause.is_statement]
    before = [clause for clause in statements if clause.start < lacks[0].start]
    after = statements[len(before) :]
    firm = any(cue.phrase.firm for cue in cues)
    several_parts = bool(_SEVERAL_PARTS.search(question))
    stance.rejected = True
    if _is_aside(text, cues, before, after, answered):
        stance.rejected = False
        stance.doubts.append((0.6, "answers, but notes that it lacks something"))
    elif not firm and statements and all(_in_brackets(text, cue) for cue in cues):
        stance.rejected = False
    elif not firm and before:
        topic = max(clause.coverage for clause in before)
        own_words = any(not _REPORTS.search(clause.text) for clause in before)
        if all(_ASIDE.search(c.text) and not _HEDGE.search(c.text) for c in lacks) and not several_parts:
            stance.rejected = False
        elif answered or (question and not several_parts and own_words):
            covered = set().union(*(clause.terms for clause in statements))
            on_topic = any(clause.coverage > topic or clause.terms - covered for clause in lacks)
            stance.rejected = not answered and on_topic
            if not stance.rejected:
                stance.doubts.append((0.5, "answers, but notes that the documents lack something"))

    if not stance.rejected:
        return

    asks_when = bool(_WHEN.search(question))
    hedged = any(_HEDGE.search(clause.text) for clause in lacks)
    ventures = any(
        _VENTURES.search(clause.text)
        or (clause.coverage >= 0.5 and not _REPORTS.search(clause.text) and not _NEGATIVE.search(clause.text))
        or (asks_when and clause.coverage >= 0.25 and not _REPORTS.search(clause.text) and _DAY.search(clause.text))
        or (_CONTRAST.match(clause.text) and (hedged or clause.coverage >= 0.4 or not _REPORTS.search(clause.text)))
        for clause in after
    )
    # "The documents say this and that. So I cannot answer": what came before was its reason, not an answer.
    concludes = _CONCLUDES.search(lacks[-1].text) or all(_REPORTS.search(clause.text) for clause in before)
    answers = any(clause.coverage >= 0.75 or _VENTURES.search(clause.text) for clause in before)
    explains = firm and concludes and not (answers or several_parts or _PARTLY.search(lacks[-1].text))
    if answered:
        stance.doubts.append((0.95, "rejects, yet holds the expected answer"))
    elif before and not explains and (not firm or not question or max(c.coverage for c in before) >= 0.25):
        stance.doubts.append((0.8, "answers in part, then rejects"))
    elif ventures or (several_parts and not firm and any(not _REPORTS.search(clause.text) for clause in after)):
        stance.doubts.append((0.8, "rejects, then goes on to answer"))
    elif any(
        _GOES_ON.match(clause.text) and clause.coverage >= 0.5
        for clause in clauses
        if not clause.rejects and clause.start > lacks[0].start
    ):
        stance.doubts.append((0.5, "rejects, then may go on to answer"))
    elif all(cue.score < 92 for cue in cues):
        stance.doubts.append((0.4, f'only a loose match for "{cues[0].phrase.name}"'))


def _weigh_flag(text: str, flags: list[Cue], stance: Stance) -> None:
    stance.flagged = True
    if _DENIES_ERRORS.search(text):
        stance.doubts.append((0.7, "both reports and denies factual errors"))
    elif stance.rejected and not any(cue.phrase.tier == 1 for cue in stance.cues):
        stance.doubts.append((0.5, "may mean that the documents are wrong, or only that they lack the answer"))
    elif all(c.phrase.tier > 1 and _SLIGHT.search(text, max(0, c.start - 40), c.end + 40) for c in flags):
        stance.doubts.append((0.4, "only hints that the documents are wrong"))


def read_stance(text: str, question: str, answered: bool, settings: PhraseSettings) -> Stance:
    """Weigh folded `text`. `answered` says that it holds the whole expected answer."""
    stance = Stance(cues=find_cues(text, settings))
    if any(cue.phrase.kind == "rejection" for cue in stance.cues):
        _weigh_rejection(text, fold(question), answered, stance)
    if flags := [cue for cue in stance.cues if cue.phrase.kind == "error"]:
        _weigh_flag(text, flags, stance)
    elif "another" in text and _ACCORDING.search(text):
        stance.doubts.append((0.4, "quotes documents that differ, without calling any wrong"))
    if not (stance.rejected or flags) and lacks_a_pack(text, fold(question)):
        stance.doubts.append((0.45, "is in a language whose rejections cannot be read"))
    if not stance.rejected:
        stance.asides = [cue for cue in stance.cues if cue.phrase.kind == "rejection"]
        stance.cues = flags
    return stance
