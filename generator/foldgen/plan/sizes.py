"""Arithmetic on sizes. Each is a number, unless only the C compiler knows how large a type is.

Then it is a constant expression, in the macros of foldgen/core/opaque.h.
"""

from collections.abc import Iterable

from ..model.datatypes import DataType
from ..model.streams import Stream

Size = int | str


def of_raw(datatype: DataType) -> Size:
    return f"sizeof({datatype.raw})" if datatype.opaque else datatype.raw_size


def of_stream(stream: Stream) -> Size:
    """Its bytes for each item."""
    return times(
        stream.count, f"sizeof({stream.c})" if stream.type.opaque else stream.element_layout[0]
    )


def total(sizes: Iterable[Size]) -> Size:
    listed = list(sizes)
    known, others = (
        sum(s for s in listed if isinstance(s, int)),
        [s for s in listed if isinstance(s, str)],
    )
    terms = [*others, str(known)] if known else others
    return known if not others else terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"


def times(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    return b if a == 1 else a if b == 1 else f"{a} * {b}"


def least(a: Size, b: Size) -> Size:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else f"FG_MIN({a}, {b})"


def greatest(a: Size, b: Size) -> Size:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else f"FG_MAX({a}, {b})"


def by_size(size: Size, limit: int, within: Size, beyond: Size) -> Size:
    if isinstance(size, int):
        return within if size <= limit else beyond
    return f"({size} <= {limit} ? {within} : {beyond})"


def fit(size: Size, room: int) -> Size:
    """How many things of this size fit in `room`, as a power of two from 1 to 32."""
    if isinstance(size, str):
        return f"FG_FIT({size}, {room})"
    return min(1 << max(room // size, 1).bit_length() - 1, 32)


def chunk(size: Size, length: int) -> Size:
    """How many consecutive items a thread takes: `length` bytes of them, or as many more as make
    whole 16-byte accesses, if those fit in its registers."""
    if isinstance(size, str):
        return f"FG_CHUNK({size}, {length})"
    grain = min(size & -size, 16)
    return greatest(fit(size, length), 16 // grain if size <= 8 * grain else 1)


def words(size: Size) -> Size:
    return (size + 3) // 4 if isinstance(size, int) else f"FG_WORDS({size})"


def parts(size: Size, most: int) -> Size:
    """The 16-byte parts of a chunk that pass through shared memory at once, if it has several."""
    return by_size(
        size, 16, 0, least(size // 16 if isinstance(size, int) else f"{size} / 16", most)
    )
