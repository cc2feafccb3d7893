"""Raising a model's output limit when its reasoning uses it all up, where the user has set none."""

from collections.abc import Iterator

_STEP = 4
_HIGHEST = 65536


class OutputLimit:
    def __init__(self, kept: int) -> None:
        self.floor = kept
        """The limit that the model has been seen to need; 0 if the tasks' own limits do."""
        self._ceiling = _HIGHEST

    def ladder(self, planned: int) -> Iterator[int]:
        """Every limit under which an answer may be stored, lowest first. The last is the one to ask with."""
        yield planned
        while planned < self.floor and planned * _STEP <= self._ceiling:
            yield (planned := planned * _STEP)

    def exhausted(self, limit: int) -> None:
        if limit * _STEP <= self._ceiling:
            self.floor = max(self.floor, limit * _STEP)

    def refused(self, limit: int) -> None:
        """The provider takes no limit this high."""
        self._ceiling = min(self._ceiling, limit - 1)
