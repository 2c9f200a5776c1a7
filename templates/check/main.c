/* Runs each unit on drawn values, and compares what each system gives with its definition. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fg_check.h"

enum { ALIGNMENT = 4096, LAW_ITEMS = 24000, MOST_BYTES = 64 << 20 };

/* Sizes below, at and above a warp, a block and a group of blocks. */
static const size_t sizes[] = {0, 1, 2, 3, 7, 32, 33, 255, 1024, 4099, 100003};

static fg_policy *cpu;
static fg_policy *gpu;

void *fg_check_allocate(size_t bytes)
{
    const size_t whole = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    void *memory = aligned_alloc(ALIGNMENT, whole);
    if (!memory) {
        printf("fail 0 there is no memory for %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memset(memory, 0, whole);
}

void fg_check_must(const fg_policy *policy, fg_status status)
{
    if (status != FG_OK) {
        printf("fail 0 %s: %s\n", fg_status_string(status), fg_policy_message(policy));
        exit(EXIT_FAILURE);
    }
}

static size_t slot_values(const fg_check_slot *slot, size_t n)
{
    return slot->use == FG_CHECK_INPUT || slot->use == FG_CHECK_WRITTEN ? n * slot->width : 1;
}

static size_t slot_bytes(const fg_check_slot *slot, size_t n)
{
    return slot_values(slot, n) * slot->type->size;
}

/* The same n always gives the same values. */
static void draw_slots(const fg_check_unit *unit, size_t n, void **slots)
{
    for (size_t k = 0; unit->slots[k].name; k++)
        slots[k] = fg_check_allocate(slot_bytes(&unit->slots[k], n));
    fg_check_seed(n);
    unit->draw(slots, n);
}

static void free_slots(const fg_check_unit *unit, void **slots)
{
    for (size_t k = 0; unit->slots[k].name; k++)
        free(slots[k]);
}

static void call_on_gpu(const fg_check_unit *unit, size_t n, void **slots)
{
    void *moved[FG_CHECK_MOST_SLOTS];
    for (size_t k = 0; unit->slots[k].name; k++) {
        const size_t bytes = slot_bytes(&unit->slots[k], n);
        moved[k] = slots[k];
        if (unit->slots[k].use != FG_CHECK_PARAM) {
            fg_check_must(gpu, fg_malloc(gpu, &moved[k], bytes));
            fg_check_must(gpu, fg_copy(gpu, moved[k], slots[k], bytes));
        }
    }
    fg_check_must(gpu, unit->call(gpu, moved, n));
    for (size_t k = 0; unit->slots[k].name; k++) {
        if (unit->slots[k].use != FG_CHECK_PARAM) {
            fg_check_must(gpu, fg_copy(gpu, slots[k], moved[k], slot_bytes(&unit->slots[k], n)));
            fg_check_must(gpu, fg_free(gpu, moved[k]));
        }
    }
}

static bool slot_agrees(const fg_check_unit *unit, const fg_check_slot *slot, size_t n, bool on_gpu,
                        const char *expected, const char *found)
{
    const fg_check_distance allowed =
        on_gpu && unit->approximate ? FG_CHECK_DOUBTFUL : FG_CHECK_SAME;
    const double scale = slot->use == FG_CHECK_RESULT ? (double)n : 1;
    for (size_t k = 0; k < slot_values(slot, n); k++) {
        const size_t at = k * slot->type->size;
        if (fg_check_compare(slot->type, expected + at, found + at, scale) <= allowed)
            continue;
        printf("fail %d %s gives other bits on the %s than its definition does\n", unit->line,
               unit->name, on_gpu ? "GPU" : "CPU");
        printf("note n = %zu, at %s[%zu]\n", n, slot->name, k);
        fg_check_note("expected", slot->type, expected + at);
        fg_check_note("found", slot->type, found + at);
        return false;
    }
    return true;
}

static bool system_agrees(const fg_check_unit *unit, size_t n, bool on_gpu, void **expected)
{
    void *found[FG_CHECK_MOST_SLOTS];
    draw_slots(unit, n, found);
    if (on_gpu)
        call_on_gpu(unit, n, found);
    else
        fg_check_must(cpu, unit->call(cpu, found, n));
    bool same = true;
    for (size_t k = 0; same && unit->slots[k].name; k++)
        if (unit->slots[k].use == FG_CHECK_WRITTEN || unit->slots[k].use == FG_CHECK_RESULT)
            same = slot_agrees(unit, &unit->slots[k], n, on_gpu, expected[k], found[k]);
    free_slots(unit, found);
    return same;
}

/* As many of n items as fit in memory with ease. */
static size_t fitting(const fg_check_unit *unit, size_t n)
{
    size_t bytes = 1;
    for (const fg_check_slot *slot = unit->slots; slot->name; slot++)
        bytes += slot_bytes(slot, 1);
    return n < MOST_BYTES / bytes ? n : MOST_BYTES / bytes;
}

static bool check_bits(const fg_check_unit *unit)
{
    bool same = true;
    for (size_t k = 0; same && k < sizeof sizes / sizeof *sizes; k++) {
        const size_t n = fitting(unit, sizes[k]);
        void *expected[FG_CHECK_MOST_SLOTS];
        draw_slots(unit, n, expected);
        unit->define(expected, n);
        same = system_agrees(unit, n, false, expected) &&
               (!gpu || system_agrees(unit, n, true, expected));
        free_slots(unit, expected);
    }
    return same;
}

static bool check_operators(const fg_check_unit *unit)
{
    const size_t n = fitting(unit, LAW_ITEMS);
    void *slots[FG_CHECK_MOST_SLOTS];
    bool lawful = true;
    draw_slots(unit, n, slots);
    for (const fg_check_operator *op = unit->operators; op->name; op++)
        lawful = fg_check_laws(op, slots, n) && lawful;
    free_slots(unit, slots);
    return lawful;
}

static bool check_unit(const fg_check_unit *unit)
{
    const bool laws = unit->operators->name != NULL;
    const char *bits = "CPU bits";
    if (gpu)
        bits = unit->approximate ? "CPU bits, GPU within rounding" : "CPU bits, GPU bits";
    printf("begin %d %s\n", unit->line, unit->name);
    const bool passed = (!laws || check_operators(unit)) && (!unit->call || check_bits(unit));
    printf("end %s%s%s\n", laws ? "identity, associativity" : "", laws && unit->call ? ", " : "",
           unit->call ? bits : "");
    return passed;
}

static bool check_system(fg_policy **policy, fg_system system)
{
    printf("begin 0 %s arithmetic\n", system == FG_HOST ? "CPU" : "GPU");
    const fg_status status = fg_policy_create(policy, &(fg_policy_options){.system = system});
    if (status != FG_OK)
        printf("fail 0 %s: %s\n", fg_status_string(status), fg_policy_message(NULL));
    const bool exact = status == FG_OK && fg_check_arithmetic(*policy);
    printf("end no contraction, no fast math\n");
    return exact;
}

int main(void)
{
    /* If a snippet crashes, the command must know where. */
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    bool passed = check_system(&cpu, FG_HOST);
#ifdef FG_WITH_GPU
    passed = check_system(&gpu, FG_DEVICE) && passed;
#endif
    for (const fg_check_unit *unit = fg_check_units; cpu && unit->name; unit++)
        passed = check_unit(unit) && passed;
    fg_policy_destroy(gpu);
    fg_policy_destroy(cpu);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
