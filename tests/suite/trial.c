/* Random arguments, and the tree by its definition. */
#include <stdio.h>

#include "foldgen/core/policy.h"
#include "reference.h"

enum { MOST_UNITS = 512, MARGIN = 2, LEAST_WORKSPACE = 256 << 10 };

enum flavour flavour;

static const unit *units[MOST_UNITS];
static size_t unit_count;
static size_t special_one_in = 1;

void add_unit(const unit *listed)
{
    CHECK(unit_count < MOST_UNITS);
    units[unit_count++] = listed;
}

static fg_policy *policies[8];
static int block_sizes; /* of the unit being tried, summed; 0 until they are needed */

/* Kernels leave a GPU's tickets as they found them. */
static void check_tickets(fg_policy *policy)
{
    const size_t words = policy->ticket_count + FG_COUNTER_WORDS;
    uint32_t *tickets = host_memory(words * sizeof *tickets);
    OK(fg_copy(policy, tickets, policy->tickets, words * sizeof *tickets));
    CHECK(tickets[0] == 0 && memcmp(tickets, tickets + 1, (words - 1) * sizeof *tickets) == 0);
    free(tickets);
}

void for_each_unit(bool (*check)(const unit *))
{
    const char *after = getenv("SUITE_AFTER");
    size_t checked = 0;
    for (size_t k = 0; k < unit_count; k++) {
        if (after) {
            after = strcmp(after, units[k]->name) == 0 ? NULL : after;
        } else if (strstr(units[k]->name, only)) {
            reseed(units[k]->name);
            block_sizes = units[k]->block_sizes;
            checked += check(units[k]);
            for (size_t slot = 0; tested == FG_DEVICE && slot < 8; slot++)
                if (policies[slot])
                    check_tickets(policies[slot]);
        }
    }
    for (size_t k = 0; k < 8; k++)
        fg_policy_destroy(policies[k]);
    CHECK(checked > 0 || getenv("SUITE_AFTER"));
}

static fg_policy *kept_policy(size_t slot, fg_policy_options options)
{
    return policies[slot] = policies[slot] ? policies[slot] : policy_with(options);
}

static fg_policy *block_policy(int size)
{
    const size_t slot = (size_t)__builtin_ctz((unsigned)size) - 5;
    fg_policy *policy = kept_policy(slot, (fg_policy_options){.block_size = size});
    policy->options.flags |= FG_NEVER_BRIEF;
    return policy;
}

/* Where the spec leaves them to foldgen, a unit's block sizes are those that it does not refuse. */
static int find_block_sizes(const unit *listed)
{
    void *result = placed(NULL, MOST_BYTES);
    int found = 0;
    trial t;
    start_trial(&t, listed, 1);
    for (int size = 64; size <= 1024; size *= 2) {
        trying("%s, block size %d", listed->name, size);
        const fg_status status = listed->call(block_policy(size), 1, t.placed, result);
        CHECK(status == FG_OK || status == FG_ERROR_ARGUMENT);
        found += status == FG_OK ? size : 0;
    }
    end_trial(&t);
    release(result);
    CHECK(found);
    return found;
}

/* The host's least workspace, or the least that the unit says its exact sums need. */
static fg_policy *tightest_policy(const unit *listed, fg_policy_options options)
{
    static const unit *served;
    if (served == listed)
        return policies[4];
    served = listed;
    fg_policy_destroy(policies[4]);
    policies[4] = policy_with(options);
    _Alignas(16) char result[MOST_BYTES];
    trial t;
    start_trial(&t, listed, 1);
    if (listed->call(policies[4], 1, t.placed, result) == FG_ERROR_MEMORY) {
        options.workspace_bytes = strtoul(strrchr(fg_policy_message(policies[4]), ' '), NULL, 10);
        fg_policy_destroy(policies[4]);
        policies[4] = policy_with(options);
    }
    end_trial(&t);
    return policies[4];
}

fg_policy *nth_policy(const unit *listed, size_t k)
{
    static const fg_policy_options hosts[] = {{.threads = 1},
                                              {.threads = 2},
                                              {.threads = 3, .workspace_bytes = LEAST_WORKSPACE},
                                              {.threads = 7}};
    if (tested == FG_HOST && k == 2 && listed->exact_sums)
        return tightest_policy(listed, hosts[k]);
    if (tested == FG_HOST)
        return k < sizeof hosts / sizeof *hosts ? kept_policy(k, hosts[k]) : NULL;
    block_sizes = block_sizes ? block_sizes : find_block_sizes(listed);
    if (k == 0) {
        static unsigned turn;
        fg_policy *policy = kept_policy(0, (fg_policy_options){.workspace_bytes = LEAST_WORKSPACE});
        policy->options.flags = FG_NOSYNC | FG_CHECK_POINTERS | (++turn % 5 ? 0 : FG_NEVER_BRIEF);
        return policy;
    }
    for (int size = 64; size <= 1024; size *= 2)
        if ((block_sizes & size) && --k == 0)
            return block_policy(size);
    return NULL;
}

