/* One launch, and the steps that it goes through. No step waits for the device until piece_await.
 */
#ifndef SIM_OPENCL_PIECE_H
#define SIM_OPENCL_PIECE_H

#include "sim/engines/opencl/launcher.h"
#include "sim/engines/planes.h"
#include "sim/schedule/table.h"

/* What the pieces of a pass have in common. */
typedef struct {
    launcher *launcher;
    compiled_kernel *kernel;
    const engine_pass *pass;
    unit_line line;
    table_maker *makers;
} device_pass;

typedef struct {
    device_queue *queue;
    stretch units;
    size_t first_block, n_tables;
} batch;

/* The launcher sets the members up to `length_index`, and leaves the others zero. */
typedef struct piece {
    const device_pass *whole;
    batch batch;
    staging_set *staging;
    uint32_t cycle, n_cycles;
    size_t length_index; /* The next one, which it may reach. */

    pool_task on_host;
    void (*do_slice)(const struct piece *p, size_t index);
    size_t n_slices;
    atomic_size_t next_slice;
    cl_event kernel_run, last_command;
} piece;

static inline bool reaches_length(const piece *p) {
    return p->cycle + p->n_cycles == p->whole->line.work->lengths[p->length_index];
}

static inline size_t count_streams(const schedule *program) {
    return program->net.n_fed_streams + program->net.probes.count;
}

/* In this order. The host's threads pack after the first, and hand the counts over after the last.
 */
stochsim_status piece_pack(piece *p, stochsim_error *error);
stochsim_status piece_send(piece *p, stochsim_error *error);
/* Gives the kernel's start and end, in nanoseconds on the device's clock. */
stochsim_status piece_await(piece *p, cl_ulong *start, cl_ulong *end, stochsim_error *error);
void piece_unpack(piece *p);
/* After any step: waits for the host's threads, and releases the piece's events. */
void piece_release(piece *p);

#endif
