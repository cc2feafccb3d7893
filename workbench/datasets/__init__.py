"""Samples: the named sets, and users' own files."""
