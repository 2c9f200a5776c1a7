/* Walking the items of one line of a unit with dims, in order. */
#ifndef FOLDGEN_HOST_CURSOR_H
#define FOLDGEN_HOST_CURSOR_H

#include "foldgen/core/levels.h"

typedef struct fg_cursor {
    size_t left;  /* items in the first level, from the one that it is at */
    size_t later; /* times that the first level can start again within the second */
    /* Requests for memory lead it by `ahead` items. Those that pass an end pass `ends` of them. */
    size_t ahead, ends;
} fg_cursor;

/* One that is about to be placed. Short first levels are asked for whole. */
FG_INLINE fg_cursor fg_new_cursor(const fg_level *first, const size_t item_bytes)
{
    fg_cursor cursor = {0, 0, fg_divide_up(FG_AHEAD, item_bytes), 1};
    if (first->extent < cursor.ahead) {
        cursor.ends += fg_narrow_quotient(first, (unsigned)cursor.ahead);
        cursor.ahead = cursor.ends * first->extent;
    }
    return cursor;
}

/* Places a cursor that has no items left at item `i` of the line that starts at `line`. */
FG_INLINE void fg_renew_cursor(fg_cursor *cursor, size_t *at, const size_t *line, fg_levels levels,
                               const size_t *jump, size_t i)
{
    cursor->left = levels.level->extent;
    if (cursor->later > 0) {
        cursor->later--;
        fg_advance(at, levels.tracks, jump, 1);
        return;
    }
    memcpy(at, line, levels.tracks * sizeof *at);
    const fg_digits digits = fg_locate(at, levels, i);
    cursor->left -= digits.first;
    cursor->later = levels.count > 1 ? levels.level[1].extent - 1 - digits.second : 0;
}

FG_INLINE void fg_ask_for(const void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 64)
        __builtin_prefetch((const void *)((uintptr_t)memory + done));
}

#endif
