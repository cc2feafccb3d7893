"""Reading a Parquet file as records, with values of the types that the JSON reader gives."""

from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from workbench.datasets.reading import files
from workbench.datasets.reading.files import Numeral, Record, too_large_unpacked
from workbench.errors import WorkbenchError

PARQUET_SIGNATURE = b"PAR1"
"""A whole file both starts and ends with this."""


def _float_text(value: float, bits: int) -> str:
    """Return the shortest spelling that gives the same float of that width."""
    if bits >= 64:
        return repr(value)
    import numpy as np

    narrow = np.dtype(f"float{bits}").type(value)
    return repr(float(str(narrow)))


def _json_value(value: Any, arrow_type: Any) -> Any:
    """Convert one value. `arrow_type` is None where the schema does not give it."""
    if isinstance(value, list | tuple):
        item_type = arrow_type.value_type if arrow_type else None
        return _json_values(value, item_type)
    if isinstance(value, dict):
        field_types = {field.name: field.type for field in arrow_type.fields} if arrow_type else {}
        return {name: _json_value(item, field_types.get(name)) for name, item in value.items()}
    if isinstance(value, float):
        bits = arrow_type.bit_width if arrow_type else None
        return Numeral(_float_text(value, bits or 64))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"binary": len(value)}  # for example an image, which must not be read as text in any role
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, str | int | None):
        return value
    return str(value)


def _json_values(values: Iterable[Any], arrow_type: Any) -> list[Any]:
    return [_json_value(value, arrow_type) for value in values]


def _has_footer(path: Path) -> bool:
    footer_start = path.stat().st_size - len(PARQUET_SIGNATURE)
    if footer_start < 8:
        return False
    with path.open("rb") as file:
        file.seek(footer_start)
        return file.read() == PARQUET_SIGNATURE


def parquet_records(path: Path) -> Iterator[Record]:
    from arro3.io import read_parquet

    if not _has_footer(path):  # the reader would panic, and print a trace of its own
        raise WorkbenchError(f"{path} is not a readable Parquet file. It may be cut off. Write it again.")
    row_number = 0
    unpacked_bytes = 0
    try:
        for batch in read_parquet(path, batch_size=256):
            unpacked_bytes += batch.nbytes
            if unpacked_bytes > files.MAX_BYTES:
                raise too_large_unpacked(path)
            columns = [_json_values(column.to_pylist(), column.type) for column in batch.columns]
            for row in zip(*columns, strict=True):
                row_number += 1
                yield Record(f"{path}, row {row_number}", dict(zip(batch.column_names, row, strict=True)))
    except (WorkbenchError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic in the reader is not an Exception
        raise WorkbenchError(f"{path} is not a readable Parquet file ({str(error)[:100]}). Write it again.") from error
