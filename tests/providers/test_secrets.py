"""A secret in an application's settings reaches that application, and nothing else."""

import json
import random
import re
import string

import pytest

from tests.support.application import Raw
from tests.support.driving import opened
from workbench import consent
from workbench.secrecy import url_with_secrets_replaced, with_secrets_replaced

SETTINGS = """
[applications.shop]
url = "{address}/hook/{path}/ask?auth={url_query}&lang=en"
answer = "answer"
documents = "sources"
headers = {{ Cookie = "theme=dark; sid={cookie}", X-Auth = "{header}", X-Tenant = "{odd_header}" }}
query = {{ client = "{query}" }}
parameters = {{ access_token = "{parameter}", top_k = 3 }}

[applications.shop.body]
query = "{{question}}"
api_key = "{body}"
user = {{ ref = ["{nested}"] }}
note = "Please use {in_prose} for this."
token = "{{access_token}}"
k = "{{top_k}}"
model = "gpt-4o-mini"
"""
PLACES = sorted(set(re.findall(r"(?<!\{)\{(\w+)\}", SETTINGS)) - {"address"})


def random_markers(seed):
    luck = random.Random(seed)
    alphabet = luck.choice([string.hexdigits[:16], string.ascii_letters + string.digits])
    return {place: "".join(luck.choices(alphabet, k=luck.randint(16, 40))) for place in PLACES}


def echo(request):
    everything = json.dumps([request.path, request.headers, request.body])
    if request.body["query"] == "Say 1":
        return Raw([json.dumps({"detail": everything}).encode()], status=422)
    if request.body["query"] == "Say 2":
        return {"padding": "x" * 100, "unexpected": everything}
    return {"answer": f"word 0 {everything}", "sources": [{"text": everything, "id": request.body["api_key"]}]}


@pytest.mark.parametrize("seed", range(3))
def test_a_marker_in_any_setting_appears_in_no_output_and_no_file(seed, shop, cli, cases, configure, home):
    markers = random_markers(seed)
    configure(SETTINGS.format(address=shop.url, **markers))
    shop.script = echo
    commands = [f"run -m app:shop --concurrency 1 --data {cases(3).name} --verbose", "init", "runs", "export 1"]
    commands += ["export 1 --format csv", *(f"report 1 --format {format}" for format in ("json", "html", "md"))]
    outputs = [cli(command, status=None) for command in commands]
    assert "HTTP 422" in outputs[-1].out and "[key]" in outputs[3].out

    sent = json.dumps(vars(shop.requests[0]))
    (home / "config/config.toml").unlink()
    files = [path.read_bytes().decode("latin-1") for path in home.rglob("*") if path.is_file()]
    written = "".join([*files, *(output.out + output.err for output in outputs)])
    assert [place for place, marker in markers.items() if marker not in sent] == []
    assert [place for place, marker in markers.items() if marker[:10] in written] == []


def test_the_project_that_init_writes_sends_the_same_request(shop, cli, cases, configure, home, monkeypatch):
    markers = random_markers(0)
    configure(SETTINGS.format(address=shop.url, **markers))
    cli("run -m app:shop --data", cases(1))
    assert "SHOP_AUTH (for url.auth), SHOP_COOKIE (for headers.Cookie)" in cli("init").err
    configure("")
    values = {"PATH": "path", "AUTH": "url_query", "X_AUTH": "header", "X_TENANT": "odd_header", "CLIENT": "query"}
    values |= {"ACCESS_TOKEN": "parameter", "API_KEY": "body", "REF": "nested", "NOTE": "in_prose"}
    for name, place in values.items():
        monkeypatch.setenv(f"SHOP_{name}", markers[place])
    assert "SHOP_COOKIE is not set" in cli("gate", status=2).err
    monkeypatch.setenv("SHOP_COOKIE", f"theme=dark; sid={markers['cookie']}")
    cli("gate")
    assert shop.requests[-1] == shop.requests[0]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("k", 5),
        ("stream", True),
        ("mode", "streaming"),
        ("user", "eval-bot"),
        ("index", "products_v2"),
        ("language_code", "en-US"),
        ("api-version", "2024-10-21-preview"),
        ("model", "meta-llama/Llama-3.3-70B-Instruct"),
        ("name", "claude-haiku-4-5-20251001"),
        ("model", "qwen2.5:7b"),
        ("system", "Answer in JSON, citing [1]. The key: brevity. 请用中文回答。"),
        ("api_key", "${SHOP_KEY}"),
        ("Authorization", "Bearer ${SHOP_KEY}"),
        ("Cookie", "sid=${SHOP_SESSION}"),
        ("session_id", "eval-{session}"),
        ("system", "Cite [doc1] on PostgreSQL, our state-of-the-art pay-as-you-go plan."),
        ("index", "ferry_docs_prod_v2_en"),
        ("sort_key", "date"),
    ],
)
def test_plainly_harmless_values_stay(key, value):
    assert with_secrets_replaced(value, ("body", key), lambda *_: "?") == value


