"""Fitting the scorer. It is no part of the installed package."""
