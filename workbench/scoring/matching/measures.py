"""Units of measurement, and whether two amounts in them are the same."""

import re
from decimal import Decimal
from typing import NamedTuple

# For each kind of quantity, its units: a size, and then its names. Sizes of 0 do not convert.
_KINDS = {
    "length": "0.001 mm millimetre millimeter|0.01 cm centimetre centimeter|1 m metre meter|1000 km kilometre kilometer"
    "|0.0254 inch inche|0.3048 ft foot feet|0.9144 yard|1609.344 mile",
    "mass": "0.000001 mcg μg microgram|0.001 mg milligram|1 g gram|1000 kg kilogram|0 tonne ton|453.592 lb",
    "volume": "0.001 ml millilitre milliliter|1 litre liter|0 gallon",
    "time": "0.001 ms millisecond|1 second sec|60 minute min|3600 hour hr|86400 day daily 天|604800 week weekly",
    "calendar": "1 month monthly 月|12 year yearly annually 年|120 decade",
    "power": "1 kw kilowatt|1000 mw megawatt|1000000 gw gigawatt",
    "data": "0.001 kb kilobyte|1 mb megabyte|1000 gb gigabyte|1000000 tb terabyte",
    "temperature": "0 °c celsius centigrade|0 °f fahrenheit",
    "clock": "0 am a.m|0 pm p.m",
}
_AFTER_A_NUMBER = re.compile(
    r"[ -]?(?:(?:degrees?|per|an?|business|working|calendar) |/|个)?(° ?[cf]\b|[ap]\.m\b|[^\W\d\u3400-\u9fff]+|\w)"
)


class Measure(NamedTuple):
    kind: str
    name: str
    size: Decimal


_MEASURES = {
    name: Measure(kind, names[0], Decimal(size))
    for kind, units in _KINDS.items()
    for size, *names in map(str.split, units.split("|"))
    for name in names
}


def measure_at(text: str, end: int) -> Measure | None:
    """That of the number which ends here in folded `text`."""
    word = found[1].replace(" ", "") if (found := _AFTER_A_NUMBER.match(text, end)) else ""
    return _MEASURES.get(word) or _MEASURES.get(word.removesuffix("s"))


def converts(value: Decimal, measure: Measure, to: Decimal, wanted: Measure) -> bool:
    """Whether an amount in another unit is the wanted one."""
    if measure == wanted or measure.kind != wanted.kind or not (measure.size and wanted.size):
        return False
    return value * measure.size == to * wanted.size
