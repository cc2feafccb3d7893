"""Reading samples from the named datasets and from users' own files.

A file passes through these modules in turn:

- `containers` detects its format, and reads records with `json_files`, `tables` or `parquet`.
- `layout` gives each column a role, from its name (`columns`) and its values (`column_checks`).
- `samples` turns each record into a sample, parsing its fields with `values`, `answers`, `chat` and `documents`.
- `loading` checks the samples, borrows `noise` for those that have none, and returns a dataset.
"""
