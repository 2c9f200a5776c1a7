"""Random C expressions. None is undefined for any value, or depends on a NaN's sign or payload."""

from .datatypes import FLOATS, HALVES, INTEGERS, Run, bits

# In a pattern, each $ is another float expression, and X and Y are the same ones throughout.
ARITHMETIC = ["($ * $ - $)", "($ * $ + $)", "($ - $ * $)", "($ + $)", "($ * $)", "($ * 0.3F)"]
CASTS = ["(f32)$", "(f64)$", "(f32)((f64)$ * 0.1)"]
MATH = [
    *("sqrt(fabs($))", "(fabs($) * $)", "fma($, $, $)", "(X - floor(X) * 0.1F)", "ldexp($, -2)"),
    *("(ceil($) * $)", "(trunc($) * $)", "(rint($) * $)", "(round($) * $)", "fdim($, $)"),
    *("sqrtf(fabsf((f32)$))", "fmaf((f32)$, (f32)$, (f32)$)", "(floorf((f32)$) + $)"),
    *("copysign($, isnan(X) ? 1 : X)", "($ / (1 + X * X))", "(X < Y ? X * 3 : Y)"),
    *("(isfinite(X) ? X : 1.5F)", "(isinf(X) ? 2 : X)", "(!isnan(X) && signbit(X) ? $ : X)"),
]
CLASSES = [
    *("(isinf(X) + (isfinite(X) ? X : 3))", "(X + (isnan(X) ? 0 : signbit(X)))"),
    *("(isnormal(X) ? X : 0.7F)", "(fpclassify(X) == FP_SUBNORMAL ? 0.6F : X)"),
    *("(isgreater(X, Y) ? X : Y)", "(islessequal(X, Y) ? X : -Y)", "(isunordered(X, Y) ? 1 : X)"),
]
# Finite where their arguments are of modest size.
PORTABLE = [
    *("exp(-fabs($))", "expf(-X * X)", "exp2f(fminf($, 3))", "expm1(fmin($, 1))", "tanhf($)"),
    *("log(1 + fabs($))", "log2f(2 + fabs(X))", "log10(X * X + 0.5)", "log1pf(fabs($))"),
    *("sinf($)", "cos($ * 1e12)", "tanf(atanf($) / 2)", "atan2(isnan(X) ? 1 : X, 0.3)", "erff($)"),
    *("cbrt($)", "hypotf($, $)", "powf(1 + fabs(X), 0.3F)", "pow(0.9, fabs($))", "fmax(X, Y)"),
]
# Of x and y.
MIXES = ["{x} * 3 + {y}", "{x} - {y}", "({x} ^ {y} >> 3) + 1", "{x} * ({y} | 1)", "{x} + {y}"]


