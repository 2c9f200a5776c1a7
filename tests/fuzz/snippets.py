"""Random snippets that give every scalar of a type a value.

A combine neither commutes nor associates, keeps its values in range through any tree, and loses
little of either operand, so that one wrong bit near a leaf can reach the result.
"""

from dataclasses import dataclass

from .datatypes import FLOATS, INTEGERS
from .expressions import Expressions

# Of (p, q) and (r, s). Vectorisers know these as complex products, and as adds beside subtracts.
PRODUCTS = [
    ("{p} * {r} - {q} * {s}", "{p} * {s} + {q} * {r}"),
    ("{p} * {r} - {q} * {s}", "{q} * {r} + {p} * {s}"),
    ("{p} * {r} + {q} * {s}", "{q} * {r} - {p} * {s}"),
]
TURNS = [
    ("{p} * 0.6F - {s} * 0.7F", "{q} * 0.6F + {r} * 0.7F"),
    ("{p} * 0.3F - {r}", "{q} * 0.3F + {s}"),
    ("(f32){p} - {r}", "(f32){q} - {s}"),
]
CROSSES = [
    *PRODUCTS,
    ("{p} * {r} - {s}", "{q} * {r} + {s}"),
    ("{p} * {r} + {q}", "{q} * {s} - {p}"),
    ("{p} * {r} + {p} * {r} - {q} * {s}", "{q} * {r} + {p} * {s} + {q} * {r}"),
    ("(f32){p}", "(f32){q}"),
    ("(f32){p}", "(f32){q}"),
    ("(f64)(f32){p} * {r}", "(f64)(f32){q} * {s}"),
    ("(f32)((f64){p} * {r})", "(f32)((f64){q} * {s})"),
]
ON_THE_CIRCLE = ("(1 - {t} * {t}) / (1 + {t} * {t})", "2 * {t} / (1 + {t} * {t})")
BLENDS = ["{a} * 0.7F - {b} * 0.6F", "{a} / 2 - {b}", "fma({a}, -0.9, {b})", "{a} - {b} * 0.3"]


@dataclass(frozen=True)
class Part:
    """One run, or two of floats that are computed together."""

    runs: tuple
    circular: bool = False  # the map puts it on the unit circle, where products keep their size


class Snippets:
    """For one type. Its map and its combine agree on which members go together."""

    def __init__(self, draft, made, mapped=False):
        self.draft, self.type, self.parts = draft, made, []
        runs = list(made.runs)
        while runs:
            run = runs.pop(0)
            pair = None
            if run.scalar in FLOATS and draft.chance(0.8):
                if runs and (runs[0].scalar, runs[0].count) == (run.scalar, run.count):
                    pair = run, runs.pop(0)
                elif run.count % 2 == 0:
                    pair = run.halved()
            self.parts.append(Part(pair, mapped and draft.chance(0.7)) if pair else Part((run,)))

    def values(self, scope, rule):
        """Each part, with what `rule` gives its runs."""
        for part in self.parts:
            within = Expressions(self.draft, scope, part.runs[0].count)
            texts = rule(part, within)
            if not self.type.scalar:
                texts = [within.fitted(text, part.runs[0].scalar) for text in texts]
            yield part, texts

    def statements(self, target, scope, rule):
        lines = []
        for part, texts in self.values(scope, rule):
            count = part.runs[0].count
            steps = " ".join(
                f"{target}{run.at('k' if count > 1 else 0)} = {text};"
                for run, text in zip(part.runs, texts, strict=True)
            )
            lines.append(f"for (int k = 0; k < {count}; k++) {{ {steps} }}" if count > 1 else steps)
        return "\n".join(lines)

    def snippet(self, scope, rule):
        """An expression, an initialiser, a compound literal, or statements that return."""
        if self.type.scalar or (self.type.flat and self.draft.chance(0.5)):
            listed = ", ".join(text for _, texts in self.values(scope, rule) for text in texts)
            if self.type.scalar:
                return listed
            return f"({self.type.name})" * self.draft.chance(0.5) + f"{{{listed}}}"
        return f"{self.type.name} made;\n{self.statements('made', scope, rule)}\nreturn made;"

    def crossed(self, patterns, *operands):
        """A pair of patterns, spelled out or called as helpers."""
        pair = self.draft.choice(patterns)
        if not self.draft.chance(0.15, "helpers"):
            return [text.format(**dict(zip("pqrs", operands, strict=True))) for text in pair]
        calls, c = [], self.draft.choice(["float", "double"])
        for text in pair:
            name = self.draft.fresh("f")
            body = text.format(p="p", q="q", r="r", s="s").replace("f32", "float")
            self.draft.header.append(
                f"FG_FUNCTION {c} {name}({c} p, {c} q, {c} r, {c} s) "
                f"{{ (void)p, (void)q, (void)r, (void)s; return {body.replace('f64', 'double')}; }}"
            )
            calls.append(f"{name}({', '.join(operands)})")
        return calls

    # ---- Rules ----

    def free(self, part, within, returned=True):
        if len(part.runs) == 2:
            return self.crossed(CROSSES, *within.neighbours(), *within.neighbours())
        return [within.value(part.runs[0].scalar, returned and bool(self.type.scalar))]

    def leaf(self, part, within):
        if not part.circular:
            return self.free(part, within)
        t = f"({within.real()})"
        return [text.format(t=t) for text in ON_THE_CIRCLE]

    def joined(self, part, within):
        place, scalar = "k" if within.length > 1 else 0, part.runs[0].scalar
        a, b = ([side + run.at(place) for run in part.runs] for side in "ab")
        if len(part.runs) == 2:
            return self.crossed(PRODUCTS if part.circular else TURNS, *a, *b)
        if scalar == "bool":
            return [
                f"{a[0]} != ({b[0]} {self.draft.choice(['&&', '||'])} {within.word()} % 3 != 0)"
            ]
        if scalar in INTEGERS:
            other = f" + {within.word()}" * self.draft.chance(0.2)
            return [f"({scalar})({within.mix(f'(u64){a[0]}', f'(u64){b[0]}')}{other})"]
        blend = self.draft.choice(BLENDS).format(a=a[0], b=b[0])
        if self.draft.chance(0.4):
            cross = within.real()
            blend += f" + {cross} / (1 + fabs({cross}))"
        return [within.fitted(blend, scalar, returned=True) if self.type.scalar else blend]

    def constant(self, part, _):
        scalar = part.runs[0].scalar
        choices = ["0", "1", "-2.5F"] if scalar in FLOATS else ["0", "1"]
        return [self.draft.choice(choices) for _ in part.runs]

    # ---- Snippets ----

    def value(self, scope):
        return self.snippet(scope, self.free)

    def map(self, scope):
        return self.snippet(scope, self.leaf)

    def assignments(self, target, scope):
        return self.statements(target, scope, lambda *where: self.free(*where, returned=False))

    def identity(self):
        return self.snippet([], self.constant)

    def combine(self):
        scope = [run.under(side) for side in "ab" for run in self.type.runs]
        return self.snippet(scope, self.joined)
