"""The SQLite record: migrations and every line of SQL."""
