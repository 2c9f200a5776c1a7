/* What `foldgen check` knows of a spec's units, and what its sources share. The timer of
 * `foldgen tune` draws its arguments with them too.
 *
 * `program SYSTEMS NUMBER...` tests those units on the systems named: cpu, gpu, or cpu,gpu. It
 * reports these events on standard output, for the command to word:
 *
 *     doing N TEXT                what a crash would be in, and with how many items
 *     fail LINE MESSAGE           line 0 is the unit's
 *     differs SYSTEM FUNCTION     from its definition
 *     warn LINE MESSAGE
 *     note TEXT                   more about the last of those three
 *     end                         of a unit
 */
#ifndef FOLDGEN_CHECK_H
#define FOLDGEN_CHECK_H

#include "foldgen/foldgen.h"

/* Starts an event, and sets it apart from what snippets print. */
#define FG_CHECK_EVENT "\036"

#define FG_CHECK_COUNT(table) (sizeof(table) / sizeof *(table))

/* ---- Values ---- */

typedef enum {
    FG_CHECK_SIGNED,
    FG_CHECK_UNSIGNED,
    FG_CHECK_FLOAT,
    FG_CHECK_F16,
    FG_CHECK_BF16,
    FG_CHECK_STRUCT
} fg_check_kind;

typedef struct fg_check_type fg_check_type;

typedef struct {
    const char *name; /* null after the last */
    size_t offset;
    size_t count;
    const fg_check_type *type;
} fg_check_field;

struct fg_check_type {
    fg_check_kind kind;
    size_t size;
    int digits; /* the bits that a float keeps when it is stored */
    const fg_check_field *fields;
};

/* How far apart two values are. Integers are the same or different. */
typedef enum {
    FG_CHECK_SAME,
    FG_CHECK_ROUNDED,
    FG_CHECK_DOUBTFUL, /* rounding does this only to a few ill-conditioned values */
    FG_CHECK_DIFFERENT
} fg_check_distance;

/* `scale` is the size of the floats that the two were made from. */
fg_check_distance fg_check_compare(const fg_check_type *type, const void *left, const void *right,
                                   double scale);

/* The largest finite float in a value. */
double fg_check_scale(const fg_check_type *type, const void *value);

void fg_check_note(const char *label, const fg_check_type *type, const void *value);

/* Marks each scalar of `marked` that is zero in `value`, by setting one of its bits. */
void fg_check_mark_zeros(const fg_check_type *type, const void *value, void *marked);

/* Whether a marked scalar is the same in `value`. If so its members are appended to `path`. */
bool fg_check_find_mark(const fg_check_type *type, const void *marked, const void *value,
                        char *path, size_t room);

/* ---- Drawing ---- */

void fg_check_seed(uint64_t seed);

/* Goes on with other values for each distance but 0. */
void fg_check_leap(uint64_t distance);

uint64_t fg_check_bits(void);
double fg_check_uniform(double low, double high);
int64_t fg_check_integer(int64_t low, int64_t high);

/* What scalars are drawn from by default. */
double fg_check_any_float(void);
int64_t fg_check_any_integer(bool is_signed);

/* ---- Units ---- */

/* The kinds of function that a unit has. */
typedef enum {
    FG_CHECK_TRANSFORM,
    FG_CHECK_REDUCE,
    FG_CHECK_SEGMENTS,
    FG_CHECK_AXIS,
    FG_CHECK_KEYS,
    FG_CHECK_GROUPS,
    FG_CHECK_PREFIXES,
    FG_CHECK_PREFIXES_BEFORE,
    FG_CHECK_PIECES,
    FG_CHECK_PARTS,
    FG_CHECK_BLOCK,
    FG_CHECK_WARP
} fg_check_form;

enum { FG_CHECK_DIMS = 6 };

