"""How a unit's loops run on the CPU."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..model.datatypes import SCALARS
from ..model.folds import Fold
from ..model.operators import Operator
from ..model.streams import Stream
from ..model.units import Unit
from ..model.vocabulary import INEXACT_MATH
from . import sizes
from .chunks import is_packed, is_plain, item_bytes, stream_sizes
from .hazards import Hazards, skips_items
from .host_scans import Picks, plan_picks
from .keys import Keys, plan_keys
from .sizes import Size
from .work import is_heavy, work

STRETCH = 64
SUM_LEAF = 65536
"""One partial result is kept for each stretch, so a leaf can be long."""
LANEWISE_LEAF = 32768
"""For operators that keep no partial results."""
CACHED_LEAF = 16384
"""For a leaf that is read several times."""

STAGED_BYTES = 20480
"""The most that a leaf's values take on the stack."""
MOST_LANE_BYTES = 128
"""Each lane of a stretch keeps a total on the stack."""
LONG_RUN = 1024
"""The items that repay joining those lanes, beside a loop that the compiler vectorises."""
ANY_ROWS = 1024
"""Of the lines that go side by side, if any grouping gives the same bits."""
EXACT_ROWS = 256
"""Of the lines with exact sums, which take turns while the cache holds that many of each."""
LEAST_WORKSPACE, LIMBS_BYTES = 256 << 10, 552
HANDFUL_WORK = 48
"""Instructions for an item of the shortest segments, which are unrolled."""
BITS_LEAF = 1024
"""The items of a transform whose bits are spread at once."""

Method = Literal[
    "ordered", "summed", "norm", "unordered", "quartered", "indexed", "counted", "flagged", "exact"
]


@dataclass(frozen=True)
class Total:
    """How an unordered leaf holds one: as an accumulator, or as an ordinal of host/lanes.h."""

    type: str
    combine: str
    entered: str = "%s"
    left: str = "%s"
    """Formats that make one from an accumulator, and an accumulator from one."""


@dataclass(frozen=True)
class Leaves:
    """How the innermost loops fold."""

    method: Method
    """Its macro."""
    impl: str
    """The start of its functions' names."""
    folded: Operator
    member: str
    """Its part of the unit's accumulator."""
    operator: Operator
    """The one whose tree the loops take."""
    kept: str
    """The type in which a staged pass leaves each item's value."""
    levels: Size
    """The room for a leaf's partial results."""
    padding: str
    """A value that changes no result, if that fills out the last stretch of a leaf."""
    lane: Total
    running: Total
    least_for_lanes: int
    """The items from which an unordered leaf has a total in each lane, or 0 if it never does."""

    @property
    def sums(self) -> bool:
        return self.method in ("norm", "summed")

    @property
    def template(self) -> str:
        files = {"ordered": "folds", "summed": "folds", "norm": "norms"}
        return f"host/{files.get(self.method, 'lanes')}.j2"


