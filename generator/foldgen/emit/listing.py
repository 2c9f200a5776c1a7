"""The prototypes that a spec gives, for `foldgen list`."""

from collections.abc import Iterator

from ..model.library import Library


def prototypes(library: Library) -> Iterator[str]:
    for forms in library.forms.values():
        yield from (f"{function.declaration};" for form in forms for function in form.linked)
    for pair in (pair for block in library.blocks for pair in block.functions):
        yield from (f"__device__ {function.declaration};" for function in (pair.whole, pair.first))
