"""Writes drawn kernels as a user would: in a spec."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from .model import Element, Kernel, Operand

PREFIX = "drawn"


def inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {inline(each)}" for key, each in value.items()) + " }"
    return json.dumps(value)


def table(name: str, keys: Mapping[str, Any]) -> str:
    return f"[{name}]\n" + "".join(f"{k} = {inline(value)}\n" for k, value in keys.items() if value)


def struct(element: Element) -> str:
    fields = {m.name: m.scalar + f"[{m.count}]" * bool(m.count) for m in element.members}
    return table(f"types.{element.name}", {"fields": fields})


def operand_keys(kernel: Kernel, operand: Operand) -> Any:
    keys: dict[str, Any] = {"type": operand.element.name}
    if operand.via:
        keys |= {"via": operand.via} | ({"index": "i32"} if operand.via == "index" else {})
    if operand.dims != kernel.dims:
        keys["dims"] = operand.dims
    return keys if len(keys) > 1 else keys["type"]


def tables(kernel: Kernel) -> list[str]:
    fold, is_shape = kernel.fold, kernel.form not in ("transform", "reduce")
    keys: dict[str, Any] = {} if is_shape else {"dims": kernel.dims, "over": kernel.over}
    for use in ("input", "inout", "output"):
        keys[f"{use}s"] = {o.name: operand_keys(kernel, o) for o in kernel.operands if o.use == use}
    keys |= {"where": kernel.where, "key": kernel.key, "folds": kernel.passes, "body": kernel.body}
    keys |= {**(fold.keys if fold else {}), "shapes": [kernel.form] * is_shape}
    own = [operand.element.name for operand in kernel.operands] + list(keys.values())
    found = [struct(e) for e in kernel.elements if e.is_struct and e.name in own]
    if fold and fold.is_custom:
        snippets = {"type": fold.type.name, "identity": fold.identity, "combine": fold.combine}
        found.append(table(f"operators.{fold.type.name}", snippets))
    return [*found, table(f"{'reduce' if fold else 'transform'}.{kernel.name}", keys)]


def spec_of(kernels: Iterable[Kernel]) -> str:
    found = [text for kernel in kernels for text in tables(kernel)]
    return "\n".join([table("library", {"prefix": PREFIX}), *found])