@dataclass(frozen=True)
class HostPlan:
    qualifiers: str
    """Of its loops: see foldgen/platform/vectoriser.h."""
    widens: bool
    """Whether a leaf's float sums have a version for the widest vectors: see host/widths.h."""
    widths: str
    """Of a loop that may narrow a total to its result."""
    unrolls: bool
    """Whether a stretch may be unrolled, and left for the compiler to pack."""
    masks: bool
    """Whether a float sum's last stretch is taken whole, by loads that AVX can mask.
    Otherwise it is padded first, and reading it back waits for those stores."""
    by_fours: bool
    """Whether a transform's loop is so short that it should be unrolled."""
    independent: bool
    """Whether no item may touch memory that another writes."""
    gathers: bool
    """Whether its loops fold items that are not consecutive in memory."""
    unstrided: str
    """If a flat unit has strides, the test that they are all 1."""
    prefetches: bool
    stream_bytes: dict[str, Size]
    loops: list[str]
    """The forms that have loops of their own, in templates/host."""
    description: str
    """The type of the struct that hands those to the runtime."""
    members: dict[str, Size]
    checks_arguments: bool
    """Whether only the C compiler can tell that they fit in a kernel's."""
    checks_overlaps: bool
    """Whether its plain form must check more than any reduction does."""
    checks_limbs: str
    """The bytes of its accumulator, if its exact sums may need more than the least workspace."""
    delivers_bound: bool
    """Whether a `finish` may see a pointer param, which a state's result is never given."""
    leaf: Size
    """The most items in a leaf."""
    leaves: list[Leaves]
    """One, or one for each part of the accumulator. Each then goes over a leaf, which stays in the
    cache, in its own best way."""
    apart: bool
    staged: bool
    """Whether a first pass takes each item once, and leaves their values in arrays for those."""
    windowed: bool
    """Whether that pass instead takes a stretch at a time, when the method is about to."""
    straight: bool
    """Whether its line has one level, so that it needs no cursor."""
    copies: bool
    """Whether it only copies a float sum's items. Unless that is unrolled, it becomes a memcpy."""
    stores_in_loops: bool
    """Whether, with no such pass, the loops that fold also store."""
    bitmaps: list[Stream]
    strips: dict[str, Size]
    """The members of its fg_host_strips, if it folds lines side by side."""
    strips_index: bool
    """Whether those keep values and indices in arrays of their own, as only that vectorises."""
    column_levels: Size
    """The room for the partial results of one of those."""
    keys: Keys | None
    scanned: Size
    """The items whose prefixes it finds at once."""
    running: Total | None
    """Their total so far, if any order gives the same bits."""
    scan_picks: dict[int, Picks]
    """If that is a number, the shuffles that find the prefixes within vectors."""
    scan_widens: bool
    scans_sums: bool
    """Whether those are of a float sum, for which host/scans.h has vectors."""

    @property
    def is_far(self) -> str:
        """Whether memory is worth asking for at position `at`. A staged pass reads in bursts, which
        no CPU foresees."""
        return "at >= FG_CACHED_ITEMS" + " && FG_ASKS_AHEAD" * (not self.staged)

    @property
    def has_stretch(self) -> str:
        """Whether a whole one follows `done`. A compiler must see that a short leaf has none."""
        short = self.staged and not (isinstance(self.leaf, int) and self.leaf >= STRETCH)
        return f"{self.leaf} >= FG_STRETCH && " * short + "done + FG_STRETCH <= count"

    @property
    def source(self) -> str:
        """The variable that has a leaf's items, and the end of its type's name."""
        return "walker" if self.windowed else "staged" if self.staged else "args"

    @property
    def args(self) -> str:
        """The pointer from which the loops of a leaf take their items."""
        return "args" if self.apart else "&args"


def parts_of(operator: Operator) -> list[tuple[Operator, str]]:
    """Those that fold a leaf in turn. Exact sums come last, as they may lie within another."""
    exact = [(part, path) for part, path in operator.singles if part.exact]
    return [each for each in operator.independents if each not in exact] + exact


def choose_method(operator: Operator) -> Method:
    if operator.properties.keeps == "shadow":
        return "exact"
    if operator.properties.keeps == "index":
        return "indexed"
    small = operator.type.raw_size <= MOST_LANE_BYTES
    if operator.properties.order_free and (small or is_integral(operator)):
        return "unordered"
    return "norm" if operator.adder else "summed" if operator.properties.adds_floats else "ordered"


def longest_leaf(operator: Operator, method: Method) -> Size:
    if method != "ordered":
        return SUM_LEAF if method in ("norm", "summed") else LANEWISE_LEAF
    # A power of four whose partial results stay in the L1 cache.
    size = sizes.of_raw(operator.type)
    return sizes.by_size(size, 8, 4096, sizes.by_size(size, 32, 1024, 64))


def is_integral(operator: Operator) -> bool:
    """Compilers vectorise a running total of such, and its ragged end too."""
    return operator.properties.order_free and not (operator.type.holds_floats or operator.exact)


def has_parts(unit: Unit, fold: Fold) -> bool:
    """Whether they go over a leaf in turn. Integers stay together unless items may be left out."""
    return fold.compound and (skips_items(unit) or not is_integral(fold.operator))


def has_f16(unit: Unit) -> bool:
    """Widening one takes a dozen instructions, and chooses between values."""
    return any(SCALARS["f16"] in operand.type.scalars for operand in unit.operands)


def has_structs(unit: Unit) -> bool:
    return not all(stream.type.is_scalar for stream in unit.streams)


