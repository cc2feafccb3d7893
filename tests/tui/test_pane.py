"""The scrolling pane of text."""

from textual.app import App
from textual.content import Content

from workbench.tui.widgets.pane import Pane


async def test_a_pane_scrolls_in_new_text_before_its_scrollbar_is_laid_out():
    app = App()
    async with app.run_test(size=(40, 10)) as pilot:
        pane = Pane()
        await app.mount(pane)
        await pilot.pause()

        pane.show(Content("\n".join(f"line {number}" for number in range(50))))
        pane.scroll_to(y=30, animate=False, immediate=True)
        await pilot.pause()

        assert pane.render_line(0).text.strip() == "line 30"
        assert pane.vertical_scrollbar.position == 30