/* How strides space an operand's items. */
typedef enum {
    FG_CHECK_SCATTERED, /* 1 to 3 places apart, and either way along each dim */
    FG_CHECK_PACKED,
    FG_CHECK_PADDED, /* with gaps that keep lines aligned */
    FG_CHECK_HALO,   /* with gaps that do not */
    FG_CHECK_BENT,   /* the same, and the fastest dims are the shortest */
    FG_CHECK_TURNED  /* every other operand is in Fortran's order */
} fg_check_spacing;

/* How keys are drawn. */
typedef enum { FG_CHECK_EVEN, FG_CHECK_SKEWED, FG_CHECK_SORTED, FG_CHECK_EQUAL } fg_check_keying;

/* A set of dims has a bit for each. */
typedef struct {
    unsigned count;
    unsigned over; /* in a transform with no rows, all */
    /* The dims that share each of a case's three sizes: if the last is 1, and if it is more. */
    unsigned groups[2][3];
} fg_check_dims;

/* One call's sizes, and its arguments that are foldgen's own. */
typedef struct {
    size_t n;
    size_t before, after; /* the items of other pieces. Those of other parts are all after */
    size_t part;          /* its number, if it is one */
    size_t count;         /* of results; 0 for one piece or part, which gives a state */
    size_t longest;       /* segment */
    unsigned dims, over;  /* of a box: a call with dims, or along an axis */
    size_t extents[FG_CHECK_DIMS];
    fg_check_spacing spacing;
    unsigned nearest; /* the dims that strides make the fastest */
    bool crowded;     /* the GPU is told that it has one processor, so that few items fill it */
    bool brief;       /* it may take the kernels for few items, which other cases avoid */
    bool cramped;     /* the policy is told that it has little workspace */
    unsigned threads;
    unsigned width; /* the threads that share a result */
    unsigned span;  /* from the first of them to the first of the next */
    bool partial;   /* whether only `valid` items count */
    int valid;
    /* With keys or groups, the items are rows that have a key each, and the results a row for each
     * key. Only groups have other than one column. */
    size_t rows, columns, key_count;
    fg_check_keying keying;
    const fg_check_type *key_type; /* null if the unit computes its keys */
    const void *begins, *ends, *keys;
    void *groups; /* between a function's `open` and `close` */
    void *results;
    /* A job that is timed is drawn quickly, as values repeat with this period. It has no odd cases:
     * segments lie end to end, keys are in range and bitmaps start at 0. */
    size_t period;
    size_t reach; /* the values that its array params must have at least */
} fg_check_job;

/* `given` is always a struct of the unit's params and operands, as its functions take them. */
typedef struct {
    const char *name; /* null after the last */
    fg_check_form form;
    fg_status (*call)(fg_policy *policy, const void *given, const fg_check_job *job);
    /* Of segments. */
    size_t offset_bytes;
    /* Of keys that are given. */
    const fg_check_type *key_type;
    /* Of groups: what comes before and after any number of calls. */
    void (*open)(fg_policy *policy, fg_check_job *job);
    void (*close)(fg_policy *policy, fg_check_job *job);
    /* Of pieces and parts. */
    size_t state_bytes;
    fg_status (*merge)(void *left, const void *right);
    fg_status (*result)(const void *state, const void *given, const fg_check_job *job);
    /* Of blocks and warps. */
    unsigned threads, items;
    bool partial;
} fg_check_function;

/* One of the user's operators, as a unit uses it. */
typedef struct {
    const char *name; /* null after the last */
    int identity_line;
    int combine_line;
    const fg_check_type *type;
    void (*identity)(void *value);
    void (*combine)(const void *a, const void *b, void *value);
    void (*sample)(const void *given, size_t number, void *value);
} fg_check_operator;

/* A reduction's definition is the accumulator of an item, and result k of n such. */
typedef struct {
    size_t leaf_bytes; /* 0 after the last */
    void (*leaf)(const void *given, size_t number, size_t i, void *leaf);
    void (*fold)(const void *given, const void *leaves, size_t n, void *results, size_t k);
} fg_check_reduction;

