/* The scheduler. Each GPU thread is a fiber, which runs until it needs its warp or its block.
 *
 * Fibers switch with the compiler's own setjmp, which makes no system call. This file is compiled
 * without sanitizers; the kernels that it runs are compiled with them. */
#define _XOPEN_SOURCE 700
#include "emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { MOST_THREADS = 1024, RESIDENT = 2, STACK_BYTES = 512 << 10, MOST_SHARED = 8, POISON = 0xa5 };
enum state { READY, AT_COLLECTIVE, AT_BARRIER, DONE };

typedef struct fiber {
    void *context[5];
    char *stack;
    enum state state;
    int operation; /* or the barrier's site */
    uint32_t word;
    unsigned source;
    uint64_t lanes, answer;
} fiber;

typedef struct block {
    bool active;
    unsigned index, at_barrier, done;
    struct {
        const void *variable;
        void *memory;
    } shared[MOST_SHARED];
    fiber threads[MOST_THREADS];
} block;

static block resident[RESIDENT];
static block *running_block;
static fiber *running;
static void *scheduler[5];
static emu_kernel *kernel;
static void **kernel_arguments;
static unsigned block_threads;

static unsigned draw(unsigned below)
{
    static uint64_t state;
    if (state == 0) {
        const char *seed = getenv("EMU_SEED");
        state = 2 * (seed ? strtoull(seed, NULL, 10) : 0) + 1;
    }
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 32) * below >> 32);
}

static _Noreturn void fail(const char *why)
{
    (void)fprintf(stderr, "emulator: in block %u, %s\n", running_block->index, why);
    abort();
}

static __attribute__((noinline)) void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

static __attribute__((noinline)) void switch_to(void **from, void **to)
{
    if (__builtin_setjmp(from) == 0)
        jump(to);
}

static void pause_as(enum state state)
{
    running->state = state;
    switch_to(running->context, scheduler);
}

static void fiber_main(void)
{
    for (;;) {
        kernel(kernel_arguments);
        running_block->done++;
        pause_as(DONE);
    }
}

static __attribute__((noinline)) void start_fiber(void)
{
    static ucontext_t start;
    running->stack = malloc(STACK_BYTES);
    if (!running->stack || getcontext(&start) != 0)
        fail("there is no room for a thread");
    start.uc_stack.ss_sp = running->stack;
    start.uc_stack.ss_size = STACK_BYTES;
    makecontext(&start, fiber_main, 0);
    setcontext(&start);
}

static __attribute__((noinline)) void resume(fiber *thread)
{
    running = thread;
    if (thread->stack)
        switch_to(scheduler, thread->context);
    else if (__builtin_setjmp(scheduler) == 0)
        start_fiber();
}

static uint64_t answer(const fiber *warp, const fiber *lane)
{
    uint64_t votes = 0;
    if (lane->operation == EMU_BALLOT) {
        for (unsigned k = 0; k < EMU_WARP; k++)
            votes |= (uint64_t)(warp[k].word != 0) << k;
        return votes;
    }
    if (lane->operation == EMU_UNIFORM && lane->word != warp[0].word)
        fail("a value that is declared uniform differs between lanes");
    if (lane->source >= EMU_WARP)
        fail("a shuffle names a lane that is past the warp");
    return lane->lanes >> lane->source & 1 ? warp[lane->source].word : POISON * 0x01010101U;
}

/* Completes the operation that lane `first` waits at, if all its lanes have arrived. */
static bool complete(fiber *warp, unsigned lanes, unsigned first)
{
    const fiber *lead = &warp[first];
    for (unsigned k = 0; k < 64; k++)
        if ((lead->lanes >> k & 1) &&
            (k >= lanes || warp[k].state != AT_COLLECTIVE || warp[k].operation != lead->operation ||
             warp[k].lanes != lead->lanes))
            return false;
    for (unsigned k = 0; k < lanes; k++) {
        if (lead->lanes >> k & 1) {
            warp[k].answer = answer(warp, &warp[k]);
            warp[k].state = READY;
        }
    }
    return true;
}

