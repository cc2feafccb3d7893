"""The schema. Migrations are append-only: a released one is never edited."""

import sqlite3
from pathlib import Path

from workbench.store.migrations.first import APPLICATION_ID, first_schema

__all__ = ["APPLICATION_ID", "VERSION", "create_schema", "migrate"]

VERSION = 4


def create_schema(connection: sqlite3.Connection) -> None:
    """Fill a blank database. This is 0.15 s quicker than migrating it."""
    script = Path(__file__).with_name("schema.sql").read_text("utf-8")
    for statement in script.split("\n\n"):  # executescript would commit half a schema
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")


def migrate(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations  # imported late, because it takes 0.15 s

    from workbench.store.migrations.fourth import fourth_schema
    from workbench.store.migrations.second import second_schema
    from workbench.store.migrations.third import third_schema

    migrations = Migrations("rgb-workbench")
    for step in (first_schema, second_schema, third_schema, fourth_schema):
        migrations()(step)
    migrations.apply(Database(connection, execute_plugins=False))
