"""The list that draws only its visible rows."""

import pytest
from textual.app import App
from textual.content import Content
from textual.scroll_view import ScrollView

from workbench.tui.widgets.line_list import LineList


def numbered_row(index, width):
    return Content.styled(f"row {index}", "red")


def cells(strips):
    """Return each visible character with its style."""
    pieces = [piece for strip in strips for piece in strip]
    return [(letter, piece.style) for piece in pieces for letter in piece.text if letter != " "]


@pytest.mark.parametrize("no_color", [False, True])
async def test_a_scrolled_list_looks_as_textual_would_draw_it(no_color, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1") if no_color else monkeypatch.delenv("NO_COLOR", raising=False)
    app = App()
    async with app.run_test(size=(40, 10)) as pilot:
        rows = LineList(numbered_row)
        await app.mount(rows)
        rows.fill(50)
        await pilot.pause()
        rows.move_to(30)
        await pilot.pause()

        whole = rows.outer_size.region
        drawn = rows.render_lines(whole)
        assert [line.text.strip() for line in drawn[-2:]] == ["row 29", "▶row 30"]
        assert {line.cell_length for line in drawn} == {40}
        assert cells(drawn) == cells(ScrollView.render_lines(rows, whole))


async def test_the_cursor_stays_in_view_when_it_moves_straight_after_the_list_is_filled():
    app = App()
    async with app.run_test(size=(40, 10)) as pilot:
        rows = LineList(numbered_row)
        await app.mount(rows)
        await pilot.pause()

        rows.fill(50)
        rows.move_to(30)
        await pilot.pause()

        assert rows.render_line(9).text.strip() == "▶row 30"
        assert rows.vertical_scrollbar.position == 21
