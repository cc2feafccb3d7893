"""The names of RGB's official files."""

LANGUAGES = {"en": "English", "zh": "Chinese"}
FILES = {"_refine": "noise, corrected", "_int": "integration", "_fact": "counterfactual"}
FALSE_DOCUMENTS = "_fact"
