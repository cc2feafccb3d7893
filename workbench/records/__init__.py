"""The frozen values that the layers pass around."""

from workbench.records.experiments import Arm, Cell, Condition, Prompt, PromptTemplate, RunSpec, captions, differing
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
    "Diagnostic",
    "Document",
    "Instruction",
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
    "Span",
    "Usage",
    "Verdict",
    "captions",
    "differing",
]