def has_large_items(unit: Unit) -> bool:
    return any(stream.type.opaque or stream.type.size > 256 for stream in unit.streams)


def is_costly(unit: Unit) -> bool:
    names = (name for function in unit.map.functions for name in function.snippet.names)
    return has_f16(unit) or any(name.removeprefix("fg_") in INEXACT_MATH for name in names)


def takes_handfuls(unit: Unit, fold: Fold) -> bool:
    """Whether its items are so light that a segment of a few is quickest with no vectors."""
    small = not fold.operator.type.opaque and fold.operator.type.raw_size <= 64
    return small and not (unit.exact or has_large_items(unit)) and work(unit) <= HANDFUL_WORK


def is_staged(unit: Unit, fold: Fold) -> bool:
    """The other methods map each item once, in a loop of their own that vectorises. They take
    items by their numbers, which dims would have to divide. Parts would repeat a costly map,
    or the reading of many arrays."""
    repeats = has_parts(unit, fold) or choose_method(fold.operator) in ("ordered", "norm")
    once = (unit.store and repeats) or (
        has_parts(unit, fold) and (is_costly(unit) or len(unit.streams) > 2)
    )
    bitmaps = any(stream.bitmap for stream in unit.streams)
    return bool(unit.dims or once or fold.operator.exact or bitmaps)


def is_windowed(unit: Unit, fold: Fold) -> bool:
    """Reading memory then overlaps with folding, if one method takes each value once."""
    small = not fold.operator.type.opaque and fold.operator.type.raw_size <= MOST_LANE_BYTES
    single = not (
        fold.compound or fold.operator.parts or fold.operator.adder or fold.operator.exact
    )
    return bool(unit.dims) and small and single


