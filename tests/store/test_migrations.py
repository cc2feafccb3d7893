import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from workbench.store.migrations.second import second_schema

FIXTURES = Path(__file__).parent.parent / "fixtures"
UNTOUCHED = tuple(f'INSERT INTO "{table}"' for table in ("requests", "responses", "prompts", "_sqlite_migrations"))


def test_the_second_migration_gives_what_release_2_gave(database):
    shutil.copy(FIXTURES / "version-1.db", database)
    with closing(sqlite3.connect(database)) as connection:
        second_schema(Database(connection))
        dump = "".join(f"{statement}\n" for statement in connection.iterdump() if not statement.startswith(UNTOUCHED))
    assert dump == (FIXTURES / "version-1-migrated.sql").read_text("utf-8")
