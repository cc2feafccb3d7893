"""The embedded model for real: SmolLM2-135M, downloaded from the model hub on the first run."""

import filecmp
import shutil
import urllib.error
import urllib.request

import pytest

from workbench.providers import local
from workbench.providers.local import model_file, serve

pytestmark = pytest.mark.network


@pytest.fixture
def embedded(model_cache):
    return serve("smollm2-135m", lambda *_: None)


def test_it_answers_starter_samples_from_their_documents(embedded, cli):
    ran = cli("run -m local:smollm2-135m --task noise --noise 0 --limit 3 --temperature 0 --max-tokens 40")
    assert "is a very small model" in ran.out
    report = cli("report --format json")
    assert report.figure()["n"] == 3 and report.figure()["k"] >= 1 and report.json["spent"] == 0


@pytest.mark.parametrize(("provider", "path"), [("groq", ""), ("anthropic", "/openai"), ("openai", "/openai/v1")])
def test_each_real_sdk_streams_from_it(provider, path, embedded, cli, jsonl, sql, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", embedded.address + path)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", embedded.key)
    jsonl("a.jsonl", [{"input": "What is the capital of France?", "expected": "Paris"}])
    cli(f"run -m {provider}:smollm2 --data a.jsonl --max-tokens 16")
    assert sql("SELECT correct, first_token_s < latency_s FROM results") == [(1, 1)]


def test_it_listens_on_loopback_behind_a_key(embedded):
    assert embedded.address.startswith("http://127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        direct.open(f"{embedded.address}/openai/v1/chat/completions", b"{}")


def test_a_prompt_that_is_too_long_fails_alone(embedded, cli, jsonl, sql):
    jsonl("a.jsonl", [{"input": text, "expected": "x"} for text in ("word " * 20000, "Hello")])
    cli("run -m local:smollm2-135m --data a.jsonl --max-tokens 4", status=1)
    assert sql("SELECT status, error LIKE 'the prompt is too long%' FROM results") == [("failed", 1), ("ok", None)]


def test_a_damaged_file_is_named(cli, home):
    (home / "broken.gguf").write_bytes(b"GGUF")
    assert "broken.gguf is not a model" in cli("run -m local:broken.gguf --limit 1", status=1).err


def test_a_cached_model_with_damaged_weights_is_made_again(embedded, cli, home, monkeypatch):
    sound = model_file("smollm2-135m")
    monkeypatch.setattr(local, "cache_folder", lambda: home)
    copy = (
        shutil.copytree(sound.parent, home / "models", ignore=shutil.ignore_patterns("*360m*", "*1.7b*")) / sound.name
    )
    with copy.open("r+b") as file:
        file.seek(50_000_000)
        file.write(bytes(4096))
    assert "is damaged, so it is rebuilt" in cli("run -m local:smollm2-135m --task cases --limit 1 --max-tokens 2").err
    assert filecmp.cmp(copy, sound, shallow=False)
