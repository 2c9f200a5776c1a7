"""How the CPU finds prefixes within vectors: see templates/host/prefixes.j2."""

from ..model.operators import Operator

LANE_BYTES = 16
Picks = list[list[int]]


def picks_for(size: int, width: int) -> Picks:
    """Each value takes up those 1, 2, 4 and so on to its left in its lane, and then likewise the
    last of earlier lanes. Places past the vector's have the identity. The final pick spreads the
    total."""
    each, count = LANE_BYTES // size, width // size
    places, picks = range(count), []
    for gap in (1 << k for k in range(count.bit_length() - 1)):
        if gap < each:
            picks.append([k - gap + (count + each) * (k % each < gap) for k in places])
        else:
            picks.append([(k - gap) | (each - 1) if k >= gap else count + k for k in places])
    return [*picks, [count - 1] * count]


def plan_picks(operator: Operator) -> dict[int, Picks]:
    """By the vectors' bytes, for a number that is the same in any order. The widest have no quick
    shuffles of small items."""
    size = operator.type.raw_size
    return {width: picks_for(size, width) for width in (32, 64)[: 1 + (size >= 4)]}
