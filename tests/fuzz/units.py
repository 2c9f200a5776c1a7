"""Random units. A feature of the spec is a method here, and a weight or a chance that calls it."""

from .datatypes import FLOATS, HALVES, INTEGERS, Run, Type, Types, bits, scalar_type
from .draft import Draft
from .expressions import Expressions
from .snippets import Snippets

ARITHMETIC = ["sum", "sum", "product", "min", "max", "nanmin", "nanmax", "argmin", "argmax"]
BITWISE = ["bit_and", "bit_or", "bit_xor"]
LOGICAL = ["all", "any"]


class Unit:
    def __init__(self, draft):
        self.draft, self.types = draft, Types(draft)
        self.keys = {}
        self.params = []  # as runs, which `finish` sees too
        self.scope = []  # the runs that `map` or `body` sees

    def draw(self):
        draft = self.draft
        kinds = {
            self.transform: 32,
            self.custom_reduction: 28,
            self.builtin_reduction: 22,
            self.tally: 8 * draft.has("integers"),
            self.norm: 4 * draft.has("norm"),
            self.block: 4 * draft.has("blocks"),
        }
        group = draft.weighted(kinds)()
        if "block_sizes" not in self.keys and draft.chance(0.6):
            count = 2 if "shapes" not in self.keys and draft.chance(0.2) else 1
            self.keys["block_sizes"] = draft.sample([64, 128, 256, 512, 1024], count)
        draft.table(group, draft.name, **self.keys)

    # ---- Arguments ----

    def add_params(self):
        for name in ("s", "t")[: self.draft.choice([0, 0, 1, 1, 2])]:
            made = self.types.any()
            self.keys.setdefault("params", {})[name] = made.name
            self.params += [run.under(name) for run in made.runs]
        self.scope += self.params

    def add_operand(self, role, name, element, whole=False):
        """Gives the type that snippets see, which is `element` if they must see it `whole`."""
        draft, seen = self.draft, element
        entry = {"type": element.name, "via": draft.choice([[]] * 6 + [["stride"], ["index"]])}
        if element.members and draft.chance(0.2):
            entry["via"].append("soa")
        else:
            if element.members and not whole and draft.chance(0.2):
                entry["field"], seen = draft.choice(element.members)
            if (
                element.size <= 16
                and not (element.c and element.runs[0].path)
                and draft.chance(0.12)
            ):
                entry["via"].append(self.reference(element, role != "inputs"))
        entry = {key: value for key, value in entry.items() if value}
        self.keys.setdefault(role, {})[name] = entry if len(entry) > 1 else element.name
        if role != "outputs":
            self.scope += [run.under(name) for run in seen.runs]
        return seen

    def reference(self, element, written):
        """Over eight bytes for each item. A stride can make i stand for a negative number."""
        draft = self.draft
        word = draft.choice(["u8", "u16", "i32", "u64"])
        count = 64 // bits(word)
        words = [Run(f"ref[{count} * (i64)i + {k}]", word) for k in range(count)]
        value = Expressions(draft, [run.under("value") for run in element.runs])
        return draft.table(
            "references",
            draft.fresh("r"),
            c_type="const " * (not written) + f"{INTEGERS[word]} *",
            load=Snippets(draft, element).value(words),
            store=written and "\n".join(f"{run.path} = {value.value(word)};" for run in words[:3]),
        )

    def add_inputs(self, counts):
        for name in "xyz"[: self.draft.choice(counts)]:
            made = self.types.large() if self.draft.chance(0.02) else self.types.any()
            self.add_operand("inputs", name, made)
        if not self.scope or "inputs" not in self.keys or self.draft.chance(0.2):
            self.scope.append(Run("i", "u64"))

    # ---- What reductions share ----

    def add_shapes(self, odds):
        draft = self.draft
        shapes = [shape for shape in ("segments", "axis", "pieces") if draft.chance(odds, "shapes")]
        if shapes:
            self.keys["shapes"] = shapes
        if "segments" in shapes:
            self.keys["offsets"] = draft.choice([None, "i64", "i32", "i32"])

    def add_ending(self, total):
        """`finish`, or a cast, or neither."""
        draft = self.draft
        if draft.chance(0.3):
            result = self.types.any(whole=True)
            scope = [*(run.under("acc") for run in total.runs)] * 3 + self.params
            self.keys["finish"] = Snippets(draft, result).value([*scope, Run("(u16)n", "u16")])
            self.keys["result"] = result.name
        elif total.scalar and draft.chance(0.25):
            self.keys["result"] = self.cast_of(total.scalar)

    def cast_of(self, scalar):
        """A scalar that every value of this one converts to."""
        targets = ["f32", "f64", *HALVES] + list(INTEGERS) * (scalar not in FLOATS)
        if not self.draft.has("rounding") and scalar not in ("f32", *HALVES):
            targets = [target for target in targets if target not in HALVES]
        return self.draft.choice(targets)

    def operator(self, snippets):
        made = snippets.type
        generic = self.draft.chance(0.2)
        if generic:
            self.keys["accumulator"] = made.name
        return self.draft.table(
            "operators",
            self.draft.fresh("o"),
            type="T" if generic else made.name,
            identity=snippets.identity(),
            combine=snippets.combine(),
        )

    def builtins(self, scalar, implied):
        """One built-in operator or a list, and the runs of its total."""
        names = ARITHMETIC + BITWISE * (scalar not in FLOATS)
        if implied or scalar == "bool":
            names = names + LOGICAL * self.draft.has("bools")
        if not implied and scalar == "bool":
            names = [name for name in names if name not in ("sum", "product")]
        several = self.draft.chance(0.3)
        chosen = list(dict.fromkeys(self.draft.sample(names, 3 if several else 1)))
        self.keys["operator"] = chosen if several else chosen[0]
        runs = []
        for name in chosen:
            own = [Run("", "bool" if name in LOGICAL else scalar)]
            if implied and name in ("sum", "product") and scalar not in FLOATS:
                own = [Run("", "i64")]
            elif name.startswith("arg"):
                own = [Run(".index", "i64"), Run(".value", scalar)]
            runs += [run.under(f".{name}" * several) for run in own]
        return Type("total", tuple(runs))

    # ---- Kinds of unit. Each gives the name of its group of tables. ----

    def custom_reduction(self):
        draft = self.draft
        large = draft.chance(0.04)
        total = self.types.large() if large else self.types.any(whole=True)
        mapped = draft.chance(0.7)
        snippets = Snippets(draft, total, mapped)
        self.keys["operator"] = self.operator(snippets)
        self.add_params()
        if mapped:
            self.add_inputs([0, 1, 1, 1, 2, 2])
            self.keys["map"] = snippets.map(self.scope)
        else:
            self.add_operand("inputs", "x", total, whole=True)
        self.keys["init"] = draft.chance(0.25)
        self.add_ending(total)
        self.add_shapes(0.04 if large else 0.17)
        return "reduce"

    def builtin_reduction(self):
        draft, item = self.draft, self.types.scalar()
        scalar, implied = item.scalar, False
        item = self.types.wrapper(item) if draft.chance(0.15) else item
        self.add_params()
        if draft.chance(0.55):
            self.add_inputs([0, 1, 1, 1, 2, 3])
            self.keys |= {"map": Snippets(draft, item).value(self.scope), "accumulator": item.name}
        elif draft.chance(0.25):
            self.keys["types"], implied = [item.name], True
        else:
            self.add_operand("inputs", "x", item)
            if not (implied := draft.chance(0.6)):
                self.keys["accumulator"] = scalar = self.cast_of(scalar)
        total = self.builtins(scalar, implied)
        self.keys["init"] = draft.chance(0.2)
        self.add_ending(total)
        self.add_shapes(0.17)
        return "reduce"

    def tally(self):
        """Counters of several widths, with padding between them, fed by one narrow input. Such an
        accumulator crosses lanes as words that hold parts of several members."""
        draft = self.draft
        members, narrow, offsets = ["i16", "i64", "i8", "u16"], "u8", "i32"
        for _ in range(draft.choice([0, 0, 1, 2, 4])):
            place = draft.randrange(len(members))
            members[place : place + draft.randint(0, 1)] = [draft.choice(list(INTEGERS))]
            narrow, offsets = draft.choice(["u8", "i8", "u16"]), draft.choice(["i32", "i64"])
        total = self.types.struct([(scalar_type(member), ()) for member in members])
        sums = [f"({r.scalar})((u64)a{r.path} + (u64)b{r.path})" for r in total.runs]
        self.keys["operator"] = draft.table(
            "operators",
            draft.fresh("o"),
            type=total.name,
            identity="{" + ", ".join("0" for _ in members) + "}",
            combine="{" + ", ".join(sums) + "}",
        )
        self.keys["inputs"] = {"x": narrow}
        self.keys["map"] = "{" + ", ".join(f"({member})x" for member in members) + "}"
        if draft.chance(0.8, "shapes"):
            self.keys |= {"shapes": ["segments"], "offsets": offsets}
        return "reduce"

    def norm(self):
        """With items whose squares overflow, underflow or do neither."""
        draft, item = self.draft, scalar_type(self.draft.choice(["f32", "f64"]))
        self.keys["operator"] = "norm"
        self.add_operand("inputs", "x", item)
        if draft.chance(0.7):
            power = draft.choice([-75, -66, 15, 56, 70] if item.name == "f32" else [-530, 195, 504])
            self.keys["map"] = f"x * ({item.name})0x1p{power}"
        self.add_ending(item)
        self.add_shapes(0.17)
        return "reduce"

    def transform(self):
        draft = self.draft
        self.add_params()
        self.add_inputs([0, 1, 1, 1, 2, 2])
        written = {}
        for name in "vw"[: draft.choice([1, 1, 2])]:
            made = self.types.large() if draft.chance(0.02) else self.types.any()
            made = self.types.complex() if draft.chance(0.25) else made
            written[name] = self.add_operand(draft.choice(["inouts", "outputs"]), name, made)
        self.keys["body"] = "\n".join(
            Snippets(draft, seen).assignments(name, self.scope) for name, seen in written.items()
        )
        return "transform"

    def block(self):
        draft = self.draft
        draft.on_cpu = False
        if draft.chance(0.4):
            item = self.types.scalar()
            self.builtins(item.scalar, implied=True)
        else:
            item = self.types.any(whole=True)
            self.keys["operator"] = self.operator(Snippets(draft, item, mapped=False))
        threads = draft.choice([draft.randint(1, 300), 32 << draft.randrange(6)])
        counts = [1, 2, 3, 4, 5] if threads * item.size <= 2048 else [1, 2]
        self.keys |= {"types": [item.name], "block_sizes": [threads]}
        self.keys["items_per_thread"] = draft.choice(counts)
        return "block"


def draw_unit(seed, number, without=frozenset()):
    draft = Draft(seed, number, without)
    Unit(draft).draw()
    return draft
