"""A block unit: device functions for users' own kernels."""

from dataclasses import dataclass
from functools import cached_property

from .arguments import Argument, Named, Prototype
from .datatypes import DataType
from .operators import Operator

VALID = Argument("valid", "size", Named("int"), key="valid")
WIDTH = Argument("width", "size", Named("unsigned"), key="width")


@dataclass(frozen=True)
class BlockLayout:
    """So many threads with so many items each."""

    symbol: str
    threads: int
    items: int

    @property
    def total(self) -> int:
        return self.threads * self.items

    @property
    def dealt(self) -> int:
        """How many items a thread folds: a subtree's worth."""
        return 1 << (self.items - 1).bit_length()

    @property
    def staged(self) -> bool:
        return self.dealt != self.items


@dataclass(frozen=True)
class BlockFunctions:
    """Two functions for one layout or, with none, for a logical warp."""

    layout: BlockLayout | None
    whole: Prototype
    first: Prototype
    """It takes only the first `valid` items."""


@dataclass(frozen=True, eq=False)
class BlockUnit:
    symbol: str
    impl: str
    line: int
    type: DataType
    operator: Operator
    lift: tuple[str, ...]
    """Statements that return an accumulator, from `item` and `i`."""
    layouts: tuple[BlockLayout, ...]

    def _functions(self, layout: BlockLayout | None) -> BlockFunctions:
        what, item = self.operator.summary, Argument("item", "array", self.type, key="items")
        if layout:
            several = Argument("items", "array", self.type, "array", key="items")
            room = Named(f"{layout.symbol}_storage")
            storage = Argument("storage", "storage", room, "pointer", written=True, key="storage")
            symbol, arguments = layout.symbol, (storage, several if layout.items > 1 else item)
            doc = (
                f"Gives each of a block's {layout.threads} threads the {what} of the first `valid` "
                f"of their {layout.total} items. All of them must call it, with the same storage "
                "in shared memory."
            )
        else:
            symbol, arguments = f"{self.symbol}_warp", (item, WIDTH)
            doc = (
                f"Gives each of a logical warp's `width` lanes the {what} of its first `valid` "
                "lanes' items. All of its lanes must call it; other logical warps need not."
            )
        returns = self.operator.type.c
        whole = Prototype(symbol, arguments, "The same over all of the items.", returns)
        first = Prototype(f"{symbol}_first", (*arguments, VALID), doc, returns)
        return BlockFunctions(layout, whole, first)

    @cached_property
    def functions(self) -> list[BlockFunctions]:
        """The warp's, and then each layout's."""
        return [self._functions(layout) for layout in (None, *self.layouts)]
