import pytest

from tests.support.server import KEY, Reply

EACH = pytest.mark.parametrize("provider", ["groq", "anthropic", "openai", "ollama"])


@pytest.fixture(autouse=True)
def one_case(cases):
    cases(1)


@EACH
def test_a_response_is_stored_with_its_usage_timing_and_reasoning(provider, server, cli, sql):
    server.script = lambda call: Reply("word\u2028 0", reasoning="Let me see.")
    cli(f"run -m {provider}:x --data cases.jsonl")
    columns = "response, reasoning, correct, input_tokens, output_tokens, first_token_s <= latency_s, truncated"
    assert sql(f"SELECT {columns} FROM results") == [("word\u2028 0", "Let me see.", 1, 100, 10, 1, 0)]
    assert server.calls[0].key == ("" if provider == "ollama" else KEY)
    assert server.calls[0].body["messages"] == [{"role": "user", "content": "Say 0"}]


@EACH
def test_a_response_that_hit_the_limit_is_marked(provider, server, cli, sql):
    server.script = lambda call: Reply("word", truncated=True)
    assert "hit the token limit" in cli(f"run -m {provider}:x --data cases.jsonl").out
    assert sql("SELECT status, truncated FROM results") == [("ok", 1)]


@EACH
def test_models_are_listed_live(provider, server, cli):
    assert cli("models", provider).out == f"{provider}:scripted\n{provider}:scripted-2\n"


def test_a_named_endpoint_takes_its_key_from_dotenv(server, cli, configure, home):
    configure(f'[endpoints.lab]\nbase_url = "{server.url}/v1"\nkey_env = "LAB_KEY"')
    assert "LAB_KEY is not set" in cli("run -m lab:x --data cases.jsonl", status=2).err
    (home / ".env").write_text("LAB_KEY=from-the-file\n")
    server.script = lambda call: "word 0"
    cli("run -m lab:x --data cases.jsonl")
    assert [call.key for call in server.calls] == ["from-the-file"]


def test_a_proxy_is_not_used_for_this_machine(server, cli, monkeypatch, dead_address):
    monkeypatch.setenv("HTTP_PROXY", dead_address)
    monkeypatch.setenv("NO_PROXY", "")
    server.script = lambda call: "word 0"
    assert cli("run -m ollama:x --data cases.jsonl --format json").figure()["k"] == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_refused_parameter_is_left_out_and_the_user_is_told_once(provider, server, cli, cases, sql):
    cases(3)
    refusal = Reply(status=400, error="Unsupported value: 'temperature' does not support 0.5 with this model.")
    server.script = lambda call: refusal if "temperature" in call.body else "word"
    ran = cli(f"run -m {provider}:x --data cases.jsonl --temperature 0.5")
    assert ran.err.count('does not support "temperature"') == 1
    assert sql("SELECT count(*) FROM responses WHERE error IS NULL AND parameters NOT LIKE '%temperature%'") == [(3,)]


def test_cost_comes_from_the_price_list_or_the_config_and_is_else_unknown(server, cli, configure, sql):
    import genai_prices

    configure('[prices."groq:own"]\ninput = 2\noutput = 10')
    server.script = lambda call: "word"
    usage = genai_prices.Usage(input_tokens=100, output_tokens=10)
    listed = float(genai_prices.calc_price(usage, "openai/gpt-oss-20b", provider_id="groq").total_price)
    ran = cli("run -m groq:own -m groq:openai/gpt-oss-20b -m groq:unlisted --data cases.jsonl")
    costs = dict(sql("SELECT model, cost_usd FROM results"))
    assert costs == {
        "groq:own": pytest.approx(0.0003),
        "groq:openai/gpt-oss-20b": pytest.approx(listed),
        "groq:unlisted": None,
    }
    assert "spent unknown" in ran.out


def test_a_key_that_a_server_quotes_reaches_no_output_or_file(server, cli, home):
    server.script = lambda call: Reply(status=401, error=f"Incorrect API key provided: {call.key}")
    texts = [cli("run -m groq:x --data cases.jsonl", status=1), cli("export"), cli("doctor")]
    assert all(KEY not in ran.out + ran.err for ran in texts)
    assert "GROQ_API_KEY" in texts[0].err
    assert all(KEY.encode() not in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("model", "parameter"),
    [("openai:gpt-6.2-sol", "service_tier=priority"), ("anthropic:claude-opus-5-5", "speed=fast")],
)
def test_a_premium_tier_costs_twice_as_much_in_the_estimate_and_under_a_cap(model, parameter, server, cli, cases):
    cases(20)
    server.script = lambda call: "word"
    run = f"run --data cases.jsonl --format json -m {model}"
    standard, premium = (cli(f"{run} --dry-run {more}").json["estimates"][0] for more in ("", f"--param {parameter}"))
    assert premium["cost"] == pytest.approx(2 * standard["cost"])
    cap = cli(run).json["spent"]
    capped = cli(f"{run} --param {parameter} --max-cost {cap * 1.01}", status=1).json
    assert (capped["pending"], capped["spent"]) == (10, pytest.approx(cap))


def test_ollama_gets_other_providers_parameters_under_its_own_names(server, cli):
    given = ("repetition_penalty=1.3", "stop=END", 'response_format={"type":"json_object"}', "reasoning_effort=none")
    ran = cli("run -m ollama:x --task noise --noise 0 --limit 1 --format json", *(f"--param={one}" for one in given))
    (call,) = server.calls
    assert call.body["options"] == {"num_predict": 1024, "repeat_penalty": 1.3, "stop": ["END"]}
    assert (call.body["format"], call.body["think"]) == ("json", False)
    assert not any("without that parameter" in note for note in ran.json["notes"])


def test_a_sweep_over_what_ollama_ignores_says_so(server, cli):
    ran = cli("run -m ollama:x --task noise --noise 0 --limit 1 --vary top_a=0.1,0.9 --format json")
    assert all(call.body["options"] == {"num_predict": 1024} for call in server.calls)
    assert 'does not support "top_a" = 0.9, so it is left out' in ran.err
    assert "top_a 0.9: some requests were sent without that parameter" in " ".join(ran.json["notes"])
