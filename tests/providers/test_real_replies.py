"""Replies through the real SDKs: our own small ones, and providers' real ones where ../shared is present."""

import json
from pathlib import Path

import pytest

from tests.support.scripts import says_the_word
from tests.support.server import Reply

_OWN = Path(__file__).parent.parent / "fixtures/replies.jsonl"
_SHARED = sorted((Path(__file__).resolve().parents[3] / "shared/data/providers").glob("replies*.jsonl"))
ROWS = [json.loads(line) for file in (_OWN, *_SHARED) for line in file.read_text().splitlines()]


def script_for(row):
    body = "".join(f"{event}\n\n" for event in row["events"]) if "events" in row else json.dumps(row["body"])

    def script(call):
        applies = (
            call.number < row.get("times", 10**9)
            and call.body.get(row.get("when", "model"), False) is not False
            and call.limit <= row.get("while_limit_at_most", 10**9)
        )
        return Reply(raw=body, status=row["status"], headers=row["headers"]) if applies else says_the_word(call)

    return script


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_each_has_its_outcome(row, server, cli, cases, configure, sql, no_backoff):
    cases(12)
    configure(f'[endpoints.compatible]\nbase_url = "{server.url}/v1"')
    server.script, outcome = script_for(row), row["outcome"]
    model = f"{row['provider']}:{row.get('model', 'x')}"
    status = None if outcome == "any" else int(outcome != "all")
    ran = cli("run --data cases.jsonl --format json -m", model, *row.get("args", ()), status=status)
    if outcome != "any":
        assert ran.figure()["n"] == {"all": 12, "all but one": 11}.get(outcome, 0)
        assert (" stopped: " in ran.err) == (outcome == "stops")
    if outcome == "stops":
        assert len(server.calls) <= 8 and ran.json["pending"] >= 4
    assert row.get("says", "") in ran.err
    assert all(row.get("sends", "model") in call.body for call in server.calls)
    for key, column in (("cost", "cost_usd"), ("output_tokens", "output_tokens")):
        if key in row:
            assert sql(f"SELECT DISTINCT {column} FROM results") == [(pytest.approx(row[key]),)]
