"""Detecting a text's language with langdetect, the same way every time."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any


@cache
def _detector_factory() -> Any:
    from langdetect import detector_factory  # loading its profiles takes 0.3 s

    factory = detector_factory.DetectorFactory()
    # The profiles are sorted, because their order affects the sums, and a close result must not depend on the file
    # system.
    profiles = sorted(Path(detector_factory.PROFILES_DIRECTORY).iterdir())
    factory.load_json_profile([path.read_text("utf-8") for path in profiles])
    factory.set_seed(0)
    return factory


@lru_cache(maxsize=16)
def language_of(text: str) -> str | None:
    """Return the code of the text's language, or None if it cannot be detected."""
    from langdetect import LangDetectException

    detector = _detector_factory().create()
    detector.append(text[:100_000])
    try:
        return str(detector.detect())
    except LangDetectException:
        return None