class Expressions:
    """Over the runs of a scope. In a loop, its counter k is below `length`."""

    def __init__(self, draft, scope, length=1, calls=True):
        self.draft, self.scope, self.length, self.calls = draft, scope, length, calls

    def place(self, run):
        if run.count == 1 or self.length == 1:
            return self.draft.randrange(run.count)
        return "k" if run.count >= self.length else f"(k % {run.count})"

    def pick(self, wanted):
        runs = [run for run in self.scope if run.scalar in wanted]
        run = self.draft.choice(runs if runs and self.draft.chance(0.85) else self.scope)
        return run.at(self.place(run)), run.scalar

    def atom(self):
        """A float of modest size, unless the data has an infinity."""
        text, scalar = self.pick(FLOATS)
        if scalar in FLOATS:
            return text
        kind, width = self.draft.choice(["f32", "f64"]), bits(scalar)
        if text == "i" or scalar == "bool":
            return f"({kind})({text} % 97)" if text == "i" else f"({text} ? 1.1F : -0.3F)"
        return f"(({kind}){text} * 0x1.3p{3 - width}F)"

    def neighbours(self):
        """Two floats that lie side by side, if there are any."""
        pairs = [
            (first, second)
            for first, second in zip(self.scope, self.scope[1:], strict=False)
            if first.scalar in FLOATS
            and (first.scalar, first.count) == (second.scalar, second.count)
        ]
        pairs += [run.halved() for run in self.scope if run.scalar in FLOATS and run.count % 2 == 0]
        if not pairs:
            return self.atom(), self.atom()
        first, second = self.draft.choice(pairs)
        place = self.place(first)
        return first.at(place), second.at(place)

    def real(self, depth=1):
        draft = self.draft
        if depth == 0:
            return self.atom()
        if self.calls and draft.chance(0.08, "helpers"):
            return f"{self.helper()}({self.real(depth - 1)}, {self.atom()})"
        group = CLASSES if draft.chance(0.07, "classify") else MATH
        pattern = draft.choice(draft.choice([ARITHMETIC, ARITHMETIC, CASTS, group, group]))
        if self.calls and draft.chance(0.04, "math"):
            pattern, draft.portable = draft.choice(PORTABLE), True
        first, *rest = pattern.replace("X", self.atom()).replace("Y", self.atom()).split("$")
        return first + "".join(self.real(draft.randrange(depth)) + text for text in rest)

    def helper(self):
        name, kinds = self.draft.fresh("f"), self.draft.choices(["f32", "f32", "f64"], k=3)
        scope = [Run("p", kinds[0]), Run("q", kinds[1])]
        value = Expressions(self.draft, scope, calls=False).real(2)
        signature = f"{kinds[2]} {name}({kinds[0]} p, {kinds[1]} q)"
        text = f"FG_FUNCTION {signature} {{ return {value} * q + p; }}"
        self.draft.header.append(text.replace("f32", "float").replace("f64", "double"))
        return name

    def word(self):
        """A u64."""
        text, scalar = self.pick(INTEGERS)
        if scalar in FLOATS:
            return f"(u64)(fabs({text}) < 1e9 ? (i64)({text} * 65536.0) : 7)"
        return f"(u64){text}"

    def mix(self, x, y):
        return "(" + self.draft.choice(MIXES).format(x=x, y=y) + ")"

    def value(self, scalar, returned=False):
        """For a variable of this type or, if it is `returned`, for a snippet of this type."""
        draft = self.draft
        if scalar == "bool":
            return self.real() + " > 0.5F" if draft.chance(0.5) else f"({self.word()} & 6) != 0"
        if scalar in INTEGERS:
            word = self.word() if draft.chance(0.3) else self.mix(self.word(), self.word())
            return f"({scalar}){word}"
        if scalar in HALVES and returned and draft.chance(0.5, "rounding"):
            return self.near_a_tie(scalar)
        return self.fitted(self.real(draft.choice([0, 1, 1, 2])), scalar, returned)

    def condition(self):
        """Of any scalar type. It may hold for most items, for few, or for long runs of them."""
        draft, kind = self.draft, self.draft.randrange(6)
        if kind == 0:
            return f"(i >> {draft.randrange(13)}) % 3 {draft.choice(['==', '!='])} 1"
        if kind == 1:
            return f"({self.word()} + i) % {draft.choice([5, 67, 1031])} == 3"
        if kind == 2:
            return draft.choice([f"({self.word()} & 6) << 40", f"fdim({self.atom()}, 0.1)"])
        return self.value("bool")

    def near_a_tie(self, half):
        """A value that a half gets wrong if it goes through a float."""
        if half == "bf16" and self.draft.chance(0.5):
            return f"(({self.word()} % 128 * 2 + 257) << 50) + {self.word()} % 3 - 1"
        step = {"f16": "0x1p-11", "bf16": "0x1p-8"}[half]
        return f"1 + (f64)({self.word()} % 64 | 1) * {step} + {self.atom()} * 0x1p-40"

    def fitted(self, real, scalar, returned=False):
        """Snippets see halves as floats. Only one that is returned takes a double as it is."""
        exact = scalar not in HALVES or (returned and self.draft.has("rounding"))
        return real if exact else f"(f32)({real})"
