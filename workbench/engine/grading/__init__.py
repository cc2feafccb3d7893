"""Giving stored responses their verdicts: scoring, rescoring and labelling."""
