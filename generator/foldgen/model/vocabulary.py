"""The words that C gives a snippet."""

from collections.abc import Iterable

from .datatypes import SCALARS

KEYWORDS = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
    """.split()
)

# C's spellings of the scalars, as far as their kinds go.
C_TYPES = {
    **{scalar.c: scalar for scalar in SCALARS.values()},
    **dict.fromkeys(("char", "short", "int", "long", "signed", "ptrdiff_t"), SCALARS["i64"]),
    **dict.fromkeys(("unsigned", "size_t"), SCALARS["u64"]),
}

# C gives each of these one type. C++ would pick an overload instead, and `sqrt(x) * y` on floats
# would round differently on a GPU. foldgen/math/c_math.h has the same list.
C_MATH = frozenset(
    """abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10
    log1p log2 logb lrint lround modf nearbyint nextafter pow remainder remquo rint round scalbln
    scalbn sin sinh sqrt tan tanh tgamma trunc""".split()
)

# C's macros for classifying and comparing, which GPUs lack or answer with other numbers.
C_MACROS = """fpclassify isfinite isgreater isgreaterequal isinf isless islessequal islessgreater
    isnan isnormal isunordered signbit""".split()

C_FLOAT_MATH = frozenset(f"{name}f" for name in C_MATH)


def with_floats(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name + ending for name in names for ending in ("", "f"))


# IEEE 754 fixes the results of these. Vendors' libraries differ in the others.
EXACT_MATH = """abs ceil copysign fabs fdim floor fma fmax fmin fmod frexp ilogb ldexp llrint
    llround logb lrint lround modf nearbyint nextafter remainder remquo rint round scalbln scalbn
    sqrt trunc""".split()
INEXACT_MATH = with_floats(C_MATH.difference(EXACT_MATH))

# foldgen/math.h has its own of these.
PORTABLE = """exp exp2 expm1 log log2 log10 log1p pow sin cos tan atan atan2 tanh erf cbrt hypot
    fmin fmax""".split()
PORTABLE_MATH = with_floats(PORTABLE)

# What is inexact and not among them: in C, for long doubles too, and in glibc, CUDA and HIP.
UNPORTABLE_MATH = (INEXACT_MATH - PORTABLE_MATH).union(
    (f"{name}l" for name in C_MATH.difference(EXACT_MATH)),
    (f"__{name}f" for name in "cos exp exp10 log log10 log2 pow sin sincos tan tanh".split()),
    with_floats(
        """cospi erfcinv erfcx erfinv exp10 j0 j1 jn norm3d normcdf normcdfinv rcbrt rhypot rsqrt
        sincos sincospi sinpi y0 y1 yn""".split()
    ),
)

# What a snippet can use with no header of the spec's.
STANDARD = frozenset(
    [*KEYWORDS, *C_TYPES, *C_MATH, *C_FLOAT_MATH, *C_MACROS, "NAN", "INFINITY"]
    + [
        f"{kind}{bits}_{end}"
        for kind in ("INT", "UINT")
        for bits in (8, 16, 32, 64)
        for end in ("MIN", "MAX")
    ]
)
