"""Searching for a better prompt."""
