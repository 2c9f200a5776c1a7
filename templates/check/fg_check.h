/* What `foldgen check` knows of a spec's units, and what its sources share.
 *
 * The program reports on standard output, one line at a time, for the command to word:
 *
 *     begin LINE NAME    fail LINE MESSAGE    note TEXT    end WHAT PASSED
 */
#ifndef FOLDGEN_CHECK_H
#define FOLDGEN_CHECK_H

#include "foldgen/foldgen.h"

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

/* ---- Drawing ---- */

void fg_check_seed(uint64_t seed);
uint64_t fg_check_bits(void);
double fg_check_uniform(double low, double high);
int64_t fg_check_integer(int64_t low, int64_t high);

/* What scalars are drawn from by default. */
double fg_check_any_float(void);
int64_t fg_check_any_integer(bool is_signed);

/* ---- Units ---- */

typedef enum { FG_CHECK_PARAM, FG_CHECK_INPUT, FG_CHECK_WRITTEN, FG_CHECK_RESULT } fg_check_use;

/* The memory behind one argument: `width` values for each item, or one param or result. */
typedef struct {
    const char *name; /* null after the last */
    fg_check_use use;
    size_t width;
    const fg_check_type *type;
} fg_check_slot;

/* One of the user's operators, as a unit uses it. */
typedef struct {
    const char *name; /* null after the last */
    int identity_line;
    int combine_line;
    const fg_check_type *type;
    void (*identity)(void *value);
    void (*combine)(const void *a, const void *b, void *value);
    void (*sample)(void *const *slots, size_t i, void *value);
} fg_check_operator;

typedef struct {
    const char *name; /* null after the last */
    int line;
    const fg_check_slot *slots;
    const fg_check_operator *operators;
    void (*draw)(void *const *slots, size_t n);
    /* The unit by its definition, and as it was built. Both are null if it cannot be called. */
    void (*define)(void *const *slots, size_t n);
    fg_status (*call)(fg_policy *policy, void *const *slots, size_t n);
    bool approximate; /* it calls functions whose last bits differ between vendors */
} fg_check_unit;

extern const fg_check_unit fg_check_units[];

enum { FG_CHECK_MOST_SLOTS = 128 };

/* Zeroed memory for any type. The program ends if there is none. */
void *fg_check_allocate(size_t bytes);

/* Ends the program if a call to the runtime failed. */
void fg_check_must(const fg_policy *policy, fg_status status);

/* Each of these reports what it finds, and tells whether all was well. */
bool fg_check_laws(const fg_check_operator *op, void *const *slots, size_t n);
bool fg_check_arithmetic(fg_policy *policy);

#endif
