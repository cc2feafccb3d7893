"""Drawing charts as SVG, PDF or PNG with matplotlib, which is imported only when a figure is drawn."""

import io
import logging
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from workbench.reports.blocks import Chart, Curves, Intervals
from workbench.reports.names import ModelNames
from workbench.text import visible

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
_MARKERS = "os^DvPX*"
_DASHES = ("-", "--", ":", "-.")
INK = "#111112"
"""The colour of text and axes. The HTML page replaces it, so that it follows the page's theme."""
_WIDTH = 6.4  # inches
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rgb-workbench",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.axisbelow": True,
    "grid.alpha": 0.35,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
}
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global


def _texts(chart: Chart) -> list[str]:
    labels = [*chart.lines, *chart.ticks] if isinstance(chart, Curves) else [point.label for point in chart.points]
    return [chart.title, chart.note, *labels]


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Return installed fonts that cover the text between them, and the characters that no font has."""
    from matplotlib import font_manager

    families = ["DejaVu Sans"]
    default = font_manager.get_font(font_manager.findfont(families[0]))
    missing = {char for char in text if char.isprintable() and not default.get_char_index(ord(char))}
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: "Sans" not in font.name) if missing else ():
        if font.name in families or "Last Resort" in font.name or not missing:
            continue
        face = font_manager.get_font(font.fname)
        if covered := {char for char in missing if face.get_char_index(ord(char))}:
            families.append(font.name)
            missing -= covered
    return families, missing


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "capsize": 2.5}


def _draw_curves(axes: "Axes", chart: Curves, names: ModelNames) -> None:
    handles = []
    has_lines = any(len(line) > 1 for line in chart.lines.values())
    for index, line in enumerate(chart.lines.values()):
        shift = has_lines * min(0.012, 0.08 / len(chart.lines)) * (index - (len(chart.lines) - 1) / 2)
        errors = [
            [100 * max(0, gap) for gap in gaps]
            for gaps in zip(*((p.value - p.low, p.high - p.value) for p in line), strict=True)
        ]
        places = [chart.ticks[point.x] + shift for point in line]
        dashes = _DASHES[index // len(_COLOURS) % len(_DASHES)] if has_lines else "none"
        values = [100 * point.value for point in line]
        handles.append(axes.errorbar(places, values, errors, linestyle=dashes, elinewidth=0.8, **_look(index)))
    is_crowded = min(b - a for a, b in pairwise(chart.ticks.values())) < 0.012 * max(map(len, chart.ticks))
    axes.set_xticks(list(chart.ticks.values()), [visible(tick) for tick in chart.ticks], rotation=60 * is_crowded)
    axes.set(xlabel=chart.x_title, ylabel=f"{chart.y_title} (%)", ylim=(-3, 103))
    axes.grid(axis="y")
    captions = [textwrap.fill(names.shorten(visible(caption)), 28) for caption in chart.lines]
    axes.legend(handles, captions, frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)


def _draw_intervals(axes: "Axes", chart: Intervals, names: ModelNames) -> None:
    models = [next((model for _, model in names.split(point.label) if model), "") for point in chart.points]
    distinct = list(dict.fromkeys(models))
    for row, (point, model) in enumerate(zip(chart.points, models, strict=True)):
        errors = [[100 * max(0, point.value - point.low)], [100 * max(0, point.high - point.value)]]
        axes.errorbar([100 * point.value], [row], xerr=errors, linestyle="none", **_look(distinct.index(model)))
    labels = [textwrap.fill(names.shorten(visible(point.label)), 45) for point in chart.points]
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    unit = "percentage points" if chart.signed else "%"
    axes.set(xlabel=f"{chart.x_title} ({unit})", ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="x")
    if chart.signed:
        axes.axvline(0, color=INK, linewidth=0.8)
    else:
        axes.set_xlim(-2, 102)


def _height(chart: Chart) -> float:
    return max(3.9, 0.25 * len(chart.lines)) if isinstance(chart, Curves) else 1.6 + 0.26 * len(chart.points)


def _figure(charts: Sequence[Chart], names: ModelNames, with_titles: bool = True) -> "Figure":
    from matplotlib.figure import Figure

    names = names.for_print()
    heights = list(map(_height, charts))
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    for chart, (part,) in zip(
        charts, figure.subfigures(len(charts), squeeze=False, height_ratios=heights), strict=True
    ):
        axes = part.subplots()
        if isinstance(chart, Curves):
            _draw_curves(axes, chart, names)
        else:
            _draw_intervals(axes, chart, names)
        if with_titles:
            part.suptitle(textwrap.fill(names.shorten(visible(chart.title)), 70), fontsize=11)
            note = f"Bars show 95% intervals. {names.shorten(visible(chart.note))}"
            part.supxlabel(textwrap.fill(note, 110), fontsize=7)
    return figure


@contextmanager
def _styled(charts: Sequence[Chart], needs_fonts: bool) -> Iterator[None]:
    import matplotlib

    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    families, missing = _fonts_for("".join(text for chart in charts for text in _texts(chart)))
    if missing and needs_fonts:
        message = "No installed font has the characters %s. Install one such as Noto Sans CJK, or export SVG."
        logging.getLogger("workbench").warning(message, "".join(sorted(missing))[:10])
    style: Any = _STYLE | {"font.family": [*families, "sans-serif"]}
    with _STYLE_LOCK, matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        yield


def to_figure(charts: Sequence[Chart], names: ModelNames, format: str) -> bytes:
    """Return the charts as one picture, or as a PDF with a page for each."""
    from matplotlib.backends.backend_pdf import PdfPages

    content = io.BytesIO()
    with _styled(charts, needs_fonts=format != "svg"):
        if format == "pdf":
            with PdfPages(content) as pages:
                for chart in charts:
                    pages.savefig(_figure([chart], names))
        else:
            _figure(charts, names).savefig(content, format=format, dpi=200)
    return content.getvalue()


def inline_svg(chart: Chart, names: ModelNames) -> str:
    """Return the chart as an SVG element for an HTML page, without its title."""
    content = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with _styled([chart], needs_fonts=False):
        _figure([chart], names, with_titles=False).savefig(
            content, format="svg", transparent=True, metadata=no_metadata
        )
    svg = re.sub(r' xmlns(?::xlink)?="[^"]*"', "", content.getvalue()[content.getvalue().index("<svg") :], count=2)
    return svg.replace(INK, "currentColor").replace("<svg", '<svg role="img"', 1)
