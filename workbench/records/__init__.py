"""The frozen values that the layers pass around."""

from workbench.records.experiments import Arm, Cell, Condition, Prompt, RunSpec, Wording, captions, differing
from workbench.records.opinions import (
    ASPECTS,
    Assessment,
    Check,
    Label,
    Match,
    MatchKind,
    Opinion,
    Outcome,
    Scores,
    Sign,
    Span,
    Verdict,
)
from workbench.records.responses import Messages, Request, Response, Result, Usage
from workbench.records.samples import Answer, Document, Instruction, Role, Sample

__all__ = [
    "ASPECTS",
    "Answer",
    "Arm",
    "Assessment",
    "Cell",
    "Check",
    "Condition",
    "Document",
    "Instruction",
    "Label",
    "Match",
    "MatchKind",
    "Messages",
    "Opinion",
    "Outcome",
    "Prompt",
    "Request",
    "Response",
    "Result",
    "Role",
    "RunSpec",
    "Sample",
    "Scores",
    "Sign",
    "Span",
    "Usage",
    "Verdict",
    "Wording",
    "captions",
    "differing",
]