def choose_leaf(unit: Unit, fold: Fold, staged: bool) -> Size:
    if staged and not is_windowed(unit, fold):
        parts, tallies = parts_of(fold.operator), fold.tallies
        size = sizes.total(1 if path in tallies else sizes.of_raw(op.type) for op, path in parts)
        longer = sizes.by_size(size, STAGED_BYTES // 4096, 4096, 1024)
        shorter = sizes.by_size(size, STAGED_BYTES // 256, 256, 16)
        return sizes.by_size(size, STAGED_BYTES // 1024, longer, shorter)
    if not has_parts(unit, fold):
        return longest_leaf(fold.operator, choose_method(fold.operator))
    each = (longest_leaf(part, choose_method(part)) for part, _ in fold.operator.independents)
    return min(CACHED_LEAF, *(leaf if isinstance(leaf, int) else 64 for leaf in each))


def room_for(leaf: Size) -> Size:
    """The partial results of its tree, four at a time."""
    return leaf // 3 + 3 if isinstance(leaf, int) else f"{leaf} / 3 + 3"


def plan_totals(operator: Operator) -> tuple[Total, Total]:
    """Each lane's, and the running one. Of extremes, only the greatest f32 takes fewer instructions
    as an ordinal in vectors of every width. gcc vectorises no total that is a bool."""
    plain = Total(operator.acc, f"{operator.impl}_combine")
    bits, extreme = 8 * operator.type.raw_size, operator.properties.float_extreme
    if operator.builtin and operator.name in ("all", "any") and operator.type.is_scalar:
        truth = Total("uint8_t", f"fg_truth_{operator.name}", left="%s != 0")
        return truth, truth
    if not extreme:
        return plain, plain
    stem = f"fg_ordinal_{extreme.lower()}_f{bits}"
    ordinal = Total(f"int{bits}_t", f"{stem}_join", f"{stem}_of(%s)", f"{stem}_value(%s)")
    return ordinal if (extreme, bits) == ("MAX", 32) else plain, ordinal


def scans_vectors(unit: Unit, operator: Operator) -> bool:
    """A `finish` is not built for the wider ones, and there are none of bools."""
    scalar = operator.type.is_scalar and plan_totals(operator)[1].type != "bool"
    return "prefixes" in unit.shapes and scalar and not (unit.finishes or operator.exact)


def least_for_lanes(operator: Operator) -> int:
    """A running total of integers ends sooner. It also serves wherever a vector would not hold
    whole accumulators, or their members differ."""
    size = operator.type.raw_size
    if not is_integral(operator):
        return LONG_RUN if operator.properties.float_extreme else STRETCH
    return 0 if operator.parts or size & (size - 1) or size > MOST_LANE_BYTES else LONG_RUN


def plan_leaves(
    impl: str,
    folded: Operator,
    member: str,
    leaf: Size,
    tallies: Mapping[str, bool],
    pads: bool,
    windowed: bool,
) -> Leaves:
    """`tallies` are those that a staged pass leaves as bytes."""
    method, kept = choose_method(folded), folded.acc
    if member in tallies:
        method, kept = "counted" if tallies[member] else "flagged", "uint8_t"
    kept = folded.item.raw if method == "indexed" else kept
    levels = room_for(leaf)
    if method in ("norm", "summed"):
        levels = (leaf if isinstance(leaf, int) else SUM_LEAF) // STRETCH + STRETCH
    small = folded.type.raw_size <= MOST_LANE_BYTES
    method = "quartered" if pads and small and method == "unordered" else method
    neutral = {"summed": "-0.0F", "quartered": f"{folded.impl}_identity()"}.get(method, "")
    # A running total is joined across its vector after each window.
    totals = (*plan_totals(folded), 4 * STRETCH if windowed else least_for_lanes(folded))
    return Leaves(
        method, impl, folded, member, folded.adder or folded, kept, levels, neutral * pads, *totals
    )


def has_strips(unit: Unit) -> bool:
    return bool(unit.fold and unit.dims.kept and not unit.by_rows) or "axis" in unit.shapes


def describe_strips(impl: str, rows: Size, any_rows: bool) -> dict[str, Size]:
    members: dict[str, Size] = {"fold": f"{impl}_strip", "any_rows": rows if any_rows else 0}
    members["column"] = f"{impl}_column"
    return members | {"column_rows": rows, "join": f"{impl}_joins", "deliver": f"{impl}_delivers"}


def describe(unit: Unit, leaf: Size) -> dict[str, Size]:
    impl, members = unit.impl, {"item_bytes": item_bytes(unit)}
    if not unit.fold:
        loop = "patch" if unit.dims and not unit.by_rows else "sweep"
        return members | {loop: f"{impl}_{loop}"}
    operator = unit.fold.operator
    members |= {"size": f"sizeof({operator.whole})", "leaf": leaf, "fold": f"{impl}_fold"}
    members |= {"join": f"{operator.impl}_join", "deliver": f"{impl}_deliver"}
    if has_strips(unit):
        members["strips"] = f"&{impl}_strips"
    if unit.has_states:
        members["identity"] = f"0x{unit.identity:016x}U"
    return members


def largest_whole(unit: Unit) -> str:
    """If the least workspace may lack room for 64 of it."""
    operators = [sweep.fold.operator for sweep in unit.sweeps if sweep.fold]
    room = {op: LIMBS_BYTES * len(op.exact) + op.type.raw_size for op in operators if op.exact}
    large = (op for op in room if op.type.opaque or 128 * (room[op] + 72) > LEAST_WORKSPACE)
    return " + ".join(f"sizeof({op.whole})" for op in large)


def is_bare_sum(unit: Unit, fold: Fold) -> bool:
    """A float sum with no map or shape does without the widest vectors, to be quick to build."""
    if not (is_plain(unit, fold) and fold.operator.properties.adds_floats):
        return False
    return unit.streams[0].type is fold.operator.type and not unit.shapes


def qualifiers_of(hazards: Sequence[Hazards], guarded: bool, bare: bool = False) -> str:
    """Of a function that has all these."""
    widths = "FG_VECTORISED_UNFUSED" if any(h.alternates for h in hazards) else "FG_VECTORISED"
    widths = "FG_VECTORISED_TO_32" if bare else widths
    return widths + " FG_NEVER_NARROWS" * (guarded and not any(h.narrows for h in hazards))


def plan_host(unit: Unit, hazards: Hazards, guarded: bool) -> HostPlan:
    """`guarded` says that the file holds the vectoriser back."""
    fold, leaves = unit.fold, []
    staged = bool(fold and is_staged(unit, fold))
    leaf = choose_leaf(unit, fold, staged) if fold else BITS_LEAF
    apart = staged or bool(fold and has_parts(unit, fold))
    windowed = bool(fold and is_windowed(unit, fold))
    if fold and apart:
        tallies = fold.tallies if staged else {}
        # Short rows go side by side, so most of the rest have a whole stretch.
        pads = bool(unit.dims and unit.by_rows) and isinstance(leaf, int) and leaf >= STRETCH
        for k, (part, path) in enumerate(parts_of(fold.operator), 1):
            leaves.append(
                plan_leaves(f"{unit.impl}_part{k}", part, path, leaf, tallies, pads, windowed)
            )
    elif fold:
        leaves = [plan_leaves(unit.impl, fold.operator, "", leaf, {}, pads=False, windowed=False)]
    size = sizes.of_raw(fold.operator.type) if fold else 0
    rows = sizes.by_size(size, 32, 256, 16)
    indexed = bool(fold and choose_method(fold.operator) == "indexed")
    rows = ANY_ROWS if indexed else sizes.least(leaf, EXACT_ROWS) if unit.exact else rows
    regroups = indexed or bool(fold and fold.operator.properties.order_free)
    straight = len(unit.dims.over) == 1
    kind = "reduction" if fold else "patches" if unit.dims and not unit.by_rows else "transform"
    bare = bool(fold and is_bare_sum(unit, fold))
    strides = dict.fromkeys(stream.stride for stream in unit.streams if stream.stride)
    vectors = bool(fold and scans_vectors(unit, fold.operator)) and not hazards.alternates
    picks = plan_picks(fold.operator) if fold and vectors and regroups else {}
    scans_sums = bool(fold and "prefixes" in unit.shapes and fold.operator.properties.adds_floats)
    return HostPlan(
        qualifiers=qualifiers_of([hazards], guarded, bare),
        widens=any(own.sums for own in leaves) and not (hazards.alternates or bare),
        widths=qualifiers_of([hazards], guarded=False),
        unrolls=not hazards.narrows
        and (staged or not (unit.store or hazards.branches or has_f16(unit) or has_structs(unit))),
        masks=is_packed(unit)
        and not (staged or unit.store or is_costly(unit) or has_structs(unit))
        and min(stream_sizes(unit)) >= 4,
        by_fours=not (is_heavy(unit) or is_costly(unit) or has_large_items(unit)),
        independent=not unit.proxied and all(o.position.packed for o in unit.operands if o.written),
        gathers=not staged and not all(o.position.packed for o in unit.operands),
        unstrided=" && ".join(f"args.{name} == 1" for name in strides if not unit.dims),
        prefetches=bool(fold and not unit.dims) and any(stream.packed for stream in unit.streams),
        stream_bytes={stream.name: sizes.of_stream(stream) for stream in unit.streams},
        loops=[
            "rows",
            *(
                ["reduce", "axis", "keys", "groups", "prefixes"]
                if fold
                else ["transform", "patches"]
            ),
            *["segments"] * bool(fold and takes_handfuls(unit, fold)),
        ],
        description=f"fg_host_{kind}",
        members=describe(unit, leaf),
        checks_arguments=unit.proxied or any(param.type.opaque for param in unit.params),
        checks_overlaps=bool(fold and not (unit.dims or unit.by_rows))
        and bool(unit.store or unit.pointers),
        checks_limbs=largest_whole(unit),
        delivers_bound=not unit.has_states and bool(unit.pointers and unit.finishes),
        leaf=leaf,
        leaves=leaves,
        bitmaps=[stream for stream in unit.streams if stream.bitmap],
        strips=describe_strips(unit.impl, rows, regroups or bool(unit.exact))
        if has_strips(unit)
        else {},
        strips_index=indexed,
        column_levels=room_for(rows),
        scanned=sizes.by_size(size, 32, STRETCH, sizes.by_size(size, 256, 8, 2)),
        running=plan_totals(fold.operator)[1] if fold else None,
        scan_picks=picks,
        scan_widens=vectors and bool(picks or scans_sums),
        scans_sums=scans_sums,
        keys=plan_keys(unit, fold, 1, host=True) if fold and "keys" in unit.shapes else None,
        apart=apart,
        staged=staged,
        windowed=windowed,
        straight=straight,
        copies=windowed
        and not straight
        and leaves[0].method == "summed"
        and not (unit.map.functions or hazards.narrows or has_f16(unit)),
        stores_in_loops=bool(unit.store) and not staged,
    )
