"""Helpers that run actions in the background and close screens safely."""
