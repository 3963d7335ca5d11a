/* A lane makes one result and goes on for two cycles, into the next. Its toggles are counted from
 * its second cycle on. So they are those of a whole result's cycles in a row of results, with the
 * hand-over, and without the power-up. Our engines hold a lane's inputs, and keep a count for each
 * lane where one sum will do, so this has a loop of its own. */
#include "sce/mapping/activity.h"

#include "sce/mapping/graft.h"
#include "sim/circuit.h"
#include "sim/sources/sequence.h"
#include "sim/support/pool.h"

#include <stdatomic.h>
#include <string.h>

enum { WORDS = 8, LANES = 64 * WORDS, MOST_CYCLES = 1 << 14, RANDOM_RESULTS = 8 * LANES };
/* A core takes a second or two for this many nets times lanes times cycles. */
static const double MOST_WORK = 0x1p37;

typedef struct {
    uint64_t words[WORDS];
} lane_bits;

typedef struct {
    uint64_t toggles, ones;
} net_tally;

typedef LIST(wire) wire_list;

typedef struct {
    const netlist *net;
    const part_stimulus *stimulus;
    uint32_t n_cycles;
    size_t n_results;
    const uint32_t *numbers; /* By cycle, and then source. */
    wire_list whole,
        mapped_only; /* The nodes to evaluate, with the part's own logic and without. */
    atomic_size_t next_batch;
    net_tally *totals; /* By probe. */
    atomic_bool differs, has_failed;
} simulation;

/* One thread's lanes. */
typedef struct {
    simulation *s;
    size_t batch;
    uint32_t cycle, result; /* The cycle is within the result. */
    lane_bits *bits, *before, is_used;
    net_tally *tallies;
} lane_batch;

static lane_bits random_bits(const lane_batch *b, uint64_t name, uint64_t time) {
    lane_bits made;
    uint64_t salt = (uint64_t)scatter(name, b->s->stimulus->seed) << 32 | scatter(time, name);
    for (size_t i = 0; i < WORDS; i++)
        made.words[i] = (uint64_t)scatter(2 * (b->batch * WORDS + i), salt) << 32 |
                        scatter(2 * (b->batch * WORDS + i) + 1, salt);
    return made;
}

static lane_bits in_all_lanes(bool bit) {
    lane_bits made;
    memset(&made, bit ? UINT8_MAX : 0, sizeof made);
    return made;
}

/* Names a port so that a triplicated part's copies of it get the same bits. */
static uint64_t name_of(const node *n, uint32_t salt) {
    return (uint64_t)n->index << 16 | n->detail << 8 | n->kind << 4 | salt;
}

/* Lanes take results that are evenly spread over those given. */
static lane_bits input_bits(const lane_batch *b, const node *n) {
    const part_stimulus *stimulus = b->s->stimulus;
    const stochsim_mapping *given = stimulus->inputs;
    if (!given->n_results)
        return !stimulus->circuit || n->detail < stimulus->circuit->inputs.items[n->index].n_bits
                   ? random_bits(b, name_of(n, 0), b->result % 2)
                   : in_all_lanes(false);
    const uint32_t *codes = b->result % 2 ? given->next_codes : given->codes;
    lane_bits made = {{0}};
    for (size_t lane = 0, at = b->batch * LANES; lane < LANES && at < b->s->n_results;
         lane++, at++) {
        size_t result =
            given->n_results == b->s->n_results ? at : at * given->n_results / b->s->n_results;
        made.words[lane / 64] |=
            (uint64_t)(codes[result * b->s->net->n_inputs + n->index] >> n->detail & 1U)
            << lane % 64;
    }
    return made;
}

/* Sets `less` where a < b, given that for their lower bits. */
static void compare_bits(const lane_bits *a, const lane_bits *b, lane_bits *less) {
    for (size_t i = 0; i < WORDS; i++)
        less->words[i] =
            (~a->words[i] & b->words[i]) | (~(a->words[i] ^ b->words[i]) & less->words[i]);
}

static lane_bits stream_bits(const lane_batch *b, const node *n, uint64_t time) {
    enum { PROBABILITY_BITS = 4 };
    if (n->detail != PORT_STREAM)
        return n->detail == PORT_HELD ? random_bits(b, name_of(n, 0), b->result)
                                      : in_all_lanes(!b->cycle);
    lane_bits less = {{0}};
    for (uint32_t i = 0; i < PROBABILITY_BITS; i++) {
        lane_bits number = random_bits(b, name_of(n, 2 * i), time),
                  value = random_bits(b, name_of(n, 2 * i + 1), b->result);
        compare_bits(&number, &value, &less);
    }
    return less;
}

