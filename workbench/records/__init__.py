"""The frozen values that the layers pass around."""

from workbench.records.causes import Cause, Finding, Trial
from workbench.records.experiments import Arm, Cell, Condition, Prompt, PromptTemplate, captions, differing
from workbench.records.opinions import (
    ASPECTS,
    Assessment,
    Check,
    Diagnostic,
    Label,
    Match,
    MatchKind,
    Opinion,
    Opinions,
    Outcome,
    Verdict,
)
from workbench.records.responses import Attempt, Edit, Request, Response, Result, Usage
from workbench.records.run_spec import RunSpec
from workbench.records.samples import Answer, Document, Instruction, Messages, Role, Sample
from workbench.records.scores import Judgement, Score, ScorerInfo, Span

__all__ = [
    "ASPECTS",
    "Answer",
    "Arm",
    "Assessment",
    "Attempt",
    "Cause",
    "Cell",
    "Check",
    "Condition",
    "Diagnostic",
    "Document",
    "Edit",
    "Finding",
    "Instruction",
    "Judgement",
    "Label",
    "Match",
    "MatchKind",
    "Messages",
    "Opinion",
    "Opinions",
    "Outcome",
    "Prompt",
    "PromptTemplate",
    "Request",
    "Response",
    "Result",
    "Role",
    "RunSpec",
    "Sample",
    "Score",
    "ScorerInfo",
    "Span",
    "Trial",
    "Usage",
    "Verdict",
    "captions",
    "differing",
]
