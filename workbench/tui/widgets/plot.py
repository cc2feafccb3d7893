"""A rate against the noise, or against a swept axis."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static
from textual_plotext import PlotextPlot

from workbench.reports.blocks import Curves
from workbench.text import one_line
from workbench.tui.style import look

# Mid tones, which show on light and dark themes alike. The markers tell lines apart without them.
_COLOURS = ((66, 145, 230), (226, 120, 40), (30, 165, 120), (204, 110, 175), (170, 150, 30), (130, 130, 240))
_MARKERS = "●■▲◆○□△"


class Plot(Vertical):
    DEFAULT_CSS = "Plot { & > PlotextPlot { height: 1fr; } & > Static { height: auto; padding: 0 1; } }"

    def compose(self) -> ComposeResult:
        yield PlotextPlot()
        yield Static()

    def draw(self, curves: Curves) -> None:
        canvas, legend = self.query_one(PlotextPlot), []
        plot, self.border_title = canvas.plt, look.line(curves.title)
        plot.clear_data()
        for index, (name, points) in enumerate(curves.lines.items()):
            colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
            xs, ys = [curves.ticks[point.x] for point in points], [point.value * 100 for point in points]
            plot.plot(xs, ys, color=colour, marker="braille")
            plot.scatter(xs, ys, color=colour, marker=marker)
            legend.append(Content.assemble((f"{marker} ", "rgb({},{},{})".format(*colour)), look.line(name)))
        plot.xticks(list(curves.ticks.values()), [one_line(tick, 12) for tick in curves.ticks])
        plot.yticks([0, 25, 50, 75, 100], ["0%", "25%", "50%", "75%", "100%"])
        plot.ylim(0, 100)
        canvas.refresh()
        self.query_one(Static).update(look.lines(*legend))
