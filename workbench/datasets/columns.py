"""The names that a sample's fields go by in users' files, and the user's own word on them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

from workbench.errors import WorkbenchError
from workbench.options import run_options
from workbench.text import one_line

# For each role, its names from the surest down. Names between two bars are equally sure.
_NAMES = {
    "question": "question | query input | userinput userquery userquestion questiontext problem questions queries q "
    "| prompt | messages inputs instruction",
    "reference": "expectedanswer expected ans | expectedoutput expectedresponse groundtruth groundtruths "
    "groundtruthanswer referenceanswer referenceanswers goldanswer goldanswers goldenanswer goldenanswers "
    "correctanswer correctanswers expectedanswers trueanswer idealanswer generationgt gt gtanswer gtanswers refanswer "
    "refanswers referenceoutput referenceresponse targetanswer goldresponse "
    "| answers reference truth gold target targets ideal references",
    "answer": "answer | finalanswer shortanswer shortanswers a",
    "aliases": "aliases answeraliases possibleanswers acceptableanswers alternativeanswers",
    "response": "response | prediction | modelanswer actualoutput generatedanswer predictedanswer modelresponse "
    "modeloutput llmanswer llmresponse llmoutput raganswer actualanswer generatedtext generation completion pred "
    "generatedresponse generatedoutput ragresponse ragoutput predicted predictedoutput systemanswer systemresponse "
    "botanswer botresponse aianswer airesponse actualresponse "
    "| resps responses predictions | filteredresps output outputs result",
    "id": "sampleid id | key | qid questionid queryid docid exampleid",
    "positive": "positive positivectx positivepassage positivecontext positivedocument referencecontext evidence "
    "goldcontext goldpassage goldencontext golddocument groundtruthcontext relevantdoc relevantdocument "
    "relevantpassage supportingdocument evidencelist evidencetext",
    "negative": "hardnegativectx hardnegative | negative negativectx negativepassage negativecontext distractor",
    "positive_wrong": "positivewrong",
    "documents": "retrievedcontext retrievalcontext retrieveddocument retrieveddoc retrievedpassage retrievedchunk "
    "retrievalresult retrieved sourcedocument sourcenode | context ctx doc document passage paragraph chunk "
    "knowledge searchresult entitypage source",
    "history": "history conversationhistory chathistory previousturns priorturns dialoguehistory messagehistory",
    "relevant_ids": "relevantids relevantdocids relevantdocumentids relevantchunkids goldids golddocids goldpassageids "
    "referencecontextids expectedids expecteddocids retrievalgt positiveids",
    "choices": "choices options",
    "support": "supportingfacts",
    "fakeanswer": "fakeanswer",
    "instruction_id_list": "instructionidlist",
    "kwargs": "kwargs",
    "language": "language lang",
    "unanswerable": "isimpossible unanswerable isunanswerable impossible noanswer",
    "answerable": "answerable isanswerable",
    "model": "model | modelname",
}
_ROLES = {
    name: (role, rank)
    for role, names in _NAMES.items()
    for rank, tier in enumerate(names.split("|"))
    for name in tier.split()
}
DOCUMENT_ROLES = ("positive", "negative", "positive_wrong", "documents")
CHOSEN_ROLES = ("question", "answer", "response", "documents", "id", "history", "relevant_ids")
_NESTED = 10  # added to the rank of a field inside another


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=4096)
def role_of(name: str) -> tuple[str, int, int] | None:
    """The role that a column's name suggests, how far down among that role's names it is, and its number if any."""
    if re.fullmatch(r"__expected\d*", name.strip()):
        return "assertion", 0, 0
    plain = plain_name(name)
    numbered = re.fullmatch(r"([a-z]+?)s?([0-9]{0,6})", plain)
    if numbered and (found := _ROLES.get(numbered[1])) and found[0] in DOCUMENT_ROLES:
        return *found, int(numbered[2] or 0)
    if plain in _ROLES:
        return *_ROLES[plain], 0
    outer, _, last = name.rpartition(".")
    if outer and (inner := role_of(last)):
        of_reference = inner[0] in ("answer", "response") and re.search("reference|expected|truth", outer.lower())
        return "reference" if of_reference else inner[0], inner[1] + _NESTED, inner[2]
    return None


def unknown_headers(cause: str, headers: Iterable[str]) -> WorkbenchError:
    found = one_line(", ".join(f'"{name.strip()}"' for name in headers if name.strip()), 400) or "none"
    return WorkbenchError(f"{cause}. Found: {found}. Say which is which with --column, as in --column question=HEADER.")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What the user says of a file."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """By role, a header, or an empty text for none."""
    answers: str | None = None
    """Whether a list means "any" of its items, or "all"."""
    unanswerable: str | None = None
    """Samples whose answer is "blank" or this very text, or "all", have no answer."""

    def __post_init__(self) -> None:
        if unknown := [role for role in self.columns if role not in CHOSEN_ROLES]:
            raise WorkbenchError(f'--column: "{unknown[0]}" is not a role. Use {", ".join(CHOSEN_ROLES)}.')
        if self.answers not in (None, "any", "all"):
            raise WorkbenchError(f'--answers must be any or all, not "{self.answers}".')

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """From what was typed or passed."""
        return cls(**{name: run_options()[name].read(value) for name, value in given.items()})

    def as_data(self) -> dict[str, Any]:
        """Only what is set."""
        stated = {"columns": dict(self.columns), "answers": self.answers, "unanswerable": self.unanswerable}
        return {name: value for name, value in stated.items() if value}