static void set_port(lane_batch *b, wire w) {
    const netlist *net = b->s->net;
    const node *n = &net->nodes.items[w];
    uint64_t time = (uint64_t)b->result << 32 | b->cycle;
    if (n->kind == NODE_INPUT && !b->cycle) {
        b->bits[w] = input_bits(b, n);
    } else if (n->kind == NODE_SOURCE && net->sources.items[n->index].kind->is_per_lane) {
        b->bits[w] = random_bits(b, name_of(n, 0), time);
    } else if (n->kind == NODE_SOURCE) {
        uint32_t number = b->s->numbers[b->cycle * net->sources.count + n->index];
        b->bits[w] = in_all_lanes(number >> (SOURCE_BITS - 1 - n->detail) & 1U);
    } else if (n->kind == NODE_STREAM) {
        b->bits[w] = stream_bits(b, n, time);
    } else if (n->kind == NODE_LESS) {
        const wire *in = netlist_operands(net, w);
        b->bits[w] = in_all_lanes(false);
        for (uint32_t i = 0; i < n->n_operands / 2; i++)
            compare_bits(&b->bits[in[i]], &b->bits[in[n->n_operands / 2 + i]], &b->bits[w]);
    }
}

static inline uint64_t choose(uint64_t select, uint64_t if_1, uint64_t if_0) {
    return if_0 ^ (select & (if_1 ^ if_0));
}

/* A register's own node holds its next state, which its bit takes at the start of a cycle. */
ALSO_FOR_AVX2 static void step(lane_batch *b, const wire_list *order) {
    const netlist *net = b->s->net;
    EACH (w, *order) {
        const node *n = &net->nodes.items[*w];
        if (n->kind == NODE_STATE_BIT) {
            b->bits[*w] = b->bits[n->index];
        } else if (n->kind == NODE_GATE) {
            const wire *in = netlist_operands(net, *w);
            lane_bits x = b->bits[in[0]], y = b->bits[in[1]], z = b->bits[in[2]], made;
            uint64_t rows[8];
            for (unsigned row = 0; row < 8; row++)
                rows[row] = -(uint64_t)(n->index >> row & 1U);
            for (size_t i = 0; i < WORDS; i++) {
                uint64_t a = x.words[i];
                made.words[i] = choose(
                    z.words[i],
                    choose(y.words[i], choose(a, rows[7], rows[6]), choose(a, rows[5], rows[4])),
                    choose(y.words[i], choose(a, rows[3], rows[2]), choose(a, rows[1], rows[0])));
            }
            b->bits[*w] = made;
        } else if (is_port(n)) {
            set_port(b, *w);
        }
    }
    EACH (w, *order)
        if (net->nodes.items[*w].kind == NODE_REGISTER)
            b->bits[*w] = b->bits[*netlist_operands(net, *w)];
}

ALSO_FOR_AVX2 static void tally_nets(lane_batch *b, bool counts) {
    const netlist *net = b->s->net;
    for (size_t p = 0; p < net->probes.count; p++) {
        const lane_bits *now = &b->bits[net->probes.items[p]];
        int n_toggles = 0, n_ones = 0;
        for (size_t i = 0; counts && i < WORDS; i++) {
            n_toggles +=
                __builtin_popcountll((now->words[i] ^ b->before[p].words[i]) & b->is_used.words[i]);
            n_ones += __builtin_popcountll(now->words[i] & b->is_used.words[i]);
        }
        b->tallies[p].toggles += (uint64_t)n_toggles;
        b->tallies[p].ones += (uint64_t)n_ones;
        b->before[p] = *now;
    }
}

static bool outputs_differ(const lane_batch *b) {
    const bus *own = b->s->net->outputs.items, *mapped = own + b->s->net->outputs.count / 2;
    bool differs = false;
    for (size_t o = 0; o < b->s->net->outputs.count / 2; o++)
        for (unsigned i = 0; i < own[o].n_bits; i++)
            differs |= memcmp(&b->bits[own[o].bits[i]], &b->bits[mapped[o].bits[i]],
                              sizeof(lane_bits)) != 0;
    return differs;
}

/* The first batch has the part's own logic too. Outputs are compared once every flip-flop has been
 * loaded. */
static void run_batch(lane_batch *b) {
    simulation *s = b->s;
    for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t *word = &b->is_used.words[lane / 64];
        *word = *word >> 1 | (uint64_t)(b->batch * LANES + lane < s->n_results) << 63;
    }
    for (uint32_t time = 0; time < s->n_cycles + 2; time++) {
        b->cycle = time % s->n_cycles;
        b->result = time / s->n_cycles;
        step(b, b->batch ? &s->mapped_only : &s->whole);
        tally_nets(b, time >= 2);
        if (!b->batch && time >= 2 && outputs_differ(b))
            s->differs = true;
    }
}

