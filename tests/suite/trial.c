/* Random arguments, and the tree by its definition. */
#include <stdio.h>

#include "reference.h"

enum { MOST_UNITS = 512, MARGIN = 2 };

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
    return kept_policy(slot, (fg_policy_options){.block_size = size});
}

/* Where the spec leaves them to foldgen, a unit's block sizes are those that it does not refuse. */
static int find_block_sizes(const unit *listed)
{
    _Alignas(16) char result[MOST_BYTES];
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
    CHECK(found);
    return found;
}

fg_policy *nth_policy(const unit *listed, size_t k)
{
    static const int threads[] = {1, 2, 3, 7};
    if (tested == FG_HOST)
        return k < 4 ? kept_policy(k, (fg_policy_options){.threads = threads[k]}) : NULL;
    block_sizes = block_sizes ? block_sizes : find_block_sizes(listed);
    if (k == 0)
        return kept_policy(0, (fg_policy_options){.flags = FG_NOSYNC | FG_CHECK_POINTERS,
                                                  .workspace_bytes = 256 << 10});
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
    size_t bytes = 4;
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

static void draw_stride(trial *t, size_t k)
{
    static const ptrdiff_t strides[] = {1, 1, 1, 0, 0, -2, -1, 2, 3};
    const ptrdiff_t stride = strides[random_below(sizeof strides / sizeof *strides)];
    t->host[k] = t->blocks[k] = host_memory(t->bytes[k] = sizeof stride);
    *(ptrdiff_t *)t->host[k] = stride == 0 && t->unit->arguments[k].written ? 1 : stride;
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
    int64_t *index = host_memory(t->n * sizeof *index);
    for (size_t i = 0; i < t->n; i++) {
        const size_t other = random_below(a->written ? i + 1 : t->n);
        index[i] = (int64_t)(a->written ? i : other);
        if (a->written) { /* a shuffle, so that no item is written twice */
            index[i] = index[other];
            index[other] = (int64_t)i;
        }
    }
    const size_t lead = aligned ? 0 : random_below(4) * a->type->size;
    t->bytes[k] = lead + t->n * a->type->size;
    t->blocks[k] = memset(host_memory(t->bytes[k]), 0, lead);
    t->host[k] = t->blocks[k] + lead;
    for (size_t i = 0; i < t->n; i++) {
        if (a->type->size == sizeof(int32_t))
            ((int32_t *)t->host[k])[i] = (int32_t)index[i];
        else
            ((int64_t *)t->host[k])[i] = index[i];
    }
    free(index);
}

/* The stride of array k. It is `indexed` if the array has indices. */
static ptrdiff_t stride_of(const trial *t, size_t k, ptrdiff_t indexed)
{
    const int position = t->unit->arguments[k].position;
    if (position < 0)
        return 1;
    return t->unit->arguments[position].kind == STRIDE ? *(ptrdiff_t *)t->host[position] : indexed;
}

/* Runs of any length, each empty, full, sparse or even. No byte follows the last item's. */
static void draw_bits(trial *t, size_t k, bool aligned)
{
    const ptrdiff_t stride = stride_of(t, k, 1);
    const size_t reach = t->n ? (t->n - 1) * (size_t)labs(stride) : 0;
    size_t *offset = t->host[k + 1];
    const size_t lead = aligned ? 0 : random_below(8);
    const size_t run = (size_t)1 << random_below(16);
    t->bytes[k] = lead + (*offset + reach + (t->n > 0) + 7) / 8;
    *offset += stride < 0 ? reach : 0;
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
    const ptrdiff_t stride = stride_of(t, k, 1);
    const size_t reach = t->n ? (t->n - 1) * (size_t)labs(stride) : 0;
    const size_t lead = aligned ? 0 : random_below(4);
    fill(t, k, a->type, lead, (reach + (t->n > 0) + (a->written ? MARGIN : 0)) * a->per_item);
    if (stride < 0)
        t->host[k] = (char *)t->host[k] + reach * a->per_item * a->type->size;
}

void start_trial(trial *t, const unit *listed, size_t n)
{
    const bool aligned = random_below(3) != 0;
    *t = (trial){.unit = listed, .n = n};
    flavour = random_below(2) ? SPREAD : (enum flavour)random_below(FLAVOURS);
    special_one_in = n / 2 + 2;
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
        else
            (a->kind == STRIDE ? draw_stride : draw_offset)(t, k);
        t->placed[k] = t->host[k];
        if (a->kind != PARAM && a->kind != STRIDE && a->kind != OFFSET) {
            const ptrdiff_t lead = (char *)t->host[k] - t->blocks[k];
            t->copies[k] = placed(t->blocks[k], t->bytes[k]);
            t->placed[k] = n || a->kind == POINTER ? t->copies[k] + lead : NULL;
        }
    }
}

void end_trial(trial *t)
{
    for (size_t k = 0; k < t->unit->count; k++) {
        free(t->blocks[k]);
        release(t->copies[k]);
    }
}

void skip_items(const trial *t, size_t first, skipped *moved)
{
    const argument *all = t->unit->arguments;
    for (size_t k = 0; k < t->unit->count; k++) {
        ptrdiff_t step = all[k].kind == INDEX ? (ptrdiff_t)all[k].type->size : 0;
        if (all[k].kind == ARRAY)
            step = (ptrdiff_t)(all[k].per_item * all[k].type->size) * stride_of(t, k, 0);
        moved->placed[k] =
            first < t->n && step ? (char *)t->placed[k] + step * (ptrdiff_t)first : t->placed[k];
        if (all[k].kind == OFFSET && first < t->n) {
            moved->offsets[k] = *(size_t *)t->host[k] + first * (size_t)stride_of(t, k - 1, 0);
            moved->placed[k] = &moved->offsets[k];
        }
    }
}

static void tree(const trial *t, size_t at, size_t pitch, size_t i, size_t count, void *acc)
{
    if (count == 1) {
        t->unit->leaf(t->host, at + i * pitch, i, acc);
        return;
    }
    size_t left = 1;
    while (2 * left < count)
        left *= 2;
    _Alignas(16) char right[MOST_BYTES];
    tree(t, at, pitch, i, left, acc);
    tree(t, at, pitch, i + left, count - left, right);
    t->unit->combine(acc, right);
}

void expect(const trial *t, size_t at, size_t pitch, size_t count, void *result)
{
    _Alignas(16) char acc[MOST_BYTES] = {0};
    if (count > 0)
        tree(t, at, pitch, 0, count, acc);
    t->unit->finish(t->host, acc, result);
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
