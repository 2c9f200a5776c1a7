"""Random types. Snippets know one by its runs: the scalars that a loop can walk."""

import math
from dataclasses import dataclass, replace

INTEGERS = {f"{s[0]}{b}": f"{s}nt{b}_t" for s in ("i", "ui") for b in (8, 16, 32, 64)}
HALVES = {"f16": "fg_f16", "bf16": "fg_bf16"}
FLOATS = {"f32": "float", "f64": "double", **HALVES}
COMPLEX = {"cf32": "f32", "cf64": "f64"}
IN_C = {**INTEGERS, **FLOATS, "bool": "bool"}


def bits(scalar):
    return 8 if scalar == "bool" else int(scalar.lstrip("biuf"))


@dataclass(frozen=True)
class Run:
    """`count` scalars. Their path has @ for the place in the run."""

    path: str
    scalar: str
    count: int = 1

    def at(self, place):
        return self.path.replace("@", str(place))

    def under(self, prefix):
        return replace(self, path=prefix + self.path)

    def halved(self):
        """Its even places and its odd ones."""
        places = ("(2 * @)", "(2 * @ + 1)")
        return tuple(Run(self.at(place), self.scalar, self.count // 2) for place in places)


@dataclass(frozen=True)
class Type:
    name: str
    runs: tuple
    members: tuple = ()  # the (path, type) of each that `field` can name
    c: str | None = None  # its name in the user's header, if it has one there
    flat: bool = False  # its runs, in order, make an initialiser

    @property
    def scalar(self):
        """The scalar that snippets see, unless they see a struct."""
        return None if self.runs[0].path else self.runs[0].scalar

    @property
    def size(self):
        return sum(run.count * bits(run.scalar) // 8 for run in self.runs)


def scalar_type(name):
    return Type(name, (Run("", name),), c=IN_C[name])


class Types:
    def __init__(self, draft):
        self.draft = draft

    def scalar(self):
        draft = self.draft
        weights = {"f32": 8, "f64": 8, "f16": 2, "bf16": 2, "bool": 1.5 * draft.has("bools")}
        weights |= dict.fromkeys(INTEGERS, 1.5 * draft.has("integers"))
        return scalar_type(draft.weighted(weights))

    def any(self, whole=False):
        """With `whole`, snippets see all of it, so they can make one from nothing."""
        draft = self.draft
        kind = draft.weighted({self.scalar: 8, self.mixed: 6, self.complex: 3, self.own: 2})
        made = self.mixed() if kind == self.own and (whole or not draft.has("c_types")) else kind()
        while draft.chance(0.12):
            made = self.wrapper(made)
        return made

    def wrapper(self, inner):
        draft, name = self.draft, self.draft.fresh("w")
        if inner.c and draft.chance(0.4, "c_types"):
            draft.header.append(f"typedef struct {{ {inner.c} hidden; }} own_{name};")
            draft.table("types", name, c_type=f"own_{name}", wraps=inner.name)
            return Type(name, inner.runs, c=f"own_{name}")
        draft.table("types", name, wraps=inner.name)
        return replace(inner, name=name, c=None)

    def struct(self, fields, **keys):
        """Of (type, dims) pairs. The members of an array's elements are no arrays."""
        name, runs, members, spelled = self.draft.fresh("t"), [], [], {}
        for field, (inner, dims) in zip("abcdefgh", fields, strict=False):
            spelled[field] = inner.name + "".join(f"[{length}]" for length in dims)
            place = f"[@ / {dims[1]}][@ % {dims[1]}]" if len(dims) > 1 else "[@]" * len(dims)
            runs += [
                replace(run.under(f".{field}{place}"), count=run.count * math.prod(dims))
                for run in inner.runs
            ]
            one = field + "".join(f"[{self.draft.randrange(length)}]" for length in dims)
            members += [(one, inner), *((f"{one}.{path}", t) for path, t in inner.members)]
        self.draft.table("types", name, fields=spelled, **keys)
        flat = not keys and all(inner.scalar and not dims for inner, dims in fields)
        return Type(name, tuple(runs), tuple(members), keys.get("c_type"), flat)

    def field(self):
        draft = self.draft
        inner = self.complex() if draft.chance(0.1) else self.scalar()
        if draft.chance(0.06):
            inner = self.struct([(self.scalar(), ()), (self.scalar(), ())])
        if draft.chance(0.08):
            inner = self.wrapper(inner)
        arrays = [(2,), (2,), (3,), (4,), (2, 2)] if inner.size <= 4 else [(2,)]
        return inner, draft.choice(arrays) if inner.size <= 8 and draft.chance(0.2) else ()

    def mixed(self):
        fields = []
        for _ in range(self.draft.choice([1, 2, 2, 3, 3, 4])):
            fields += [self.field()] * (2 if not fields and self.draft.chance(0.25) else 1)
        return self.struct(fields)

    def complex(self):
        if self.draft.chance(0.35, "complex"):
            return self.built_in_complex()
        part = scalar_type(self.draft.weighted({"f32": 4, "f64": 5, "f16": 0.5, "bf16": 0.5}))
        return self.struct([(part, ())] * 2)

    def built_in_complex(self):
        name = self.draft.choice(list(COMPLEX))
        members = tuple((member, scalar_type(COMPLEX[name])) for member in ("re", "im"))
        runs = tuple(Run(f".{member}", part.name) for member, part in members)
        return Type(name, runs, members, flat=True)

    def made_of(self, scalars):
        """A struct of these scalars alone."""
        draft, count = self.draft, self.draft.randint(1, 3)
        names = draft.choices(scalars, k=count)
        return self.struct([(scalar_type(name), draft.choice([(), (), (3,)])) for name in names])

    def tabled(self):
        """One that snippets see as it is stored."""
        scalars = ["f32", "f64"] * 4 + list(INTEGERS) * self.draft.has("integers")
        if self.draft.chance(0.1, "complex"):
            return self.built_in_complex()
        plain = self.draft.chance(0.7)
        return scalar_type(self.draft.choice(scalars)) if plain else self.made_of(scalars)

    def large(self):
        part = self.scalar()
        length = self.draft.randint(64, 160) // max(part.size, 4)
        return self.struct([(self.scalar(), ()), (part, (length,))])

    def own(self):
        """A struct of the user's, which may have members that the spec does not list."""
        draft, tag = self.draft, f"struct {self.draft.fresh('own')}"
        fields = [(self.scalar(), draft.choice([(), (), (2,)])) for _ in range(draft.randint(1, 3))]
        members = [
            f"{inner.c} {field}{''.join(f'[{length}]' for length in dims)};"
            for field, (inner, dims) in zip("abc", fields, strict=False)
        ]
        for k in range(draft.randint(0, 2)):
            unlisted = f"{draft.choice(list(INTEGERS.values()))} unlisted{k};"
            members.insert(draft.randint(0, len(members)), unlisted)
        draft.header.append(f"{tag} {{ {' '.join(members)} }};")
        return self.struct(fields, c_type=tag)