uint64_t draw_integer(void)
{
    const uint64_t bits = random_bits();
    if (flavour == TIES)
        return bits % 5 - 1;
    if (flavour == NEAR_ONE) /* odd, and mostly ones, so that products and ANDs last */
        return random_below(special_one_in) ? ~(uint64_t)0 : bits | 1;
    return flavour == SPECIAL && random_below(special_one_in) ? 0 : bits;
}

unsigned char draw_truth(void)
{
    static const unsigned char truths[] = {1, 1, 1, 1, 1, 2, 128, 255};
    return draw_integer() & 2 ? truths[random_below(sizeof truths)] : 0;
}

double draw_real(double tiny)
{
    if (terms != ORDINARY)
        return draw_term(tiny);
    const uint64_t bits = random_bits();
    const double fraction = (double)(bits >> 11) / 9007199254740992.0;
    const double sign = bits & 1 ? -1 : 1;
    if (flavour == NEAR_ONE)
        return sign * (0.99 + fraction / 50);
    if (flavour == TIES)
        return sign * (bits & 2 ? 0 : tiny * (double)(bits >> 2 & 3));
    if (flavour == SPECIAL && random_below(special_one_in) == 0)
        return bits & 2 ? NAN : sign * INFINITY;
    return sign * (1 + fraction) * (double)(1U << (bits >> 1 & 15)) / 256;
}

size_t affordable(const unit *listed, size_t n)
{
    size_t bytes = 4 + (small ? 8 : 128) * listed->exact_sums; /* their reference is slow */
    for (size_t k = 0; k < listed->count; k++)
        if (listed->arguments[k].kind == ARRAY)
            bytes += listed->arguments[k].type->size * listed->arguments[k].per_item;
    const size_t most = ((size_t)(small ? 2 : 48) << 20) / bytes;
    return n < most ? n : most;
}

/* Gives argument k `count` drawn elements after `lead` of them. */
static void fill(trial *t, size_t k, const datatype *type, size_t lead, size_t count)
{
    t->bytes[k] = (lead + count) * type->size;
    t->blocks[k] = host_memory(t->bytes[k]);
    for (size_t at = 0; at < t->bytes[k]; at += type->size)
        type->draw(t->blocks[k] + at);
    t->host[k] = t->blocks[k] + lead * type->size;
}

/* How many items the operand of argument k has. */
static size_t items_of(const trial *t, size_t k)
{
    const argument *a = &t->unit->arguments[k];
    size_t items = 1;
    for (size_t d = 0; d < a->rank; d++)
        items *= t->extents[a->dims[d]];
    return items;
}

/* Fields of one grid have the same strides. These are a later operand's that argument k can share.
 */
static const ptrdiff_t *strides_to_share(const trial *t, size_t k)
{
    const argument *a = &t->unit->arguments[k];
    for (size_t later = k + 1; later < t->unit->count; later++) {
        const argument *b = &t->unit->arguments[later];
        if (b->kind == STRIDE && b->written >= a->written && b->rank == a->rank &&
            memcmp(a->dims, b->dims, sizeof a->dims) == 0)
            return t->host[later];
    }
    return NULL;
}

static void draw_stride(trial *t, size_t k, layout views)
{
    static const ptrdiff_t steps[] = {1, 1, 1, 0, 0, -2, -1, 2, 3};
    const argument *a = &t->unit->arguments[k];
    ptrdiff_t *strides = host_memory(t->bytes[k] = a->rank * sizeof *strides);
    t->host[k] = t->blocks[k] = (char *)strides;
    const ptrdiff_t *shared = t->unit->rank ? strides_to_share(t, k) : NULL;
    if (shared && random_below(2)) {
        memcpy(strides, shared, t->bytes[k]);
    } else if (t->unit->rank) {
        size_t extents[MOST_DIMS] = {0};
        for (size_t d = 0; d < a->rank; d++)
            extents[d] = t->extents[a->dims[d]];
        draw_strides(views, a->written, a->rank, extents, strides);
    } else {
        const ptrdiff_t step = steps[random_below(sizeof steps / sizeof *steps)];
        *strides = step == 0 && a->written ? 1 : step;
    }
}

static void draw_offset(trial *t, size_t k)
{
    const size_t step = random_below(3) ? 1 : 64;
    t->host[k] = t->blocks[k] = host_memory(t->bytes[k] = sizeof(size_t));
    *(size_t *)t->host[k] = random_below(150) / step * step;
}

