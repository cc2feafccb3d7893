"""The order of a chart's bars."""

import re


def test_bars_are_in_order_of_noise_whatever_the_order_of_the_runs(server, cli):
    for conditions in ("noise --noise 0.8", "rejection", "noise --noise 0.2"):
        cli(f"run -m groq:a -m groq:b --limit 2 --task {conditions}")
    chart = cli("board").out.partition("Each task's main rate")[2]
    titles = re.findall(r"noise \d+%|rejection", chart)
    assert list(dict.fromkeys(titles)) == ["noise 20%", "noise 80%", "rejection"]
