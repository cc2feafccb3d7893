"""The schema. Migrations are append-only: a released one is never edited."""

import sqlite3

from workbench.store.migrations.first import APPLICATION_ID, first_schema
from workbench.store.migrations.second import second_schema

__all__ = ["APPLICATION_ID", "VERSION", "migrate"]

_STEPS = (first_schema, second_schema)
VERSION = len(_STEPS)


def migrate(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations  # 0.15 s, which an up-to-date database never pays

    migrations = Migrations("rgb-workbench")
    for step in _STEPS:
        migrations()(step)
    migrations.apply(Database(connection, execute_plugins=False))
