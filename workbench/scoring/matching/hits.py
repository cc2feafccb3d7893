"""The result of searching a text for an expected answer."""

from typing import NamedTuple


class Hit(NamedTuple):
    """A span of folded text that is the expected answer (`accepted`), or resembles it."""

    start: int
    end: int
    spelling: str
    """The spelling of the expected answer that was searched for."""
    score: float = 100.0
    """The similarity to that spelling, from 0 to 100."""
    accepted: bool = True
    doubt: str = ""
    """Why the hit is uncertain or not accepted, worded as a verdict's reason. It is empty for a certain hit."""
    vetoed: bool = False
    """Whether it shows the response to be wrong, however alike the two look."""
    near_miss: bool = False
    """Whether it is almost the answer, rather than the answer denied or dismissed."""
    denied: bool = False
    """Whether the response names the answer only to deny it."""

    @property
    def rank(self) -> tuple[bool, bool]:
        """A sort key: certain hits rank above doubtful ones, and those above hits that are not accepted."""
        return self.accepted, not self.doubt

    @property
    def is_certain(self) -> bool:
        return self.accepted and not self.doubt
