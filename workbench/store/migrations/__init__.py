"""The schema. Migrations are append-only: a released one is never edited."""

import sqlite3

from workbench.store.migrations.first import APPLICATION_ID, first_schema

__all__ = ["APPLICATION_ID", "VERSION", "migrate"]

VERSION = 3


def migrate(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations  # 0.15 s, which an up-to-date database never pays

    from workbench.store.migrations.second import second_schema
    from workbench.store.migrations.third import third_schema

    migrations = Migrations("rgb-workbench")
    for step in (first_schema, second_schema, third_schema):
        migrations()(step)
    migrations.apply(Database(connection, execute_plugins=False))
