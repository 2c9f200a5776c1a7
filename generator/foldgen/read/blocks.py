"""The [block] tables."""

from .. import limits
from ..model.blocks import BlockLayout, BlockUnit
from ..model.datatypes import DataType
from .context import Context
from .document import Node
from .draws import read_unit_draws
from .maps import cast_input

KEYS = ("types", "operator", "accumulator", "block_sizes", "items_per_thread", "draw")


def read_counts(node: Node, most: int) -> list[int]:
    for item in node.some_items():
        if not 1 <= item.expect(int) <= most:
            raise item.error(f"'{node.key}' must be from 1 to {most}, not {item.value}")
    return sorted(item.value for item in node.items())


def read_block(context: Context, node: Node, name: str, generic: DataType | None) -> BlockUnit:
    context.operators.check_names(node)
    item = generic or context.operators.own_type(node)
    if not item:
        raise node.error(f"[block.{node.key}] needs 'types'")
    operator = context.operators.read(node, name, generic, item)
    sizes = read_counts(node["block_sizes"], limits.BLOCK_THREADS) or list(
        context.block_sizes or [256]
    )
    counts = sorted({1, *read_counts(node["items_per_thread"], limits.THREAD_ITEMS)})
    context.block_layouts += len(sizes) * len(counts)
    if context.block_layouts > limits.BLOCK_LAYOUTS:
        raise node.error(
            f"the spec has more than the limit of {limits.BLOCK_LAYOUTS} block layouts"
        )

    def claim(suffix: str, *more: str) -> str:
        owner = f"[block.{node.key}]"
        for other in more:
            context.symbols.public(f"{name}_{suffix}_{other}", node, owner)
        return context.symbols.public(f"{name}_{suffix}", node, owner)

    layouts = []
    for threads in sizes:
        for items in counts:
            if items & (items - 1) and threads * items * item.size > limits.SHARED_BYTES:
                raise node["items_per_thread"].error(
                    f"{items} items for each of {threads} threads pass through shared memory, and "
                    f"would take more than its {limits.SHARED_BYTES} bytes; a power of two "
                    "needs none"
                )
            suffix = f"{threads}x{items}" if items > 1 else str(threads)
            layouts.append(BlockLayout(claim(suffix, "first", "storage"), threads, items))
    symbol = claim("warp", "first").removesuffix("_warp")
    lift = operator.lift(lambda to: cast_input(node, item, item.unwrap("*item"), to))
    impl = context.symbols.private(name, "block")
    context.draws.blocks[symbol] = read_unit_draws(node, generic, ["x"])
    return BlockUnit(symbol, impl, node.line, item, operator, tuple(lift), tuple(layouts))
