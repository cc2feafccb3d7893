"""Colours, marks and themes."""