/* An extent or a stride. */
typedef struct {
    const char *name; /* null after the last */
    size_t offset;    /* in `given` */
} fg_check_size;

typedef struct {
    const fg_check_function *functions;
    const fg_check_operator *operators;
    bool approximate; /* it calls functions whose last bits differ between vendors */
    size_t given_bytes;
    size_t item_bytes; /* about as much memory as testing one item takes */
    fg_check_dims dims;
    const fg_check_size *sizes; /* if it has dims: their extents, and then its strides */
    size_t table;               /* the values in its shortest array param, if it has one */
    /* Draws the params, and the job's items of each operand. */
    void (*draw)(void *given, const fg_check_job *job);

    /* If it goes by rows, its passes each add to what is found of a row. `given` then starts with
     * a pointer to all that, which the rest of the definition sees. */
    bool by_rows;
    size_t found_bytes;
    const fg_check_reduction *passes;

    /* Items are numbered in C order over a box. */
    const fg_check_type *result;
    fg_check_reduction reduction;
    /* If it has a `key`: that of an item, or -1 if it fails `where`. */
    int64_t (*key)(const void *given, size_t number);
    /* If it has prefixes: the result of each, which overwrites the leaves. */
    void (*prefixes)(const void *given, void *leaves, size_t n, void *results);
    /* If its accumulator is implied: whether an item keeps its value in it. */
    bool (*fits)(const void *given, size_t number);

    /* A transform's definition. */
    void (*apply)(const void *given, size_t number);
    /* If it has outputs: runs its body on them as they are, and stores nothing. */
    const fg_check_type *outputs;
    void (*body)(const void *given, size_t number, void *outputs);
    int body_line;
} fg_check_unit;

/* Units are numbered through the probes, and then through the user's. Null ends each list. */
extern const fg_check_unit *const fg_check_probes[];
extern const fg_check_unit *const fg_check_units[];

/* ---- Cases ---- */

/* The items that one result is made of. In a box they go along the dims that are reduced. */
typedef struct {
    size_t at, length;
} fg_check_range;

/* As many of n items as fit in memory with ease. */
size_t fg_check_fitting(const fg_check_unit *unit, size_t n);

/* Sets the sizes of a function's case k, or gives false if it has no more. `gpu` may be null. */
bool fg_check_case(const fg_check_unit *unit, const fg_check_function *function,
                   const fg_policy *gpu, size_t k, fg_check_job *job);

fg_check_range fg_check_range_of(const fg_check_function *function, const fg_check_job *job,
                                 size_t result);

/* As fg_check_case, for a box. */
bool fg_check_box_case(const fg_check_unit *unit, const fg_check_dims *dims, size_t k,
                       fg_check_job *job);

/* The same, for the further cases of a unit that goes by rows. */
bool fg_check_row_case(const fg_check_unit *unit, size_t k, fg_check_job *job);

/* The sizes of about n items, or of as many as fit. */
fg_check_job fg_check_items(const fg_check_unit *unit, size_t n);

/* The item that has this number among some dims of a box, and is the first in the others. */
size_t fg_check_spread(const fg_check_job *job, unsigned dims, size_t number);

/* ---- Places ---- */

/* An operand's items lie among `count` places, and its pointers point at `start`. */
typedef struct {
    size_t items, count, start;
    unsigned dims;
    size_t extents[FG_CHECK_DIMS];
    ptrdiff_t strides[FG_CHECK_DIMS]; /* if it is strided */
} fg_check_places;

/* For a unit's `draw`. `dims` has a digit for each of the operand's, or is null in a flat unit.
 * `operand` counts those that have strides. If it is `forwards`, no place is negative. */
fg_check_places fg_check_packed(const fg_check_job *job, const char *dims);
fg_check_places fg_check_strided(const fg_check_job *job, const char *dims, size_t operand,
                                 bool forwards);

