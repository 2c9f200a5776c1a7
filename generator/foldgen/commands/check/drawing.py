"""Decides how each unit's arguments are drawn."""

import re
from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...errors import FoldgenError, suggest
from ...model.datatypes import SCALARS, SPELLINGS, DataType
from ...model.dims import Dims
from ...model.operands import Bits, Fields, Indexed, Operand, Proxy
from ...model.params import Param
from ...model.snippets import Function, Snippet
from ...read import Spec
from ...read.draws import UnitDraws
from .layouts import Layouts, UntestableError

DEFAULT_DRAWS = {
    "signed": "fg_check_any_integer(true)",
    "unsigned": "fg_check_any_integer(false)",
    "float": "fg_check_any_float()",
    "half": "fg_check_any_float()",
    "bool": "fg_check_bits() % 2 == 1",
}
LONGEST_STRIDE = 3
FIRST_BIT = 11
TABLE_ITEMS, TABLE_BYTES = 1 << 17, 8 << 20


def table_items(held: DataType) -> int:
    """What an array param has, unless a job needs more."""
    return min(TABLE_ITEMS, TABLE_BYTES // held.size)


def lead_share(dims: Dims) -> int:
    """One part in so many more lies before its start. With dims, stencils reach back by planes."""
    return 2 if dims else 32


@dataclass(frozen=True)
class Array:
    """What `array(word, count)` gives in a reference's draw."""

    word: str
    label: str
    type: DataType
    layout: str
    draw: str | None
    """The function that fills it, unless it is left zero."""


@dataclass(frozen=True)
class Reference:
    """A reference's draw, for one operand."""

    function: Function
    arrays: Sequence[Array]
    written: bool


@dataclass
class Filling:
    """The statements that draw one operand."""

    places: str
    """Its fg_check_places, which the others know by that name."""
    arrays: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    """They draw item i of each array."""
    fresh: str = "0"
    """How many items they draw."""
    repeats: list[str] = field(default_factory=list)
    """They copy those over the rest."""


@dataclass
class Drawn:
    """The statements that fill a unit's `given`."""

    params: list[str] = field(default_factory=list)
    operands: list[Filling] = field(default_factory=list)
    strided: int = 0
    """How many of those have strides."""
    tables: list[int] = field(default_factory=list)
    """The length of each array param."""
    item_bytes: list[str] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)
    """For each operand whose reference has no draw, a function that stands in for its `load`."""


