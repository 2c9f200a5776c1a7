"""A unit's fold stage: its operator, and what becomes of the total."""

from dataclasses import replace

from ..model.conversions import unstored
from ..model.operators import Operator
from ..model.snippets import Function
from ..model.units import Fold
from .document import Node
from .maps import Scope
from .snippets import read_snippet


def read_fold(node: Node, scope: Scope, operator: Operator) -> Fold:
    types, generic = scope.types, scope.generic
    result = types.read(node["result"], generic) if node["result"] else operator.total
    finish = None
    if node["finish"]:
        sees = {param.name: unstored(param.type) for param in scope.params}
        if "acc" in sees:
            raise node["params"]["acc"].error("param 'acc' would hide the accumulator; rename it")
        sees["acc"] = unstored(operator.total)
        seen = [*((datatype.raw, name) for name, datatype in sees.items()), ("size_t", "n")]
        snippet, name = read_snippet(node["finish"]), f"{scope.impl}_finish"
        typing = replace(types.typing(generic, sees, result), signs_n="n" in snippet.names)
        finish = Function(
            name, result.raw, seen, snippet, types.scope(generic), mend=typing
        ).pruned()
    elif not operator.total.converts_to(result):
        raise node["result"].error(
            f"the accumulator '{operator.total.name}' cannot be cast to '{result.name}'; "
            "add a 'finish' that converts it"
        )
    following = (part for part, _ in operator.singles if part.properties.follows_items)
    implied = () if node["accumulator"] else tuple(following)
    return Fold(operator, node["init"].flag(), finish, result, implied)
