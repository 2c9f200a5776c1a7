"""Decides how each unit's arguments are drawn."""

import re
from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ...errors import FoldgenError, suggest
from ...model.datatypes import SCALARS, SPELLINGS, DataType
from ...model.operands import Bits, Fields, Indexed, Operand, Proxy, Strided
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
# The most that an array param has. A 32nd as much lies before its start.
TABLE_ITEMS, TABLE_BYTES = 1 << 17, 8 << 20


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
class Drawn:
    """The statements that fill a unit's `given`."""

    params: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    """They draw item i of each array."""
    item_bytes: list[str] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)
    """For each operand whose reference has no draw, a function that stands in for its `load`."""


class Drawing:
    def __init__(self, spec: Spec, layouts: Layouts) -> None:
        self._draws, self._document, self._layouts = spec.draws, spec.document, layouts
        self._types = spec.library.type_named
        self._scope = {name: datatype.raw for name, datatype in self._types.items()}
        self._type_draws: dict[DataType, str] = {}
        self.functions: list[Function] = []
        self.references: list[Reference] = []

    def _function(self, datatype: DataType, snippet: Snippet, generic: DataType | None) -> str:
        scope = ChainMap({"T": generic.raw} if generic else {}, self._scope)
        name = f"fg_check_draw{len(self.functions)}"
        self.functions.append(Function(name, datatype.raw, [("size_t", "i")], snippet, scope))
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

    def _position(self, drawn: Drawn, operand: Operand, k: int) -> tuple[str, str, str]:
        """How many places operand k has, which its pointers point at, and which item i is at."""
        if isinstance(operand.position, Indexed):
            index = f"{operand.name}_index"
            layout = self._layouts.of(held := operand.position.index)
            drawn.arrays.append(
                f'given->{index} = fg_check_provide("{index}", &{layout}, n, false);'
            )
            drawn.items.append(f"(({held.c} *)given->{index})[i] = fg_check_shuffle(n, {k}, i);")
            drawn.item_bytes.append("8")
            return "n", "0", f"given->{index}[i]"
        if isinstance(operand.position, Strided):
            stride, value = f"given->{operand.name}_stride", f"fg_check_stride(n, {k})"
            # A reference's items count from 0.
            drawn.arrays.append(f"{stride} = {f'labs({value})' if operand.proxy else value};")
            start = f"({stride} < 0 && n > 0 ? (n - 1) * -{stride} : 0)"
            return f"n * labs({stride})", start, f"(ptrdiff_t)i * {stride}"
        return "n", "0", "i"

    def _operand(self, drawn: Drawn, operand: Operand, k: int, draws: UnitDraws) -> None:
        name, element, proxy = operand.name, operand.element, operand.proxy
        places, start, at = self._position(drawn, operand, k)
        spread = LONGEST_STRIDE if isinstance(operand.position, Strided) else 1
        drawn.item_bytes.append(f"{spread} * sizeof({element.c})")

        def array(name: str, held: DataType, width: int) -> str:
            """Provides an array, and gives its pointer."""
            layout, written = self._layouts.of(held, compared=operand.written), int(operand.written)
            memory = f'fg_check_provide("{name}", &{layout}, {places} * {width}, {written})'
            drawn.arrays.append(f"given->{name} = ({held.c} *){memory} + {start} * {width};")
            return f"(({held.carrier} *)given->{name})"

        if proxy and proxy.name in self._draws.references:
            made = f"{self._of_reference(operand, proxy, draws)}({places})"
            drawn.arrays.append(f"{proxy.argument.declared} ref{k} = {made};")
            drawn.arrays.append(f"memcpy((void *)&given->{name}, &ref{k}, sizeof ref{k});")
            return
        draw = self._of_variable(draws, name, element)
        if proxy:
            drawn.unreachable[name] = draw
        elif isinstance(operand.storage, Bits):
            byte, bit = self._layouts.of(SCALARS["u8"]), f"(given->{name}_offset + {at})"
            memory = f'fg_check_provide("{name}", &{byte}, ({FIRST_BIT} + {places} + 7) / 8, false)'
            drawn.arrays.append(f"given->{name} = {memory};")
            drawn.arrays.append(f"given->{name}_offset = {FIRST_BIT} + {start};")
            value = f"(unsigned){draw}(first + i) << {bit} % 8"
            drawn.items.append(f"((uint8_t *)given->{name})[{bit} / 8] |= {value};")
        elif isinstance(operand.storage, Fields):
            drawn.items.append(f"const {element.raw} whole{k} = {draw}(first + i);")
            for f in element.core.fields:
                place = f"{array(f'{name}_{f.name}', f.type, f.count)}[{at} * {f.count} + k]"
                store = f.type.wrap(place, f"whole{k}.{f.element('k')}")
                drawn.items.append(f"for (int k = 0; k < {f.count}; k++) {store}")
        else:
            drawn.items.append(
                element.wrap(f"{array(name, element, 1)}[{at}]", f"{draw}(first + i)")
            )

    def _param(self, param: Param, draw: str) -> list[str]:
        name, held = param.name, param.type
        if not param.via:
            return [held.wrap(f"*({held.carrier} *)&given->{name}", f"{draw}(0)")]
        count = min(TABLE_ITEMS, TABLE_BYTES // held.size) if param.via == "array" else 1
        layout, lead = self._layouts.of(held, compared=False), count // 32
        memory = f'fg_check_provide("{name}", &{layout}, {lead + count}, false)'
        store = held.wrap(f"(({held.carrier} *)given->{name})[k]", f"{draw}(k < 0 ? 0 : k)")
        return [
            f"given->{name} = ({held.c} *){memory} + {lead};",
            f"for (ptrdiff_t k = -{lead}; k < {count}; k++) {store}",
        ]

    def of_unit(
        self, params: Sequence[Param], operands: Sequence[Operand], draws: UnitDraws
    ) -> Drawn:
        drawn = Drawn()
        for param in params:
            drawn.params += self._param(param, self._of_variable(draws, param.name, param.type))
        for k, operand in enumerate(operands):
            self._operand(drawn, operand, k, draws)
        return drawn
