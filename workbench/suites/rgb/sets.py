"""The names of RGB's official files, which are a language and a suffix, like "en_fact"."""

LANGUAGES = {"en": "English", "zh": "Chinese"}
FILES = {"_refine": "noise, corrected", "_int": "integration", "_fact": "counterfactual"}
"""A description of each file, keyed by its suffix."""
FALSE_DOCUMENTS = "_fact"
"""The suffix of the files that have false documents."""
