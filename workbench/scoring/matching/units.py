"""Units of measurement, and whether two amounts in them are the same."""

import re
from decimal import Decimal
from typing import NamedTuple

# The units of each kind of quantity, separated by bars. Each has a size, then its names. Size 0 cannot be converted.
_UNITS_BY_KIND = {
    "length": "0.001 mm millimetre millimeter|0.01 cm centimetre centimeter|1 m metre meter|1000 km kilometre kilometer"
    "|0.0254 inch inche|0.3048 ft foot feet|0.9144 yard|1609.344 mile",
    "mass": "0.000001 mcg μg microgram|0.001 mg milligram|1 g gram|1000 kg kilogram|0 tonne ton|453.592 lb",
    "volume": "0.001 ml millilitre milliliter|1 litre liter l|0 gallon",
    "time": "0.001 ms millisecond|1 second sec|60 minute min|3600 hour hr|86400 day daily 天|604800 week weekly",
    "calendar": "1 month monthly 月|12 year yearly annually 年|120 decade",
    "power": "1 kw kilowatt|1000 mw megawatt|1000000 gw gigawatt",
    "energy": "1 j joule|1000 kj kilojoule|4.184 cal calorie|4184 kcal kilocalorie|1055.06 btu|3600000 kwh",
    "force": "1 n newton|1000 kn kilonewton|0.00001 dyne",
    "pressure": "1 pa pascal|1000 kpa|1000000 mpa|100000 bar|101325 atm|133.322 torr mmhg|6894.76 psi",
    "frequency": "1 hz hertz|1000 khz|1000000 mhz|1000000000 ghz",
    "data": "0.001 kb kilobyte|1 mb megabyte|1000 gb gigabyte|1000000 tb terabyte",
    "temperature": "0 °c celsius centigrade|0 °f fahrenheit",
    "clock": "0 am a.m|0 pm p.m",
}
_WORD_AFTER_NUMBER = re.compile(
    r"[ -]?(?:(?:degrees?|per|an?|business|working|calendar) |/|个)?(° ?[cf]\b|[ap]\.m\b|[^\W\d\u3400-\u9fff]+|\w)"
)


class Unit(NamedTuple):
    kind: str
    name: str
    """The first of its names."""
    size: Decimal
    """The unit's size relative to the other units of its kind."""


def _units_by_name() -> dict[str, Unit]:
    units = {}
    for kind, definitions in _UNITS_BY_KIND.items():
        for definition in definitions.split("|"):
            size, *names = definition.split()
            for name in names:
                units[name] = Unit(kind, names[0], Decimal(size))
    return units


_UNITS = _units_by_name()


def unit_after(text: str, offset: int) -> Unit | None:
    """Return the unit of the number that ends at `offset` in folded `text`."""
    match = _WORD_AFTER_NUMBER.match(text, offset)
    if match is None:
        return None
    word = match[1].replace(" ", "")
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def is_conversion(value: Decimal, unit: Unit | None, expected_value: Decimal, expected_unit: Unit | None) -> bool:
    """Return whether an amount is the expected one, converted to another unit."""
    if unit is None or expected_unit is None:
        return False
    if unit == expected_unit or unit.kind != expected_unit.kind:
        return False
    if not unit.size or not expected_unit.size:
        return False
    return value * unit.size == expected_value * expected_unit.size
