import hashlib
from dataclasses import replace

import pytest

from workbench.config import data_folder
from workbench.datasets import official
from workbench.datasets.loading import STARTER

STAND_INS = {
    "en_refine.json": "noise.jsonl",
    "en_int.json": "integration.jsonl",
    "en_fact.json": "counterfactual.jsonl",
}


@pytest.fixture
def mirror(server, monkeypatch, dead_address):
    """The starter files stand in for the official ones, under pins of their own."""
    server.files = {f"/data/{name}": (STARTER / ours).read_bytes() for name, ours in STAND_INS.items()}
    pins = tuple(official.Pin(path[1:], hashlib.sha256(content).hexdigest()) for path, content in server.files.items())
    monkeypatch.setattr(official, "SOURCES", {"rgb": replace(official.SOURCES["rgb"], address=dead_address, pins=pins)})
    return server


def fetched():
    return sorted(path.name for path in (data_folder() / "official").glob("*"))


def test_once_fetched_one_command_covers_all_four_abilities(mirror, cli):
    assert "data fetch" in cli("run -m groq:x --data en", status=2).err
    assert "CC BY-NC-SA" in cli("data fetch --from", mirror.url).err
    rows = cli("run -m groq:x --data en --limit 1 --format json").json["rows"]
    assert {row["task"] for row in rows} == {"noise", "rejection", "integration", "counterfactual"}


def test_a_file_with_the_wrong_hash_is_not_kept(mirror, cli):
    mirror.files["/data/en_int.json"] = mirror.files["/data/en_int.json"][:-100]
    assert "en_int.json (its hash does not match the expected one" in cli("data fetch --from", mirror.url, status=2).err
    assert fetched() == ["en_fact.json", "en_refine.json"]


def test_offline_it_says_what_to_download_and_where_to_put_it(mirror, cli, dead_address):
    said = cli("data fetch", status=2).err
    assert f"{dead_address}/data/en_fact.json" in said and str(data_folder() / "official") in said
    assert fetched() == []


def test_the_real_pins_accept_the_real_files_from_a_folder(shared, cli):
    cli("data fetch ifeval --from", shared / "ifeval")
    cli("data fetch rgb --from", shared / "rgb", status=2)  # the folder lacks some
    assert fetched() == [
        "en_fact.json",
        "input_data.jsonl",
        "instruction.yaml",
        "zh_fact.json",
        "zh_int.json",
        "zh_refine.json",
    ]
    assert cli("run -m groq:x --data zh --prompt reference --limit 1 --dry-run --format json").json["messages"]