/* The place of a strided operand's item i, and one among n for each of n items. */
ptrdiff_t fg_check_place(const fg_check_places *places, size_t i);
size_t fg_check_shuffle(size_t n, size_t operand, size_t i);

/* ---- Arguments ---- */

typedef struct fg_check_memory {
    const char *name;
    const fg_check_type *type;
    size_t count;
    bool written;
    char *start;
    void *mirror; /* on the GPU, during a call */
    struct fg_check_memory *next;
} fg_check_memory;

typedef struct {
    const fg_check_unit *unit;
    const fg_check_function *function;
    fg_check_job job;
    void *given;
    fg_check_memory *memories;
    void *found; /* by the passes, for each row */
} fg_check_arguments;

/* The same sizes always give the same values. With no function there are no results. */
fg_check_arguments fg_check_draw(const fg_check_unit *unit, const fg_check_function *function,
                                 fg_check_job job);
void fg_check_release(fg_check_arguments *arguments);

/* For a unit's `draw`: zeroed memory that belongs to the arguments being drawn. */
void *fg_check_provide(const char *name, const fg_check_type *type, size_t count, bool written);

/* How many of some values to draw, if the rest may repeat those. */
size_t fg_check_fresh(size_t count);

/* Fills an array of `count` values with copies of its first `fresh`. */
void fg_check_repeat(const void *values, size_t size, size_t fresh, size_t count);

/* Sets one of an array of integers to the low bits of a value. */
void fg_check_set_integer(void *integers, size_t bytes, size_t k, uint64_t value);

/* Gives a job its array of keys, among the arguments being drawn. */
void fg_check_draw_keys(fg_check_job *job);

/* The sizes in words, until the next call. */
const char *fg_check_sizes(const fg_check_arguments *arguments);

/* Copies each memory to a mirror on the GPU, which the caller frees. Gives the job as the GPU needs
 * it, and changes `given` to suit. */
fg_check_job fg_check_mirror(fg_policy *gpu, fg_check_arguments *arguments);

size_t fg_check_bytes(const fg_check_memory *memory);

/* Zeroed memory for any type. The program ends if there is none. */
void *fg_check_allocate(size_t bytes);

/* Ends the program if a call to the runtime failed. */
void fg_check_must(const fg_policy *policy, fg_status status);

/* Chooses the floating-point environment that the program was linked to have, or the default. */
void fg_check_as_linked(bool linked);

/* ---- Definitions ---- */

/* Sets result k of a reduction from some items. `leaves` has room for them. */
void fg_check_fold(const fg_check_arguments *arguments, const fg_check_reduction *reduction,
                   fg_check_range range, char *leaves, void *results, size_t k);

/* Sets each result of a call with keys or groups. `leaves` has room for all its items. */
void fg_check_define_keys(const fg_check_arguments *arguments, char *leaves);

/* The float or double, by `size`, that is nearest to the sum of `first` and n such items, which are
 * `step` bytes apart. */
double fg_check_exact_sum(double first, const void *items, size_t size, size_t step, size_t n);

/* Runs the unit's passes, if it has any, over each row. The rest of its definition needs that. */
void fg_check_run_passes(fg_check_arguments *arguments);

/* ---- Tests ---- */

/* Each of these reports what it finds. Either policy may be null. */
bool fg_check_laws(const fg_check_operator *op, const void *given, size_t n);
bool fg_check_casts(const fg_check_unit *unit);
void fg_check_outputs(const fg_check_unit *unit);
void fg_check_results_of(const fg_check_unit *unit, const fg_check_function *function,
                         fg_policy *cpu, fg_policy *gpu);

/* For a unit's `fits`: whether a cast kept a value. If not it says so. */
bool fg_check_kept(int line, const char *accumulator, long double value, long double cast);

#endif