static void draw_indices(trial *t, size_t k, bool aligned)
{
    const argument *a = &t->unit->arguments[k];
    const size_t n = items_of(t, k);
    int64_t *index = host_memory(n * sizeof *index);
    for (size_t i = 0; i < n; i++) {
        const size_t other = random_below(a->written ? i + 1 : n);
        index[i] = (int64_t)(a->written ? i : other);
        if (a->written) { /* a shuffle, so that no item is written twice */
            index[i] = index[other];
            index[other] = (int64_t)i;
        }
    }
    const size_t lead = aligned ? 0 : random_below(4) * a->type->size;
    t->bytes[k] = lead + n * a->type->size;
    t->blocks[k] = memset(host_memory(t->bytes[k]), 0, lead);
    t->host[k] = t->blocks[k] + lead;
    for (size_t i = 0; i < n; i++) {
        if (a->type->size == sizeof(int32_t))
            ((int32_t *)t->host[k])[i] = (int32_t)index[i];
        else
            ((int64_t *)t->host[k])[i] = index[i];
    }
    free(index);
}

/* The places from array k's lowest item to its highest, and how many come before its first. */
typedef struct span {
    size_t places, before;
} span;

static span span_of(const trial *t, size_t k)
{
    const argument *a = &t->unit->arguments[k];
    if (a->position < 0 || t->unit->arguments[a->position].kind == INDEX || !items_of(t, k))
        return (span){items_of(t, k), 0};
    const ptrdiff_t *strides = t->host[a->position];
    span whole = {1, 0};
    for (size_t d = 0; d < a->rank; d++) {
        const ptrdiff_t reach = (ptrdiff_t)(t->extents[a->dims[d]] - 1) * strides[d];
        whole.places += (size_t)labs(reach);
        whole.before += reach < 0 ? (size_t)-reach : 0;
    }
    return whole;
}

/* Runs of any length, each empty, full, sparse or even. No byte follows the last item's. */
static void draw_bits(trial *t, size_t k, bool aligned)
{
    const span items = span_of(t, k);
    size_t *offset = t->host[k + 1];
    const size_t lead = aligned ? 0 : random_below(8);
    const size_t run = (size_t)1 << random_below(16);
    t->bytes[k] = lead + (*offset + items.places + 7) / 8;
    *offset += items.before;
    t->blocks[k] = host_memory(t->bytes[k]);
    t->host[k] = t->blocks[k] + lead;
    size_t kind = 0;
    for (size_t at = 0; at < t->bytes[k]; at++) {
        kind = at % run ? kind : random_below(5);
        const uint64_t bits = random_bits();
        const uint64_t bytes[] = {0, 255, bits % 16 ? 0 : 1U << (bits >> 61), bits, bits};
        ((uint8_t *)t->blocks[k])[at] = (uint8_t)bytes[kind];
    }
}

static void draw_array(trial *t, size_t k, bool aligned)
{
    const argument *a = &t->unit->arguments[k];
    const span items = span_of(t, k);
    const size_t lead = aligned ? 0 : random_below(4);
    fill(t, k, a->type, lead, (items.places + (a->written ? MARGIN : 0)) * a->per_item);
    t->host[k] = (char *)t->host[k] + items.before * a->per_item * a->type->size;
}

void start_view(trial *t, const unit *listed, const size_t *extents, layout views)
{
    const bool aligned = random_below(3) != 0;
    *t = (trial){.unit = listed, .rows = 1, .length = 1};
    for (size_t d = 0; d == 0 || d < listed->rank; d++)
        *(listed->kept >> d & 1 ? &t->rows : &t->length) *= t->extents[d] = extents[d];
    t->n = t->rows * t->length;
    flavour = random_below(2) ? SPREAD : (enum flavour)random_below(FLAVOURS);
    choose_terms(listed);
    special_one_in = t->length / 2 + 2;
    for (size_t k = listed->count; k-- > 0;) { /* positions come after their arrays */
        const argument *a = &listed->arguments[k];
        if (a->kind == PARAM || a->kind == POINTER)
            fill(t, k, a->type, a->kind == POINTER && !aligned, a->per_item);
        else if (a->kind == ARRAY)
            draw_array(t, k, aligned);
        else if (a->kind == BITS)
            draw_bits(t, k, aligned);
        else if (a->kind == INDEX)
            draw_indices(t, k, aligned);
        else if (a->kind == STRIDE)
            draw_stride(t, k, views);
        else if (a->kind == OFFSET)
            draw_offset(t, k);
        else
            t->host[k] = t->extents;
        t->placed[k] = t->host[k];
        if (a->kind == POINTER || a->kind == ARRAY || a->kind == BITS || a->kind == INDEX) {
            const ptrdiff_t lead = (char *)t->host[k] - t->blocks[k];
            t->copies[k] = placed(t->blocks[k], t->bytes[k]);
            t->placed[k] = items_of(t, k) ? t->copies[k] + lead : NULL;
        }
    }
}

