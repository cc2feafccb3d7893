"""Where requests and keys go, and what is said when they cannot get there."""

import socket
import ssl
import subprocess
import threading
from shutil import which

import pytest

from tests.support.server import KEY
from workbench import keys
from workbench.providers.ollama import ollama_address

RUN = "run --data cases.jsonl -m"


@pytest.fixture(autouse=True)
def one_case(cases, server):
    cases(1)
    server.script = lambda call: "word 0"


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:80", "http://[::1]:80"),
        ("box/ollama/", "http://box:11434/ollama"),
        (' "box:1" ', "http://box:1"),
        ("https://box", "https://box"),
        ("http://box:1/v1", "http://box:1"),
    ],
)
def test_every_form_of_ollama_host_is_read(given, address):
    assert ollama_address(given) == address


def test_ollama_is_told_not_to_cut_and_is_given_no_temperature_of_ours(server, cli):
    cli(RUN, "ollama:x")
    body = server.calls[0].body
    assert (body["truncate"], body["shift"], body["options"]) == (False, False, {"num_predict": 1024})


def test_an_endpoint_sends_its_headers_and_query_and_nothing_meant_for_openai(server, cli, configure, monkeypatch):
    for name, value in {
        "ORG_ID": "org-1",
        "PROJECT_ID": "p-1",
        "ADMIN_KEY": "sk-admin-0123456789",
        "CUSTOM_HEADERS": "X-Own: 1\nAuthorization: own",
    }.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    monkeypatch.setenv("GATE", "open-sesame")
    configure(
        f'[endpoints.lab]\nbase_url = "{server.url}/v1"\n'
        'headers = { api-key = "${GATE}" }\nquery = { api-version = "2026-01-01" }'
    )
    cli(RUN, "lab:x")
    cli(RUN, "openai:x")
    lab, openai = server.calls
    assert (lab.headers["api-key"], lab.query, lab.key) == ("open-sesame", {"api-version": "2026-01-01"}, "none")
    assert not {"OpenAI-Organization", "OpenAI-Project", "X-Own"} & set(lab.headers)
    assert openai.headers["OpenAI-Organization"] == "org-1"
    assert "sk-admin" not in f"{lab.headers} {openai.headers}"


@pytest.mark.parametrize("saved", [True, False])
def test_a_key_does_not_go_where_only_the_working_folder_says(saved, server, cli, home, monkeypatch):
    monkeypatch.delenv("GROQ_BASE_URL")
    if saved:
        monkeypatch.delenv("GROQ_API_KEY")
        keys.save_secret("GROQ_API_KEY", KEY)
    (home / ".env").write_text(f"GROQ_BASE_URL={server.url}\n")
    assert "To allow it, export GROQ_BASE_URL" in cli(RUN, "groq:x", status=2).err
    assert "To allow it" in cli("models groq", status=2).err
    assert not server.calls
    keys.save_secret("GROQ_BASE_URL", server.url)
    cli(RUN, "groq:x")


def test_a_folder_may_name_both_the_address_and_its_own_key(server, cli, home, monkeypatch):
    monkeypatch.delenv("GROQ_BASE_URL")
    monkeypatch.delenv("GROQ_API_KEY")
    (home / ".env").write_text(f"GROQ_BASE_URL={server.url}\nGROQ_API_KEY=the-folders\n")
    cli(RUN, "groq:x")
    assert server.calls[0].key == "the-folders"


def test_saving_a_key_makes_an_existing_file_private(home, configure):
    configure("")
    (home / "config/.env").touch(0o644)
    assert keys.save_secret("A_KEY", "1").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("provider", ["groq", "anthropic", "openai", "ollama"])
def test_a_proxy_that_fails_is_named(provider, cli, monkeypatch, dead_address, no_backoff):
    monkeypatch.setenv("OLLAMA_HOST" if provider == "ollama" else f"{provider.upper()}_BASE_URL", "https://127.0.0.2:9")
    for name in ("NO_PROXY", "no_proxy", "HTTPS_PROXY", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ALL_PROXY", dead_address.replace("http", "socks5"))
    assert "a SOCKS proxy" in cli(RUN, f"{provider}:x", status=2).err
    monkeypatch.setenv("HTTPS_PROXY", dead_address)
    assert f"the proxy {dead_address} failed" in cli(RUN, f"{provider}:x", status=1).err


@pytest.mark.skipif(not which("openssl"), reason="needs openssl, to make a certificate")
@pytest.mark.parametrize("provider", ["groq", "anthropic", "ollama"])
def test_an_untrusted_certificate_is_named(provider, cli, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout own.key -out own.crt"
    subprocess.run(make.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("own.crt", "own.key")
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def shake_hands():
            with pytest.raises(OSError):
                context.wrap_socket(listener.accept()[0], server_side=True)

        threading.Thread(target=shake_hands, daemon=True).start()
        address = f"https://127.0.0.1:{listener.getsockname()[1]}"
        monkeypatch.setenv("OLLAMA_HOST" if provider == "ollama" else f"{provider.upper()}_BASE_URL", address)
        assert f"the certificate of {address} is not trusted (self" in cli(RUN, f"{provider}:x", status=1).err
