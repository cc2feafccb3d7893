"""The signs that stand for a figure's remarks in a narrow table."""

import pytest

from workbench.reports.blocks import Rate, Table
from workbench.reports.layout import lay_out
from workbench.reports.names import ModelNames


def narrow_text(*rates):
    table = Table(["model", *"abcd"[: len(rates)]], [["x", *rates]], numeric=range(1, len(rates) + 1))
    lines = lay_out([table], 30, ModelNames(), interactive=True)
    return " ".join("".join(piece.text for piece in line) for _, line in lines)


@pytest.mark.parametrize(
    ("remark", "legend"),
    [
        ({"failed": 2}, '"!" marks a figure that leaves out failed requests.'),
        ({"unscored": 2}, '"!" marks a figure that leaves out unscored responses.'),
        ({"stopped_early": True}, '"!" marks a figure that comes from a run that stopped early.'),
        ({"doubtful": True}, '"!" marks a figure that depends on a weak judge.'),
        (
            {"borderline_range": (0.1, 1)},
            '"?" marks a figure that borderline verdicts could move past its interval.',
        ),
    ],
)
def test_each_sign_is_explained_by_what_it_stands_for_in_this_table(remark, legend):
    plain = Rate(1, 0.7, 1, 10)
    text = narrow_text(Rate(1, 0.7, 1, 10, **remark), plain, plain)
    assert legend in text and text.count("marks a figure") == 1


def test_a_table_that_has_room_for_its_remarks_has_no_legend():
    text = narrow_text(Rate(1, None, None, 10, failed=2))
    assert "2 failed" in text and "marks" not in text
