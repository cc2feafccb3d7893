import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from workbench.store.migrations import create_schema, migrate
from workbench.store.migrations.second import second_schema

FIXTURES = Path(__file__).parent.parent / "fixtures"
UNTOUCHED = tuple(f'INSERT INTO "{table}"' for table in ("requests", "responses", "prompts", "_sqlite_migrations"))


def test_the_second_migration_gives_what_release_2_gave(database):
    shutil.copy(FIXTURES / "version-1.db", database)
    with closing(sqlite3.connect(database)) as connection:
        second_schema(Database(connection))
        dump = "".join(f"{statement}\n" for statement in connection.iterdump() if not statement.startswith(UNTOUCHED))
    assert dump == (FIXTURES / "version-1-migrated.sql").read_text("utf-8")


def test_a_release_1_label_stays_on_a_question_that_one_file_held_twice_and_another_once(database, cli, sql):
    shutil.copy(FIXTURES / "version-1-twins.db", database)
    before = sql("SELECT run_id, sample_id, correct FROM results WHERE labelled")
    cli("rescore --all")
    assert sql("SELECT run_id, sample_id, correct FROM results WHERE labelled") == before == [(1, "2", 1), (2, "1", 1)]


def test_a_label_file_of_release_1_reaches_both_of_those(database, cli, sql, jsonl):
    shutil.copy(FIXTURES / "version-1-twins.db", database)
    ((subject,),) = sql("SELECT subject FROM labels")
    sql("DELETE FROM labels")
    cli("labels import", jsonl("labels.jsonl", [{"subject": subject, "correct": True}]))
    assert sql("SELECT run_id, sample_id FROM results WHERE labelled") == [(1, "2"), (2, "1")]


def test_a_new_database_has_the_schema_that_the_migrations_give():
    def made_by(make):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            db.execute("BEGIN")
            make(db)
            statements = [sql for (sql,) in db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")]
            return (
                sorted(re.sub(r'--.*|[\s"]', "", sql) for sql in statements),
                db.execute("SELECT id, migration_set, name FROM _sqlite_migrations").fetchall(),
                db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchall(),
            )

    assert made_by(create_schema) == made_by(migrate)
