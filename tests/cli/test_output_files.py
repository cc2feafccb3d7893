import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.driving import opened

RUN = "run -m groq:x --task noise --noise 0 --limit 2"


@pytest.fixture
def study(server, cli, database, home):
    cli(RUN)
    return shutil.copy(database, home / "study.db")


@pytest.mark.parametrize(
    "command",
    ["labels export", "labels corrections -o", "export -o", "report -o", "board -o", f"{RUN} --fresh -o"],
)
@pytest.mark.parametrize("name", ["study.db", "test.db", "link.jsonl", "study.db-wal"])
def test_no_output_overwrites_a_database(command, name, study, cli, home, server, sql):
    (home / "link.jsonl").symlink_to(study)
    before = study.read_bytes()
    assert "is a database" in cli(command, name, status=2).err
    assert study.read_bytes() == before
    assert sql("SELECT count(*) FROM results") == [(2,)]
    assert len(server.calls) == 2


async def test_the_workbench_does_not_export_onto_its_database(study, database, sql):
    async with opened() as tui:
        await tui.press("4", "w", "enter")
        tui.app.focused.value = database.name
        await tui.press("enter", "enter")
        assert "is a database" in " ".join(tui.text.replace("┃", "").split())
    assert sql("SELECT count(*) FROM results") == [(2,)]


def test_writing_follows_a_link_and_keeps_the_mode(study, cli, home):
    private = home / "private.jsonl"
    private.touch(0o600)
    (home / "link.jsonl").symlink_to(private)
    cli("export -o link.jsonl")
    assert (home / "link.jsonl").is_symlink()
    assert len(private.read_text().splitlines()) == 2
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_a_pipe_is_written_into(study, cli, home):
    pipe = home / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        cli("export -o pipe")
        assert len(received.result(30).splitlines()) == 2
    assert pipe.is_fifo()
