/* The start of every <unit>_state. docs/pieces.md gives the whole format. */
#ifndef FOLDGEN_STATE_H
#define FOLDGEN_STATE_H

#include <stdint.h>

#define FG_STATE_MAGIC 0x54534746U /* "FGST" in a little-endian file */
#define FG_STATE_VERSION 1U

/* Pieces end at or before this index, so one covers at most FG_STATE_NODES whole subtrees. */
#define FG_STATE_LIMIT ((uint64_t)1 << 62)
#define FG_STATE_NODES 122

/* The words that hold the subtrees' values, each of this many bytes. */
#define FG_STATE_WORDS(bytes) ((FG_STATE_NODES * (bytes) + 7) / 8)

typedef struct fg_state_header {
    uint32_t magic;
    uint32_t version;
    uint64_t unit;  /* a hash of the unit's name and of what it computes */
    uint64_t first; /* the state covers `count` items from this index */
    uint64_t count;
    uint64_t check; /* a hash of the three before it */
} fg_state_header;

#endif
