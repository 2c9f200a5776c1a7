/* Loading chunks into registers. Every `bytes` is a constant, so only its accesses are compiled. */
#ifndef FOLDGEN_WIDE_H
#define FOLDGEN_WIDE_H

#include "foldgen/gpu/simt.h"

/* Whether fg_load_wide and fg_store_wide can move `bytes` at this address. */
FG_INLINE bool fg_is_wide(const void *memory, size_t bytes)
{
    return (uintptr_t)memory % FG_GRAIN(bytes) == 0;
}

typedef uint32_t __attribute__((may_alias)) fg_bytes4;
typedef uint16_t __attribute__((may_alias)) fg_bytes2;

#define FG_LOAD_AS(grain, read)                                              \
    do {                                                                     \
        const grain part = read((const grain *)((const char *)memory + at)); \
        __builtin_memcpy((char *)items + at, &part, sizeof part);            \
    } while (0)

FG_INLINE void fg_load_part(void *items, const void *memory, size_t bytes, size_t k, bool once)
{
    const size_t at = k * FG_GRAIN(bytes);
    if (bytes == 16 && once)
        FG_LOAD_AS(fg_bytes16, fg_read_once);
    else if (FG_GRAIN(bytes) == 16)
        FG_LOAD_AS(fg_bytes16, *);
    else if (FG_GRAIN(bytes) == 8)
        FG_LOAD_AS(fg_bytes8, *);
    else if (FG_GRAIN(bytes) == 4)
        FG_LOAD_AS(fg_bytes4, *);
    else if (FG_GRAIN(bytes) == 2)
        FG_LOAD_AS(fg_bytes2, *);
    else
        FG_LOAD_AS(unsigned char, *);
}

/* Reads memory into registers by the widest accesses that divide `bytes`. `once` says that the
 * caches need not keep it. Longer chunks always use them, as their accesses share sectors. */
FG_INLINE void fg_load_wide(void *items, const void *memory, size_t bytes, bool once)
{
    FG_EACH_PART(bytes / FG_GRAIN(bytes), bytes, fg_load_part(items, memory, bytes, k, once));
}

/* Reads one member of `count` items from its array, by fg_load_wide or a function like it. */
#define FG_READ_CHUNK(...) FG_READ_BY(fg_load_wide, __VA_ARGS__)
#define FG_READ_BY(load, items, count, member, memory, how)                       \
    do {                                                                          \
        __typeof__((items)->member) moved[count];                                 \
        load(moved, memory, sizeof moved, how);                                   \
        FG_UNROLL                                                                 \
        for (int each = 0; each < (count); each++)                                \
            __builtin_memcpy(&(items)[each].member, &moved[each], sizeof *moved); \
    } while (0)

#endif
