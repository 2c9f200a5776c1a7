/* The timer of `foldgen tune`. Its units and their arguments are those of `foldgen check`.
 *
 * `timer CASE...` times each case. That is one word, with spaces between:
 *
 *     FUNCTION BLOCKS RESTORES PERIOD REACH N COUNT ROWS COLUMNS KEY_COUNT EXTENT...
 *
 * BLOCKS is the sum of the block sizes to try, or 0 for the default. RESTORES is 1 if calls change
 * their own inputs. The rest are members of an fg_check_job. It adds these events to fg_check.h's:
 *
 *     gpu ARCHITECTURE            first, as the runtime numbers it
 *     time BLOCK MICROSECONDS     of one call
 *     end                         of a case
 */
#ifndef FOLDGEN_TUNE_H
#define FOLDGEN_TUNE_H

#include "foldgen/foldgen.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A graph has the calls of an FG_NOSYNC policy between `begin` and `end`. The GPU replays them with
 * no help from the host, whose launches take longer than a small call does. */
fg_status fg_tune_create_stream(fg_policy *policy, void **stream);
fg_status fg_tune_destroy_stream(fg_policy *policy, void *stream);
fg_status fg_tune_begin_graph(fg_policy *policy);
fg_status fg_tune_end_graph(fg_policy *policy, void **graph);
fg_status fg_tune_replay(fg_policy *policy, void *graph);
fg_status fg_tune_destroy_graph(fg_policy *policy, void *graph);

#ifdef __cplusplus
}
#endif

#endif
