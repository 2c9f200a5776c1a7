"""The file in which `foldgen tune` keeps what it found. docs/tuning.md gives its format."""

import re
from pathlib import Path

from .. import targets
from ..errors import suggest
from ..plan.tuning import LOADS, Choice, Tuned
from ..targets import BLOCK_SIZES
from .document import Document, Node

VERSION = 1
VENDORS = [vendor.name for vendor in targets.VENDORS.values()]


def default_path(spec: Path) -> Path:
    return spec.with_name(f"{spec.stem}.tuning.toml")


def one_of(node: Node, allowed: tuple[int, ...]) -> int:
    if node.expect(int) not in allowed:
        raise node.error(f"'{node.key}' must be one of {', '.join(map(str, allowed))}")
    return node.expect(int)


def read_document(root: Node) -> Tuned:
    if root["version"].expect(int) != VERSION:
        raise root["version"].error(
            f"this foldgen reads tuning files of version {VERSION}: upgrade it, or tune again"
        )
    root.allow("version", "vendor", "architecture", "units")
    vendor = root["vendor"].word()
    if vendor not in VENDORS:
        raise root["vendor"].error(f"unknown vendor '{vendor}'{suggest(vendor, VENDORS)}")
    version = re.fullmatch(r"([1-9][0-9]?)\.([0-9])", root["architecture"].word())
    if not version:
        raise root["architecture"].error("'architecture' must be two numbers, such as \"9.0\"")
    choices = {}
    for node in root["units"].members():
        with root.document.step():
            node.allow("block_size", "loads")
            choices[node.key] = Choice(
                one_of(node["block_size"], BLOCK_SIZES), one_of(node["loads"], LOADS)
            )
    return Tuned(vendor, (int(version[1]), int(version[2])), choices)


def read(spec: Path, given: Path | None) -> Tuned | None:
    """The file that is named, or else the spec's own if it has one."""
    path = given or default_path(spec)
    if not given and not path.exists():
        return None
    document = Document(path)
    with document.step():
        tuned = read_document(document.root)
    document.finish()
    return tuned


def spell(tuned: Tuned) -> str:
    lines = [
        "# Written by foldgen tune. It changes speed, never a result.",
        f"version = {VERSION}",
        f'vendor = "{tuned.vendor}"',
        f'architecture = "{tuned.version[0]}.{tuned.version[1]}"',
        "",
        "[units]",
        *(
            f"{name} = {{ block_size = {choice.block_size}, loads = {choice.loads} }}"
            for name, choice in tuned.choices.items()
        ),
    ]
    return "\n".join(lines) + "\n"
