/* Moving chunks of items between memory and registers in wide accesses. Every `bytes` is a
 * constant, so each function becomes just those accesses. */
#ifndef FOLDGEN_WIDE_H
#define FOLDGEN_WIDE_H

#include "foldgen/simt.h"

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

FG_INLINE void fg_load_part(void *items, const void *memory, size_t bytes, size_t at, bool once)
{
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
    FG_EACH_PART(k, bytes / FG_GRAIN(bytes), bytes,
                 fg_load_part(items, memory, bytes, k * FG_GRAIN(bytes), once));
}

#define FG_ASSIGN(to, part) (*(to) = (part))
#define FG_STORE_AS(grain, write)                                       \
    do {                                                                \
        grain part;                                                     \
        __builtin_memcpy(&part, (const char *)items + at, sizeof part); \
        write((grain *)((char *)memory + at), part);                    \
    } while (0)

FG_INLINE void fg_store_part(void *memory, const void *items, size_t bytes, size_t at)
{
    if (FG_GRAIN(bytes) == 16)
        FG_STORE_AS(fg_bytes16, fg_write_whole);
    else if (FG_GRAIN(bytes) == 8)
        FG_STORE_AS(fg_bytes8, fg_write_whole);
    else if (FG_GRAIN(bytes) == 4)
        FG_STORE_AS(fg_bytes4, FG_ASSIGN);
    else if (FG_GRAIN(bytes) == 2)
        FG_STORE_AS(fg_bytes2, FG_ASSIGN);
    else
        FG_STORE_AS(unsigned char, FG_ASSIGN);
}

FG_INLINE void fg_store_wide(void *memory, const void *items, size_t bytes)
{
    FG_EACH_PART(k, bytes / FG_GRAIN(bytes), bytes,
                 fg_store_part(memory, items, bytes, k * FG_GRAIN(bytes)));
}

/* The shared memory, in 16-byte parts for each thread, that fg_store_warp needs for chunks of up
 * to `bytes`. */
#define FG_STAGE(bytes, block) ((bytes) <= 16 ? 0 : FG_MIN((bytes) / 16, (block) > 512 ? 2 : 4))

/* Stores a chunk from each of a warp's lanes to consecutive memory. One store of a longer chunk's
 * parts would fill only half of each sector that it touches, at half the speed, so the lanes first
 * deal the parts out through `stage`, which has `parts` for each of them. */
FG_INLINE void fg_store_warp(void *memory, const void *items, size_t bytes, fg_bytes16 *stage,
                             const size_t parts)
{
    if (bytes <= 16 || bytes > FG_REGISTER_BYTES || bytes % 16 != 0 || parts == 0) {
        fg_store_wide(memory, items, bytes);
        return;
    }
    const unsigned lane = fg_lane();
    fg_bytes16 *warp_memory = (fg_bytes16 *)((char *)memory - lane * bytes);
    FG_UNROLL
    for (size_t done = 0; done < bytes / 16; done += parts) {
        const unsigned count = (unsigned)fg_least(parts, bytes / 16 - done);
        FG_UNROLL
        for (unsigned k = 0; k < count; k++) {
            fg_bytes16 part;
            __builtin_memcpy(&part, (const char *)items + 16 * (done + k), sizeof part);
            stage[lane * count + k] = part;
        }
        fg_sync_warp();
        FG_UNROLL
        for (unsigned k = 0; k < count; k++) {
            const unsigned part = k * FG_WARP + lane;
            fg_write_whole(&warp_memory[part / count * (bytes / 16) + done + part % count],
                           stage[part]);
        }
        fg_sync_warp();
    }
}

/* Moves one member of `count` items in registers from or to its array in memory. */
#define FG_READ_CHUNK(items, count, member, memory, once)                         \
    do {                                                                          \
        __typeof__((items)->member) moved[count];                                 \
        fg_load_wide(moved, memory, sizeof moved, once);                          \
        FG_UNROLL                                                                 \
        for (int each = 0; each < (count); each++)                                \
            __builtin_memcpy(&(items)[each].member, &moved[each], sizeof *moved); \
    } while (0)

#define FG_WRITE_CHUNK(items, count, member, memory, stage, parts)                \
    do {                                                                          \
        __typeof__((items)->member) moved[count];                                 \
        FG_UNROLL                                                                 \
        for (int each = 0; each < (count); each++)                                \
            __builtin_memcpy(&moved[each], &(items)[each].member, sizeof *moved); \
        fg_store_warp(memory, moved, sizeof moved, stage, parts);                 \
    } while (0)

#endif