class Drawing:
    def __init__(self, spec: Spec, layouts: Layouts) -> None:
        self._draws, self._document, self._layouts = spec.draws, spec.document, layouts
        self._types = spec.library.type_named
        self._scope = {name: datatype.raw for name, datatype in self._types.items()}
        self._type_draws: dict[DataType, str] = {}
        self._placed: set[str] = set()
        """The functions whose values depend on `i`."""
        self.functions: list[Function] = []
        self.references: list[Reference] = []

    def fresh(self, draw: str, count: str) -> str:
        """How many of some values must be drawn. The rest may repeat them."""
        return count if draw in self._placed else f"fg_check_fresh({count})"

    def _function(self, datatype: DataType, snippet: Snippet, generic: DataType | None) -> str:
        scope = ChainMap({"T": generic.raw} if generic else {}, self._scope)
        name = f"fg_check_draw{len(self.functions)}"
        self.functions.append(Function(name, datatype.raw, [("size_t", "i")], snippet, scope))
        # A default draw only hands `i` on to those of its members.
        members = snippet.names & set(self._type_draws.values())
        if members & self._placed if members else "i" in snippet.names:
            self._placed.add(name)
        return name

    def _default_draw(self, datatype: DataType) -> Snippet:
        if datatype.kind == "wrapper":
            return Snippet(f"{self.of_type(datatype.inner)}(i)")
        if datatype.kind != "struct":
            return Snippet(f"({datatype.raw})({DEFAULT_DRAWS[datatype.kind]})")
        if not datatype.fields:
            raise UntestableError(f"give '{datatype.name}' a 'draw' or 'fields'")
        statements = [
            f"for (int fg_k = 0; fg_k < {f.count}; fg_k++)\n"
            f"    fg_drawn.{f.element('fg_k')} = {self.of_type(f.type)}(i);\n"
            for f in datatype.fields
        ]
        return Snippet(f"{datatype.raw} fg_drawn = FG_ZERO;\n{''.join(statements)}return fg_drawn;")

    def of_type(self, datatype: DataType) -> str:
        """The function that draws a raw value of a type."""
        if datatype not in self._type_draws:
            snippet = self._draws.types.get(datatype) or self._default_draw(datatype)
            self._type_draws[datatype] = self._function(datatype, snippet, datatype)
        return self._type_draws[datatype]

    def _of_variable(self, draws: UnitDraws, name: str, datatype: DataType) -> str:
        if name in draws.variables:
            return self._function(datatype, draws.variables[name], draws.generic)
        return self.of_type(datatype)

    def _of_reference(self, operand: Operand, proxy: Proxy, draws: UnitDraws) -> str:
        """The function that makes a reference to n items."""
        snippet, element = self._draws.references[proxy.name], operand.element
        types, arrays = ChainMap({"T": element}, self._types), []
        for word in dict.fromkeys(re.findall(r"\barray\s*\(\s*([^,()]*?)\s*,", snippet.code)):
            if word not in types:
                hint = suggest(word, types, SPELLINGS)
                message = f"array() takes one of the spec's types, not '{word}'{hint}"
                raise FoldgenError(self._document.problem(snippet.line, message))
            held, draw = types[word], None
            with suppress(UntestableError):
                own = held is element
                draw = self._of_variable(draws, operand.name, held) if own else self.of_type(held)
            layout = self._layouts.of(held, compared=operand.written and held is element)
            arrays.append(Array(word, f"{operand.name}'s array({word})", held, layout, draw))
        name = f"fg_check_reference{len(self.references)}"
        scope = ChainMap({"T": element.raw}, self._scope)
        function = Function(name, proxy.argument.declared, [("size_t", "n")], snippet, scope)
        self.references.append(Reference(function, arrays, operand.written))
        return name

    def _position(self, drawn: Drawn, operand: Operand, dims: Dims) -> tuple[Filling, str]:
        """Starts an operand's filling, and gives the place of its item i."""
        position, k = operand.position, len(drawn.operands)
        digits = "NULL"
        if position.track:
            digits = '"' + "".join(str(dims.names.index(d)) for d in position.track.dims) + '"'
        strides = [argument.name for argument in operand.arguments if argument.role == "stride"]
        drawn.item_bytes.append(f"{LONGEST_STRIDE if strides else 1} * sizeof({operand.element.c})")
        if strides:
            forwards = int(bool(operand.proxy))  # A reference's items count from 0.
            places = f"fg_check_strided(job, {digits}, {drawn.strided}, {forwards})"
            drawn.strided += 1
            given = [f"given->{name} = places.strides[{j}];" for j, name in enumerate(strides)]
            return Filling(places, given), "fg_check_place(&places, i)"
        filling = Filling(f"fg_check_packed(job, {digits})")
        if not isinstance(position, Indexed):
            return filling, "i"
        index, held = f"{operand.name}_index", position.index
        memory = f'fg_check_provide("{index}", &{self._layouts.of(held)}, places.items, false)'
        place = f"fg_check_shuffle(places.items, {k}, i)"
        filling.arrays.append(f"given->{index} = {memory};")
        store = f"(({held.c} *)given->{index})[i] = {place};"
        filling.arrays.append(f"for (size_t i = 0; i < places.items; i++) {store}")
        drawn.item_bytes.append("8")
        return filling, f"given->{index}[i]"

    def _operand(self, drawn: Drawn, operand: Operand, dims: Dims, draws: UnitDraws) -> None:
        name, element, proxy = operand.name, operand.element, operand.proxy
        filling, at = self._position(drawn, operand, dims)
        places, start = "places.count", "places.start"
        drawn.operands.append(filling)

        def array(name: str, held: DataType, width: int) -> str:
            """Provides an array, and gives its pointer."""
            layout, written = self._layouts.of(held, compared=operand.written), int(operand.written)
            memory = f'fg_check_provide("{name}", &{layout}, {places} * {width}, {written})'
            filling.arrays.append(f"given->{name} = ({held.c} *){memory} + {start} * {width};")
            size = f"{width} * sizeof({held.c})"
            filling.repeats.append(f"fg_check_repeat(given->{name}, {size}, fresh, places.items);")
            return f"(({held.carrier} *)given->{name})"

        if proxy and proxy.name in self._draws.references:
            made = f"{self._of_reference(operand, proxy, draws)}({places})"
            filling.arrays.append(f"{proxy.argument.declared} fg_ref = {made};")
            filling.arrays.append(f"memcpy((void *)&given->{name}, &fg_ref, sizeof fg_ref);")
            return
        draw = self._of_variable(draws, name, element)
        filling.fresh = self.fresh(draw, "places.items")
        if isinstance(operand.position, Indexed) and draw not in self._placed:
            at = "i"  # Every place has an item, and any value will do for any.
        if proxy:
            drawn.unreachable[name] = draw
        elif isinstance(operand.storage, Bits):
            byte, bit = self._layouts.of(SCALARS["u8"]), f"(given->{name}_offset + {at})"
            memory = f'fg_check_provide("{name}", &{byte}, ({FIRST_BIT} + {places} + 7) / 8, false)'
            filling.arrays.append(f"given->{name} = {memory};")
            filling.arrays.append(
                f"given->{name}_offset = job->period ? 0 : {FIRST_BIT} + {start};"
            )
            counts = "1, fresh / 8, fresh < places.items ? (places.items + 7) / 8 : 0"
            filling.repeats.append(f"fg_check_repeat(given->{name}, {counts});")
            value = f"(unsigned){draw}(job->before + i) << {bit} % 8"
            filling.items.append(f"((uint8_t *)given->{name})[{bit} / 8] |= {value};")
        elif isinstance(operand.storage, Fields):
            filling.items.append(f"const {element.raw} whole = {draw}(job->before + i);")
            for f in element.core.fields:
                place = f"{array(f'{name}_{f.name}', f.type, f.count)}[{at} * {f.count} + k]"
                store = f.type.wrap(place, f"whole.{f.element('k')}")
                filling.items.append(f"for (int k = 0; k < {f.count}; k++) {store}")
        else:
            filling.items.append(
                element.wrap(f"{array(name, element, 1)}[{at}]", f"{draw}(job->before + i)")
            )

    def _param(self, drawn: Drawn, param: Param, dims: Dims, draw: str) -> list[str]:
        name, held = param.name, param.type
        if not param.via:
            return [held.wrap(f"*({held.carrier} *)&given->{name}", f"{draw}(0)")]
        count = "1"
        if param.via == "array":
            drawn.tables.append(table_items(held))
            count = f"FG_MAX((size_t){drawn.tables[-1]}, job->reach)"
        layout = self._layouts.of(held, compared=False)
        return [
            "{",
            f"const size_t lead = {count} / {lead_share(dims)}, count = lead + {count};",
            f"const size_t fresh = {self.fresh(draw, 'count')};",
            f'{held.carrier} *values = fg_check_provide("{name}", &{layout}, count, false);',
            "for (size_t k = 0; k < fresh; k++)",
            held.wrap("values[k]", f"{draw}(k < lead ? 0 : k - lead)"),
            "fg_check_repeat(values, sizeof *values, fresh, count);",
            f"given->{name} = ({held.c} *)values + lead;",
            "}",
        ]

    def of_unit(
        self, params: Sequence[Param], operands: Sequence[Operand], dims: Dims, draws: UnitDraws
    ) -> Drawn:
        drawn = Drawn()
        for param in params:
            draw = self._of_variable(draws, param.name, param.type)
            drawn.params += self._param(drawn, param, dims, draw)
        for operand in operands:
            self._operand(drawn, operand, dims, draws)
        return drawn
