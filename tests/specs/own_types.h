/* Types that a user already has. */
#ifndef OWN_TYPES_H
#define OWN_TYPES_H

#include "foldgen/foldgen.h"

struct particle {
    float position[3];
    int32_t id;
    double mass;
    long long unlisted;
};

typedef struct sample {
    fg_f16 level;
    uint16_t unlisted;
} sample;

/* In C++ it converts to and from its integer, and has no arithmetic or comparison. */
#ifdef __cplusplus
class tally
{
    int32_t value;

  public:
    tally(int32_t from) : value(from)
    {
    }
    operator int32_t() const
    {
        return value;
    }
#define UNUSABLE(op)                                               \
    template <class Other> void operator op(Other) const = delete; \
    template <class Other> friend void operator op(Other, tally) = delete
    UNUSABLE(+);
    UNUSABLE(-);
    UNUSABLE(*);
    UNUSABLE(/);
    UNUSABLE(%);
    UNUSABLE(&);
    UNUSABLE(|);
    UNUSABLE(<);
    UNUSABLE(>);
    UNUSABLE(<=);
    UNUSABLE(>=);
    UNUSABLE(==);
    UNUSABLE(!=);
#undef UNUSABLE
};
#else
typedef struct tally {
    int32_t hidden;
} tally;
#endif

FG_FUNCTION double kinetic(double mass, float speed)
{
    return mass * speed * speed / 2;
}

#endif
