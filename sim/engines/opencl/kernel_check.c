#include "sim/engines/opencl/kernel_check.h"

#include "sim/engines/cpu/cpu.h"
#include "sim/engines/device_check.h"
#include "sim/engines/opencl/launch.h"
#include "sim/support/digest.h"

enum { WIDTH = 21, HEIGHT = 24, N_LANES = WIDTH * HEIGHT };
/* Long enough to pass a tally's flush, unless the circuit is large. */
enum { MOST_CYCLES = 300, FEWEST_CYCLES = 8, MOST_OPERATIONS = 1 << 21 };

typedef struct {
    const stochsim_circuit *circuit;
    pixel_source pixels; /* Made up, if the pass has any. */
    _Atomic uint64_t digest;
} kernel_check;

static void make_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const kernel_check *check = context;
    const stochsim_input *declared = &check->circuit->inputs.items[input];
    if (check->pixels.pictures) {
        pixels_read(&check->pixels, span, declared, codes);
        return;
    }
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = scatter(span.lane + i, input) >> (32 - declared->n_bits);
}

static void add_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                       const uint64_t *counts) {
    uint64_t sum = 0;
    for (size_t i = 0; i < span.n_lanes; i++)
        sum += (counts[i] + 1) * (scatter(span.lane + i, 2 * output + length_index) | 1U);
    ((kernel_check *)context)->digest += sum;
}

/* Two pictures take turns as the ages. */
static pixel_source make_pictures(size_t n_ages, arena *memory) {
    stochsim_known_picture *known = ARENA_ARRAY(memory, stochsim_known_picture, n_ages);
    stochsim_picture *pictures = ARENA_ARRAY(memory, stochsim_picture, 2);
    uint8_t *pixels = arena_alloc(memory, 2, N_LANES);
    if (!known || !pictures || !pixels)
        return (pixel_source){0};
    for (size_t i = 0; i < (size_t)2 * N_LANES; i++)
        pixels[i] = (uint8_t)scatter(i, 0);
    for (size_t age = 0; age < n_ages; age++) {
        pictures[age % 2] = (stochsim_picture){WIDTH, HEIGHT, pixels + age % 2 * N_LANES};
        known[age] = age < 2
                         ? (stochsim_known_picture){&pictures[age], digest_identity(&pictures[age])}
                         : known[age - 2];
    }
    return (pixel_source){.pictures = known, .n_ages = n_ages};
}

/* Made-up streams in, and room for those that come out. */
static carried_state make_streams(const schedule *program, uint32_t n_cycles, arena *memory) {
    size_t n_units = divide_up(N_LANES, STOCHSIM_UNIT_LANES), n_words = n_units * n_cycles;
    size_t n_fed = program->net.n_fed_streams, n_streams = n_fed + program->net.probes.count;
    uint32_t **streams = ARENA_ARRAY(memory, uint32_t *, n_streams);
    uint32_t *words = ARENA_ARRAY(memory, uint32_t, n_streams * n_words);
    uint32_t *after = ARENA_ARRAY(memory, uint32_t, schedule_carried_planes(program) * n_units);
    if (memory->failed)
        return (carried_state){0};
    for (size_t s = 0; s < n_streams; s++)
        streams[s] = words + s * n_words;
    for (size_t i = 0; i < n_fed * n_words; i++)
        words[i] = scatter(i, 0);
    return (carried_state){n_units, .after = after, .fed = (const uint32_t *const *)streams,
                           .watched = streams + n_fed};
}

static uint64_t take_digest(kernel_check *check, const engine_pass *pass) {
    uint64_t digest = atomic_exchange(&check->digest, 0);
    size_t n_bytes = pass->carried->n_units * pass_cycles(pass) * sizeof(uint32_t);
    for (size_t p = 0; p < pass->program->net.probes.count; p++)
        digest = digest_bytes(digest, pass->carried->watched[p], n_bytes);
    return digest;
}

typedef struct {
    launcher *launcher;
    compiled_kernel *kernel;
    const engine_pass *pass;
    optimisation_off without;
} checked_pass;

static stochsim_status digest_pass(void *context, bool is_on_device, uint64_t *digest,
                                   stochsim_error *error) {
    const checked_pass *c = context;
    TRY(is_on_device
            ? launch_pass(c->launcher, c->kernel, c->pass, c->without, &(delivery){0}, error)
            : cpu_run_alone(c->pass, error));
    *digest = take_digest(c->pass->work->context, c->pass);
    return STOCHSIM_OK;
}

stochsim_status check_kernel(launcher *l, compiled_kernel *kernel, const engine_pass *pass,
                             optimisation_off without, stochsim_error *error) {
    double affordable = MAX(MOST_OPERATIONS / pass->program->operations, FEWEST_CYCLES);
    uint32_t length = (uint32_t)MIN(affordable, MOST_CYCLES), lengths[] = {length / 8, length};
    stochsim_block block = {.trial = 1, .frame = 2, .first_lane = 96, .n_lanes = N_LANES};
    kernel_check check = {.circuit = pass->program->circuit};
    stochsim_work work = {&block,     1,          lengths, COUNT_OF(lengths),
                          make_codes, add_counts, NULL,    &check};
    arena memory = {0};
    carried_state streams = make_streams(pass->program, length, &memory);
    engine_pass short_pass = *pass;
    short_pass.numbers.length = length;
    short_pass.work = &work;
    short_pass.carried = &streams;
    if (pass->pixels) {
        check.pixels = make_pictures(pass->pixels->n_ages, &memory);
        short_pass.pixels = &check.pixels;
    }
    stochsim_status status =
        memory.failed ? NO_MEMORY(error)
                      : check_device(l->device->name, digest_pass,
                                     &(checked_pass){l, kernel, &short_pass, without}, error);
    arena_free(&memory);
    return status;
}
