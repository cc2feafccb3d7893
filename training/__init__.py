"""Fitting the scoring's small models. See README.md in this folder."""
