"""Renders charts as inline SVG. Their labels are HTML, so that they wrap instead of being cut off."""

from workbench.reports.blocks import Curves, Intervals, Point
from workbench.reports.html.escaping import escaped, with_names
from workbench.reports.names import COLOURS, ModelNames
from workbench.text import percent

# Lines of the same model have the same colour, so they differ in dash pattern and marker shape.
_DASHES = ("", "8 4", "2 3", "10 3 2 3")
_SHAPES = ("m0-5a5 5 0 1 0 .01 0z", "m-4.5-4.5h9v9h-9z", "m0-6 6 10h-12z", "m0-6 6 6-6 6-6-6z", "m0 6 6-10h-12z")
_LEFT = 50
_WIDTH = 760
_TOP = 12
_HEIGHT = 220
_LONGEST_TICK = 16


def _line(x1: object, y1: object, x2: object, y2: object, look: str = 'class="grid"') -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {look}/>'


def _label(x: object, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y + 4:.0f}" text-anchor="{anchor}">{escaped(text)}</text>'


def _marker(x: float, y: float, colour: str, shape: str, tip: str) -> str:
    return f'<path d="M{x} {y}{shape}" fill="{colour}"><title>{escaped(tip)}</title></path>'


def _y(rate: float) -> float:
    return round(_TOP + _HEIGHT * (1 - rate), 1)


def curves_html(chart: Curves, names: ModelNames) -> str:
    places = {tick: round(_LEFT + 60 + (_WIDTH - 120) * place) for tick, place in chart.ticks.items()}
    parts = []
    legend = []
    for number, (tick, x) in enumerate(places.items(), 1):
        parts.append(_label(x, _y(0) + 18, tick if len(tick) <= _LONGEST_TICK else f"({number})"))
        if len(tick) > _LONGEST_TICK:
            legend.append(f"<span>({number}) {escaped(tick)}</span>")
    for rate in (0, 0.25, 0.5, 0.75, 1):
        parts += [_line(_LEFT, _y(rate), _LEFT + _WIDTH, _y(rate)), _label(_LEFT - 8, _y(rate), percent(rate), "end")]
    colours: list[str] = []
    for index, (caption, points) in enumerate(chart.lines.items()):
        colour = names.first_colour(caption) or COLOURS[0]
        shape = _SHAPES[index % len(_SHAPES)]
        dashes = _DASHES[colours.count(colour) % len(_DASHES)]
        colours.append(colour)
        stroke = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}" fill="none"'
        # Each line is shifted sideways a little, so that it does not hide another.
        shift = round(min(6, 60 / len(chart.lines)) * (index - (len(chart.lines) - 1) / 2))
        corners = " ".join(f"{places[point.x] + shift},{_y(point.value)}" for point in points)
        parts.append(f'<polyline points="{corners}" {stroke}/>')
        for point in points:
            x = places[point.x] + shift
            parts.append(_line(x, _y(point.low), x, _y(point.high), f'stroke="{colour}" opacity=".3"'))
            parts.append(_marker(x, _y(point.value), colour, shape, f"{point.label}: {percent(point.value)}"))
        key = _line(0, 7, 44, 7, stroke) + _marker(22, 7, colour, shape, caption)
        legend.append(f'<span><svg width="44" height="14">{key}</svg> {with_names(caption, names)}</span>')
    size = f'viewBox="0 0 820 {_y(0) + 30}" width="820" height="{_y(0) + 30}"'
    picture = f'<svg role="img" aria-label="{escaped(chart.title)}" {size}>{"".join(parts)}</svg>'
    return f'{picture}<div class="legend">{"".join(legend)}</div>'


def intervals_html(chart: Intervals, names: ModelNames) -> str:
    lowest = -1 if chart.signed else 0
    ticks = [lowest + (1 - lowest) * step / 4 for step in range(5)]

    def x(value: float) -> str:
        return f"{5 + 90 * (value - lowest) / (1 - lowest):.1f}%"

    def row(point: Point) -> str:
        colour = names.first_colour(point.label) or COLOURS[0]
        parts = [_line(x(tick), -5, x(tick), 25) for tick in ticks]
        parts.append(_line(x(point.low), 10, x(point.high), 10, f'stroke="{colour}" stroke-width="2"'))
        parts.append(f'<circle cx="{x(point.value)}" cy="10" r="5" fill="{colour}"/>')
        return f"<tr><td>{with_names(point.label, names)}</td><td><svg>{''.join(parts)}</svg></td></tr>"

    scale = "".join(_label(x(tick), 10, f"{tick * 100:+.0f}" if chart.signed else percent(tick)) for tick in ticks)
    return f'<table class="plot">{"".join(map(row, chart.points))}<tr><td></td><td><svg>{scale}</svg></td></tr></table>'
