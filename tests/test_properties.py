"""Random specs generate, compile and agree with the reference at random sizes and offsets."""

import json
import os
import random

import pytest

from backends import UNIT_SOURCES, backend, build, run_suite

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ARITHMETIC = ["sum", "product", "min", "max", "nanmin", "nanmax", "argmin", "argmax"]
FIRST_SEED = int(os.environ.get("FOLDGEN_SEED", "0"))


class RandomSpec:
    """Each type is known by its scalars, as (path in a snippet, scalar type)."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.leaves = {name: [("", name)] for name in INTEGERS + FLOATS}
        self.structs = []
        for number in range(5):
            self.add_type(f"t{number}", wraps=number in (1, 3))
        for number in range(2):
            self.add_custom_reduction(f"c{number}")
            self.add_builtin_reduction(f"b{number}")
            self.add_transform(f"m{number}")

    def table(self, name, **keys):
        def spell(value):
            if isinstance(value, dict):
                return "{" + ", ".join(f"{k} = {spell(v)}" for k, v in value.items()) + "}"
            return json.dumps(value)

        self.lines += [f"[{name}]", *(f"{key} = {spell(value)}" for key, value in keys.items())]

    def any_type(self, most=12):
        names = [name for name, leaves in self.leaves.items() if len(leaves) <= most]
        return self.random.choice(names + [name for name in names if name[0] == "t"] * 3)

    def add_type(self, name, wraps):
        if wraps:
            inner = self.any_type()
            self.leaves[name] = self.leaves[inner]
            self.table(f"types.{name}", wraps=inner)
            return
        fields, leaves = {}, []
        for field in "pqr"[: self.random.randint(1, 3)]:
            member, length = self.any_type(4), self.random.choice([0, 0, 2, 3])
            fields[field] = f"{member}[{length}]" if length else member
            for index in [f"[{k}]" for k in range(length)] or [""]:
                leaves += [
                    (f".{field}{index}{path}", scalar) for path, scalar in self.leaves[member]
                ]
        self.leaves[name] = leaves
        self.structs.append(name)
        self.table(f"types.{name}", fields=fields)

    def reference(self, name):
        ways = self.random.choice([[], [], [], ["stride"], ["index"]])
        return {
            "type": name,
            "via": ways + ["soa"] * (name in self.structs and self.random.random() < 0.3),
        }

    def block_sizes(self):
        return self.random.sample([64, 128, 256, 512, 1024], self.random.randint(1, 2))

    @staticmethod
    def mix(target, scalar, a, b):
        """A step that neither commutes nor associates, and is defined for every value."""
        if scalar in FLOATS:
            return f"{target} = {a} / 2 - {b};"
        return f"{target} = ({scalar})((u64){a} * 3 + (u64){b});"

    def add_custom_reduction(self, name):
        acc = self.any_type()
        steps = [
            self.mix(f"a{path}", scalar, f"a{path}", f"b{path}")
            for path, scalar in self.leaves[acc]
        ]
        zeros = [f"zero{path} = 0;" for path, _ in self.leaves[acc]]
        self.table(
            f"operators.{name}",
            type=acc,
            identity=" ".join(["T zero;", *zeros, "return zero;"]),
            combine=" ".join([*steps, "return a;"]),
        )
        self.table(
            f"reduce.{name}",
            inputs={"x": self.reference(acc)},
            operator=name,
            init=self.random.random() < 0.5,
            shapes=["segments", "axis", "pieces"] if name == "c0" else [],
            block_sizes=self.block_sizes(),
        )

    def add_builtin_reduction(self, name):
        item = self.any_type()
        path, scalar = self.random.choice(self.leaves[item])
        names = ARITHMETIC + ["bit_and", "bit_or", "bit_xor"] * (scalar in INTEGERS)
        self.table(
            f"reduce.{name}",
            inputs={"x": self.reference(item)},
            map=f"x{path}",
            accumulator=scalar,
            operator=self.random.choice([self.random.choice(names), self.random.sample(names, 3)]),
            block_sizes=self.block_sizes(),
        )

    def add_transform(self, name):
        first, second = self.any_type(), self.any_type()
        steps = [
            self.mix(f"y{path}", scalar, f"y{path}", f"x{path}")
            for path, scalar in self.leaves[first]
        ]
        steps += [
            self.mix(f"z{path}", scalar, f"k{path}", "(i % 100)")
            for path, scalar in self.leaves[second]
        ]
        self.table(
            f"transform.{name}",
            params={"k": second},
            inputs={"x": self.reference(first)},
            inouts={"y": self.reference(first)},
            outputs={"z": self.reference(second)},
            body=" ".join(steps),
            block_sizes=self.block_sizes(),
        )


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 4))
@pytest.mark.parametrize("name", ["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_random_spec(name, seed, tmp_path):
    spec = tmp_path / "drawn.toml"
    spec.write_text("\n".join(RandomSpec(seed).lines))
    chosen = backend(f"emulated{32 << seed % 2}" if name == "emulated" else name)
    program = build(chosen, [spec], UNIT_SOURCES)
    for test in ("units", "segments", "axes", "pieces"):
        run_suite(chosen, program, test, SUITE_SEED=str(seed), EMU_SEED=str(seed), SUITE_SMALL="1")
