/* Which of a fused call's arguments may share memory. A refused call writes nothing. */
#include <stdio.h>
#include <string.h>

#include "calls.h"

static fg_policy *cpu;
static double room[16];
static const double start[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static int failures;

static void expect(int line, bool holds)
{
    if (!holds)
        printf("line %d: %s\n", line, fg_policy_message(cpu));
    failures += !holds;
    memcpy(room, start, sizeof room);
}

static bool refused(fg_status status, const char *why)
{
    bool kept = true;
    for (int k = 0; k < 16; k++)
        kept = kept && room[k] == start[k];
    return kept && status == FG_ERROR_ARGUMENT && strstr(fg_policy_message(cpu), why);
}

#define EXPECT(holds) expect(__LINE__, holds)

int main(void)
{
    const uint8_t on[] = {0xb};
    const int32_t order[] = {1, 0};
    const double table[] = {100, 200};
    double *const x = room;
    double *const y = room + 4;
    double *const a = room + 8;
    double *const result = room + 9;
    EXPECT(fg_policy_create(&cpu, &(fg_policy_options){.system = FG_HOST}) == FG_OK);

    EXPECT(!calls_step(cpu, 4, a, table, on, 0, x, y, a) && *a == 109 + 218 + 236 && y[2] == 7);
    EXPECT(!calls_step(cpu, 4, x, table, on, 0, x, y, x + 1) && x[1] == 101 + 202 + 204);
    EXPECT(!calls_step(cpu, 4, a, table, on, 0, x, x, result) && x[1] == 218 && x[2] == 3);
    EXPECT(!calls_step(cpu, 0, a, NULL, NULL, 5, NULL, NULL, result) && *result == 0);

    EXPECT(refused(calls_step(cpu, 4, y, table, on, 0, x, y, result), "y overlaps a"));
    EXPECT(refused(calls_step(cpu, 4, y + 3, table, on, 0, x, y, result), "y overlaps a"));
    EXPECT(refused(calls_step(cpu, 4, a, table, on, 0, x, y, y + 3), "result overlaps y"));
    EXPECT(refused(calls_step(cpu, 4, a, table, on, 0, x, x + 1, result), "y overlaps x"));
    EXPECT(refused(calls_step(cpu, 4, NULL, table, on, 0, x, y, result), "a is null"));
    EXPECT(refused(calls_step(cpu, 4, a, NULL, on, 0, x, y, result), "table is null"));
    EXPECT(refused(calls_step(cpu, 4, a, table, NULL, 64, x, y, result), "on is null"));

    /* A bitmap is just the bytes that hold its bits. */
    const uint8_t *before = (const uint8_t *)y - 1;
    EXPECT(!calls_step(cpu, 4, a, table, before, 4, x, y, result));
    EXPECT(refused(calls_step(cpu, 4, a, table, before, 5, x, y, result), "y overlaps on"));
    EXPECT(!calls_step(cpu, 4, a, table, before, 8 + 8 * 4 * sizeof *y, x, y, result));

    EXPECT(!calls_scaled(cpu, 2, a, x, order, a) && *a == 27);
    EXPECT(refused(calls_scaled_axis(cpu, 2, 1, 1, a, x, order, a), "results overlaps a"));

    calls_scaled_state state;
    EXPECT(!calls_scaled_piece(cpu, 0, 2, a, x, order, &state) &&
           !calls_scaled_result(&state, result) && *result == 27);
    fg_policy_destroy(cpu);
    return failures;
}
