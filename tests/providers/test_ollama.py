"""A real Ollama, on loopback, with the embedded model. It runs where `ollama` is on the PATH."""

import os
import socket
import subprocess
import time
from shutil import which

import pytest

from workbench.providers.local import model_file, serve

pytestmark = [pytest.mark.network, pytest.mark.skipif(not which("ollama"), reason="needs the ollama program")]


@pytest.fixture
def ollama(model_cache, home, monkeypatch):
    serve("smollm2-135m", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free.getsockname()[1]}")
    own = os.environ | {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_NO_CLOUD": "1"}
    process = subprocess.Popen(["ollama", "serve"], env=own, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    (home / "Modelfile").write_text(
        f"FROM {model_file('smollm2-135m')}\nPARAMETER temperature 0\nPARAMETER num_ctx 512\n"
    )
    try:
        for _ in range(100):
            if not subprocess.run(["ollama", "create", "tiny"], env=own, capture_output=True, check=False).returncode:
                break
            time.sleep(0.2)
        yield
    finally:
        process.terminate()
        process.wait()


def test_a_long_prompt_is_refused_and_the_modelfiles_temperature_holds(ollama, cli, jsonl, sql):
    jsonl("a.jsonl", [{"input": text, "expected": "x"} for text in ("word " * 2000, "Invent a story.")])
    cli("run -m ollama:tiny --data a.jsonl --max-tokens 24 --repeats 3 --concurrency 1", status=1)
    assert sql("SELECT DISTINCT error LIKE 'the prompt is too long%num_ctx%' FROM results WHERE sample_id = '1'") == [
        (1,)
    ]
    assert sql("SELECT count(response), count(DISTINCT response) FROM results WHERE sample_id = '2'") == [(3, 1)]
    assert {"name": "ollama:tiny", "fine": True}.items() <= cli("doctor -m ollama:tiny --format json").json[-2].items()