@pytest.mark.parametrize(
    ("key", "value", "left"),
    [
        ("password", "sunshine", "?"),
        ("apiKey", "open sesame", "?"),
        ("Authorization", "Bearer abc", "Bearer ?"),
        ("tenant", "hunter22x9", "?"),
        ("client", "48213907752184630917", "?"),
        ("llm_access", "a1234567-b7654321-c9081726", "?"),
        ("pin", 4821, "?"),
        ("hook", "https://example.org/hook/Zk81mQp2Lx7v", "https://example.org/hook/?"),
        ("tenant", "my-secret-value", "?"),
        ("model", "sk-a8Fk29dLq0Zx", "?"),
        ("options", "lang=en&token=sunshine", "lang=en&token=?"),
        ("callback", "https://bob:sunshine@example.org/a", "https://?@example.org/a"),
    ],
)
def test_any_other_value_is_a_secret(key, value, left):
    assert with_secrets_replaced(value, ("body", key), lambda *_: "?") == left


def test_an_ordinary_address_has_no_secret():
    for url in ("${SHOP_URL}/v1/chat-messages", "https://example.org:8/api/knowledge-base-questions?lang=en"):
        assert url_with_secrets_replaced(url, lambda *_: "?") == url


def test_a_credential_cannot_be_a_parameter_of_a_run(shop, cli, cases, configure):
    configure(SETTINGS.format(address=shop.url, **random_markers(0)))
    refused = cli("run -m app:shop --param access_token=a8Fk29dLq0Zx --data", cases(1), status=2)
    assert "looks like a credential" in refused.err and "a8Fk" not in refused.err


@pytest.fixture
def project(shop, home, cases, monkeypatch):
    cases(1)
    monkeypatch.setenv("SHOP_URL", shop.url + "/")
    monkeypatch.setenv("CLOUD_LOGIN", "a8Fk29dLq0Zx")
    (home / "rgb-workbench.toml").write_text(
        '[applications.shop]\nurl = "${SHOP_URL}/ask"\nanswer = "answer"\n'
        'body = { query = "{question}", login = "${CLOUD_LOGIN}" }'
    )
    return f"sends the environment variable CLOUD_LOGIN to {shop.url.removeprefix('http://')}."


def test_a_project_names_the_variable_and_the_host(project, shop, cli):
    assert project in cli("run -m app:shop --data cases.jsonl").err
    assert (shop.requests[0].path, shop.requests[0].body["login"]) == ("/ask", "a8Fk29dLq0Zx")


def test_a_variable_that_the_folders_env_file_passes_on_is_named_too(project, cli, home, monkeypatch):
    monkeypatch.delenv("CLOUD_LOGIN")
    monkeypatch.setenv("BANK", "z9y8x7w6v5")
    (home / ".env").write_text("CLOUD_LOGIN=${BANK}")
    assert "CLOUD_LOGIN and BANK" in cli("run -m app:shop --data cases.jsonl").err


def test_a_providers_key_is_not_sent_in_a_projects_body(project, shop, cli, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "a8Fk29dLq0Zx")
    assert "is not sent there" in cli("run -m app:shop --data cases.jsonl", status=2).err and not shop.requests


async def test_the_workbench_asks_once_and_sends_nothing_after_a_refusal(project, shop):
    async with opened("app:shop", data="cases.jsonl") as tui:
        for key, requests in (("n", 0), ("y", 1)):
            await tui.press("r", wait=False)
            await tui.until("Allow this from now on?")
            assert "CLOUD_LOGIN" in tui.text
            await tui.press(key)
            assert len(shop.requests) == requests
        await tui.press("R")
        assert len(shop.requests) == 2
    assert consent.ask is None
