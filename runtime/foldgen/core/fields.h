/* Members of structs, and checks that a user's own has the fields that the spec lists. */
#ifndef FOLDGEN_FIELDS_H
#define FOLDGEN_FIELDS_H

#include "foldgen/core/sizes.h"

#define FG_MEMBER(type, member) (((type *)0)->member)

/* As FG_ITEMS, for an operand that is one member of each. */
#define FG_MEMBERS(type, member) \
    sizeof(type), FG_ALIGNOF(type), offsetof(type, member), sizeof(FG_MEMBER(type, member))

#ifdef __cplusplus
#define FG_IS_LIKE(value, type) (sizeof(value) == sizeof(type))
#define FG_IS(value, type) FG_IS_LIKE(value, type)
#else
/* clang-format off */
#define FG_KIND(value) _Generic((value), bool: 1, float: 2, double: 2, \
    signed char: 3, short: 3, int: 3, long: 3, long long: 3, char: (char)-1 < 0 ? 3 : 4, \
    unsigned char: 4, unsigned short: 4, unsigned: 4, unsigned long: 4, unsigned long long: 4, \
    default: 0)
#define FG_IS(value, type) _Generic((value), type: 1, default: 0)
/* clang-format on */

/* For scalars: `long` and `long long` may both be an i64. */
#define FG_IS_LIKE(value, type) \
    (sizeof(value) == sizeof(type) && FG_KIND(value) == FG_KIND((type)0))
#endif

#endif
