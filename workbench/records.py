"""The frozen values that the layers pass around: sample, request, response, verdict, label."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.text import digest

Answer = tuple[tuple[str, ...], ...]
"""Parts that must all appear, each with its alternative spellings."""

Role = Literal["relevant", "noise", "false", "unknown"]
MatchKind = Literal["rejection", "error", "answer", "false_answer", "violation"]
Messages = list[dict[str, str]]
Span = tuple[int, int]

SCORINGS = {
    "exact": "the paper's substring rule",
    "fuzzy": "ours, which reads paraphrases and negation",
    "judge": "a model's, on request",
    "final": "the label, else the judge, else fuzzy",
}


@dataclass(frozen=True, slots=True)
class Instruction:
    id: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Sample:
    """One question, with its expected answer and the documents that a task may draw on."""

    id: str
    question: str
    answer: Answer = ()
    fake_answer: Answer = ()
    language: str = "en"
    instructions: tuple[Instruction, ...] = ()
    positive: tuple[str, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    negative: tuple[str, ...] = ()
    positive_wrong: tuple[str, ...] = ()
    dataset: str = ""
    tasks: tuple[str, ...] = ()
    answer_as_given: Any = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> str:
        """What makes two samples the same question, whichever file or database they came from."""
        rules = [[rule.id, sorted(rule.arguments.items())] for rule in self.instructions]
        return digest(self.question, json.dumps([self.answer, rules]))


@dataclass(frozen=True, slots=True)
class Condition:
    task: str
    noise: float | None = None
    passages: int = 5
    correct: float = 0.0

    def __str__(self) -> str:
        if self.noise is None:
            return self.task
        if self.passages == 0:
            return f"{self.task}, closed-book"
        plain = self.task == "rejection" or (self.task == "counterfactual" and not self.noise)
        return self.task if plain else f"{self.task} {self.noise:.0%}"


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    role: Role


@dataclass(frozen=True, slots=True)
class Wording:
    system: str
    user: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """Wordings by the samples they serve: "" for all, then "zh" and "no_documents" where they differ."""

    name: str
    wordings: Mapping[str, Wording]

    @property
    def body(self) -> str:
        return json.dumps({key: [w.system, w.user] for key, w in sorted(self.wordings.items())})

    @classmethod
    def from_body(cls, name: str, body: str) -> "Prompt":
        return cls(name, {key: Wording(*pair) for key, pair in json.loads(body).items()})


@dataclass(frozen=True, slots=True)
class RunSpec:
    """Everything that decides which requests a run makes. Empty `tasks` and `noise` mean the defaults."""

    models: tuple[str, ...]
    data: str = "starter"
    tasks: tuple[str, ...] = ()
    noise: tuple[float, ...] = ()
    passages: int = 5
    correct: float = 0.0
    seed: int | None = None
    limit: int | None = None
    prompts: tuple[str, ...] = ("default",)
    repeats: int = 1
    temperature: float | None = None
    max_tokens: int | None = None
    concurrency: int | None = None
    max_cost: float | None = None
    fresh: bool = False
    until_decided: bool = False
    targets: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    messages: Messages
    parameters: Mapping[str, Any]
    question: str = ""
    documents: tuple[str, ...] = ()
    repeat: int = 1


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts. `input` includes cached tokens and `output` includes reasoning."""

    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Response:
    """What came back for a request: an answer, or the `error` that prevented one."""

    raw: str = ""
    """The content as received, `<think>` blocks included."""
    reasoning: str = ""
    """Reasoning that the provider sent in a field of its own."""
    error: str | None = None
    stop_reason: str | None = None
    truncated: bool = False
    usage: Usage = Usage()
    latency: float | None = None
    first_token: float | None = None
    waited: float = 0.0
    attempts: int = 1
    cost: float | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    stages: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    created_at: str = ""


@dataclass(frozen=True, slots=True)
class Match:
    """A stretch of the response as given, and the phrase or answer that it matched."""

    kind: MatchKind
    start: int
    end: int
    score: float = 100.0
    phrase: str = ""
    tier: int = 0


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one scoring or label says of a response. None: it does not say."""

    correct: bool | None = None
    rejected: bool | None = None
    flagged: bool | None = None

    def over(self, base: "Outcome") -> "Outcome":
        """This outcome where it speaks, else `base`. A right answer and a rejection exclude each other."""
        correct = False if self.rejected and base.correct is not None else self.correct
        rejected = False if self.rejected is None and self.correct else self.rejected
        return Outcome(
            base.correct if correct is None else correct,
            base.rejected if rejected is None else rejected,
            base.flagged if self.flagged is None else self.flagged,
        )

    def __str__(self) -> str:
        answer = "rejected" if self.rejected else {True: "right", False: "wrong", None: ""}[self.correct]
        flag = "flagged" if self.flagged else "" if answer or self.flagged is None else "not flagged"
        return ", ".join(word for word in (answer, flag) if word)


@dataclass(frozen=True, slots=True)
class Check:
    """One instruction's result, with the evidence for it."""

    instruction: str
    strict: bool
    loose: bool
    evidence: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """The automatic scorings of a response. `doubt` runs from 0 to 1, and `reason` explains it."""

    exact: Outcome
    fuzzy: Outcome
    doubt: float = 0.0
    reason: str = ""
    matches: tuple[Match, ...] = ()
    checks: tuple[Check, ...] = ()
    took_false: bool = False
    missed_part: bool = False

    @property
    def borderline(self) -> bool:
        return self.doubt > 0


@dataclass(frozen=True, slots=True)
class Label:
    """A person's judgement of one text for one sample, which `subject` identifies."""

    subject: str
    outcome: Outcome
    author: str
    created_at: str
    note: str = ""
    audit: bool = False


@dataclass(frozen=True, slots=True)
class Scores:
    """All that the metrics read of one response. `strict` and `loose` hold a 0 or 1 per instruction."""

    exact: Outcome
    fuzzy: Outcome
    judge: Outcome | None = None
    label: Outcome | None = None
    strict: str = ""
    loose: str = ""
    took_false: bool = False
    missed_part: bool = False
    truncated: bool = False
    borderline: bool = False

    @property
    def final(self) -> Outcome:
        outcome = self.judge.over(self.fuzzy) if self.judge else self.fuzzy
        return self.label.over(outcome) if self.label else outcome

    def by(self, scoring: str) -> Outcome | None:
        outcome: Outcome | None = getattr(self, scoring)
        return outcome


@dataclass(frozen=True, slots=True)
class Cell:
    """One model, prompt and condition: the responses behind one figure."""

    model: str
    prompt: str
    condition: Condition


@dataclass(frozen=True, slots=True)
class Result:
    """One sample in one cell of a run, whole. It has no response while it is pending."""

    id: int
    run_id: int
    cell: Cell
    repeat: int
    sample: Sample
    documents: tuple[Document, ...]
    messages: Messages
    response: Response | None
    scores: Scores | None = None
    label: Label | None = None
    subject: str = ""
    reason: str = ""
    identity: str = ""
    endpoint: str = ""