static void run_batches(void *context) {
    simulation *s = context;
    arena memory = {0};
    size_t n_probes = s->net->probes.count;
    lane_batch b = {.s = s,
                    .bits = ARENA_ARRAY(&memory, lane_bits, s->net->nodes.count),
                    .before = ARENA_ARRAY(&memory, lane_bits, n_probes + 1),
                    .tallies = ARENA_ARRAY(&memory, net_tally, n_probes + 1)};
    if (b.bits && b.before && b.tallies) {
        while ((b.batch = atomic_fetch_add(&s->next_batch, 1)) < divide_up(s->n_results, LANES)) {
            memset(b.bits, 0, s->net->nodes.count * sizeof *b.bits);
            b.bits[WIRE_1] = in_all_lanes(true);
            run_batch(&b);
        }
        for (size_t p = 0; p < n_probes; p++) {
            __atomic_fetch_add(&s->totals[p].toggles, b.tallies[p].toggles, __ATOMIC_RELAXED);
            __atomic_fetch_add(&s->totals[p].ones, b.tallies[p].ones, __ATOMIC_RELAXED);
        }
    }
    s->has_failed |= memory.failed;
    arena_free(&memory);
}

static wire_list list_needed(const netlist *net, arena *memory) {
    wire_list needed = {0};
    const uint32_t *n_readers = netlist_count_readers(net, memory);
    for (wire w = WIRE_1 + 1; n_readers && w < net->nodes.count; w++)
        if (n_readers[w])
            APPEND(memory, needed, w);
    return needed;
}

static const uint32_t *list_numbers(const simulation *s, arena *memory) {
    size_t n_sources = s->net->sources.count;
    sequence *sequences = ARENA_ARRAY(memory, sequence, n_sources + 1);
    uint32_t *numbers = ARENA_ARRAY(memory, uint32_t, s->n_cycles * n_sources + 1);
    if (!sequences || !numbers)
        return NULL;
    sequences_start(
        sequences, s->net->sources.items, n_sources,
        (sequence_origin){.key.seed = s->stimulus->seed, .length = s->stimulus->length});
    for (size_t i = 0; i < n_sources; i++)
        for (size_t cycle = 0; !s->net->sources.items[i].kind->is_per_lane && cycle < s->n_cycles;
             cycle++)
            numbers[cycle * n_sources + i] = sequence_next(&sequences[i]);
    return numbers;
}

static size_t count_results(const simulation *s) {
    size_t n_given =
        s->stimulus->inputs->n_results ? s->stimulus->inputs->n_results : RANDOM_RESULTS;
    double n_affordable = MOST_WORK / (double)(s->net->probes.count + 1) / (s->n_cycles + 2);
    return MIN(n_given, MAX((size_t)n_affordable / LANES, 1) * LANES);
}

stochsim_status simulate_part(const hardware_part *part, const mapped_part *mapped,
                              const part_stimulus *stimulus, arena *memory, part_activity *activity,
                              stochsim_error *error) {
    grafted_part both;
    TRY(graft(part, mapped, memory, &both, error));
    netlist mapped_only = both.net;
    mapped_only.outputs.count = 0;
    simulation s = {.net = &both.net,
                    .stimulus = stimulus,
                    .n_cycles = MIN(part->n_cycles, MOST_CYCLES),
                    .whole = list_needed(&both.net, memory),
                    .mapped_only = list_needed(&mapped_only, memory),
                    .totals = ARENA_ARRAY(memory, net_tally, both.net.probes.count + 1)};
    s.numbers = list_numbers(&s, memory);
    s.n_results = activity->n_results = count_results(&s);
    activity->nets = ARENA_ARRAY(memory, net_activity, mapped->module->nets.count);
    if (!s.totals || !s.numbers || !activity->nets || memory->failed)
        return NO_MEMORY(error);
    thread_pool pool = IDLE_POOL;
    pool_task task;
    unsigned n_threads = (unsigned)MIN(stimulus->n_threads, divide_up(s.n_results, LANES));
    pool_start(&pool, n_threads - 1);
    pool_share(&pool, &task, n_threads, run_batches, &s);
    pool_wait(&pool, &task);
    pool_stop(&pool);
    if (s.has_failed)
        return NO_MEMORY(error);
    if (s.differs)
        return INVALID(error,
                       "the mapped netlist does not give the circuit's bits; the library may "
                       "describe a cell wrongly");
    double n_lane_cycles = (double)s.n_results * s.n_cycles;
    for (size_t p = 0; p < both.probed_nets.count; p++)
        activity->nets[both.probed_nets.items[p]] =
            (net_activity){.toggles = (double)s.totals[p].toggles / n_lane_cycles,
                           .ones = (double)s.totals[p].ones / n_lane_cycles};
    return STOCHSIM_OK;
}
