"""Importing and exporting results, labels and prompts."""