void start_trial(trial *t, const unit *listed, size_t n)
{
    size_t extents[MOST_DIMS] = {1, 1, 1, 1, 1, 1};
    extents[__builtin_ctz(~listed->kept)] = n;
    start_view(t, listed, extents, ANY_VIEW);
}

void end_trial(trial *t)
{
    for (size_t k = 0; k < t->unit->count; k++) {
        free(t->blocks[k]);
        release(t->copies[k]);
    }
}

/* The stride of array k, or 0 if it has indices. */
static ptrdiff_t stride_of(const trial *t, size_t k)
{
    const int position = t->unit->arguments[k].position;
    if (position < 0)
        return 1;
    return t->unit->arguments[position].kind == STRIDE ? *(ptrdiff_t *)t->host[position] : 0;
}

void skip_items(const trial *t, size_t first, skipped *moved)
{
    const argument *all = t->unit->arguments;
    for (size_t k = 0; k < t->unit->count; k++) {
        ptrdiff_t step = all[k].kind == INDEX ? (ptrdiff_t)all[k].type->size : 0;
        if (all[k].kind == ARRAY)
            step = (ptrdiff_t)(all[k].per_item * all[k].type->size) * stride_of(t, k);
        moved->placed[k] =
            first < t->n && step ? (char *)t->placed[k] + step * (ptrdiff_t)first : t->placed[k];
        if (all[k].kind == OFFSET && first < t->n) {
            moved->offsets[k] = *(size_t *)t->host[k] + first * (size_t)stride_of(t, k - 1);
            moved->placed[k] = &moved->offsets[k];
        }
    }
}

/* Items `pitch` apart from `at`: all of them, or those whose numbers are `picked`. */
typedef struct line {
    size_t at, pitch;
    const size_t *picked;
} line;

static void tree(const trial *t, const line *items, size_t first, size_t count, void *acc)
{
    if (count == 1) {
        const size_t i = items->picked ? items->picked[first] : first;
        t->unit->leaf(t->host, items->at + i * items->pitch, i, acc);
        return;
    }
    const size_t left = left_of(count);
    _Alignas(16) char right[MOST_BYTES];
    tree(t, items, first, left, acc);
    tree(t, items, first + left, count - left, right);
    t->unit->combine(acc, right);
}

void expect(const trial *t, size_t at, size_t pitch, size_t count, void *result)
{
    _Alignas(16) char acc[MOST_BYTES] = {0};
    if (t->unit->begin_row)
        t->unit->begin_row(t->host, at, count);
    if (count > 0)
        tree(t, &(line){at, pitch, NULL}, 0, count, acc);
    t->unit->finish(t->host, at, acc, result);
}

void expect_among(const trial *t, const size_t *rows, size_t count, size_t width, size_t column,
                  void *result)
{
    _Alignas(16) char acc[MOST_BYTES];
    memset(acc, 0, t->unit->node_size);
    if (count > 0)
        tree(t, &(line){column, width, rows}, 0, count, acc);
    t->unit->finish(t->host, 0, acc, result);
}

void add_to_node(const trial *t, size_t first, size_t count, void *node)
{
    _Alignas(16) char acc[MOST_BYTES] = {0};
    if (count > 0)
        tree(t, &(line){first, 1, NULL}, 0, count, acc);
    t->unit->combine(node, acc);
}

void apply_reference(const trial *t)
{
    const unit *u = t->unit;
    for (size_t row = 0; t->length && row < t->rows; row++) {
        if (u->begin_row)
            u->begin_row(t->host, row, t->length);
        for (size_t i = 0; i < t->length; i++)
            u->apply(t->host, u->rank ? row : i, i);
    }
}

static void print_item(const char *label, const unsigned char *item, size_t size)
{
    (void)fprintf(stderr, "  %s", label);
    for (size_t at = 0; at < size && at < 64; at++)
        (void)fprintf(stderr, at % 4 ? "%02x" : " %02x", item[at]);
    (void)fprintf(stderr, size > 64 ? " ...\n" : "\n");
}

bool same(const datatype *type, void *got, void *wanted, size_t count)
{
    if (memcmp(got, wanted, count * type->size) == 0)
        return true;
    for (size_t k = 0; k < count; k++) {
        unsigned char *a = (unsigned char *)got + k * type->size;
        unsigned char *b = (unsigned char *)wanted + k * type->size;
        if (memcmp(a, b, type->size) == 0)
            continue;
        type->settle(a);
        type->settle(b);
        if (memcmp(a, b, type->size) != 0) {
            (void)fprintf(stderr, "the bytes of item %zu differ\n", k);
            print_item("got:   ", a, type->size);
            print_item("wanted:", b, type->size);
            return false;
        }
    }
    return true;
}