/* Runs each of a warp's lanes as far as it can go. False if none could. */
static bool step(unsigned index)
{
    fiber *warp = &running_block->threads[(size_t)index * EMU_WARP];
    const unsigned left = block_threads - index * EMU_WARP;
    const unsigned lanes = left < EMU_WARP ? left : EMU_WARP;
    const unsigned scramble = draw(EMU_WARP);
    bool moved = false;
    for (unsigned k = 0; k < EMU_WARP; k++) {
        if ((k ^ scramble) < lanes && warp[k ^ scramble].state == READY) {
            resume(&warp[k ^ scramble]);
            moved = true;
        }
    }
    bool waiting = false;
    for (unsigned k = 0; k < lanes; k++) {
        if (warp[k].state == AT_COLLECTIVE) {
            waiting = true;
            moved |= complete(warp, lanes, k);
        }
    }
    if (waiting && !moved)
        fail("a shuffle or vote is not reached by all of its lanes");
    return moved;
}

static void start_block(block *slot, unsigned index)
{
    slot->active = true;
    slot->index = index;
    slot->at_barrier = slot->done = 0;
    for (unsigned k = 0; k < block_threads; k++)
        slot->threads[k].state = READY;
}

static void settle_block(block *slot)
{
    if (slot->done == block_threads) {
        for (unsigned k = 0; k < MOST_SHARED; k++)
            free(slot->shared[k].memory);
        memset(slot->shared, 0, sizeof slot->shared);
        slot->active = false;
    } else if (slot->at_barrier + slot->done == block_threads) {
        for (unsigned k = 0; k < block_threads; k++) {
            if (slot->done || slot->threads[k].operation != slot->threads[0].operation)
                fail("a barrier is not reached by all of its threads");
            slot->threads[k].state = READY;
        }
        slot->at_barrier = 0;
    }
}

void emu_run(emu_kernel *entry, unsigned blocks, unsigned threads, void **arguments)
{
    unsigned *order = malloc(blocks * sizeof *order);
    running_block = resident;
    if (!order || blocks == 0 || threads == 0 || threads > MOST_THREADS)
        fail("the grid is not valid");
    for (unsigned k = 0; k < blocks; k++) {
        const unsigned place = draw(k + 1);
        order[k] = place == k ? k : order[place];
        order[place] = k;
    }
    kernel = entry;
    kernel_arguments = arguments;
    block_threads = threads;

    for (unsigned started = 0; started < blocks || resident[0].active || resident[1].active;) {
        running_block = &resident[draw(RESIDENT)];
        if (!running_block->active && started < blocks)
            start_block(running_block, order[started++]);
        if (running_block->active) {
            /* Bursts of very different lengths let one warp get far ahead of another. */
            const unsigned warp = draw((threads + EMU_WARP - 1) / EMU_WARP);
            for (unsigned burst = 1U << draw(8); burst > 0 && step(warp);)
                burst--;
            settle_block(running_block);
        }
    }
    free(order);
}

unsigned emu_thread(void)
{
    return (unsigned)(running - running_block->threads);
}

unsigned emu_block(void)
{
    return running_block->index;
}

void emu_barrier(int site)
{
    running->operation = site;
    running_block->at_barrier++;
    pause_as(AT_BARRIER);
}

uint64_t emu_collective(int operation, uint32_t word, unsigned source, uint64_t lanes)
{
    if (!(lanes >> emu_thread() % EMU_WARP & 1))
        fail("a lane takes part in a shuffle that leaves it out");
    running->operation = operation;
    running->word = word;
    running->source = source;
    running->lanes = lanes;
    pause_as(AT_COLLECTIVE);
    return running->answer;
}

void emu_yield(void)
{
    pause_as(READY);
}

void *emu_shared(const void *variable, size_t bytes)
{
    for (unsigned k = 0; k < MOST_SHARED; k++) {
        if (!running_block->shared[k].variable) {
            void *memory = bytes <= 48 << 10 ? malloc(bytes) : NULL;
            if (!memory)
                break;
            running_block->shared[k].variable = variable;
            running_block->shared[k].memory = memset(memory, POISON, bytes);
        }
        if (running_block->shared[k].variable == variable)
            return running_block->shared[k].memory;
    }
    fail("there is too much shared memory");
}
