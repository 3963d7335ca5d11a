/* Warnings about sources that are valid but probably not what the circuit's author meant. */
#include "sim/circuit.h"
#include "sim/sources/lfsr.h"
#include "sim/sources/sequence.h"

#include <stdlib.h>

typedef struct {
    uint64_t hash;
    size_t source;
} fingerprint;

static int compare_fingerprints(const void *left, const void *right) {
    const fingerprint *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->source > b->source) - (a->source < b->source);
}

/* Compares the numbers themselves, as different kinds can agree: vdc and halton in base 2, say. */
static void warn_if_identical(stochsim_circuit *circuit, const stochsim_options *options,
                              arena *scratch) {
    enum { FEWEST_CYCLES = 256, MOST_CYCLES = 1 << 17, MOST_NUMBERS = 1 << 22 };
    const number_source *sources = circuit->net.sources.items;
    size_t n_sources = circuit->net.sources.count, n_prints = 0;
    sequence *sequences = ARENA_ARRAY(scratch, sequence, n_sources);
    fingerprint *prints = ARENA_ARRAY(scratch, fingerprint, n_sources);
    if (scratch->failed || n_sources < 2)
        return;
    uint32_t length = circuit_length(circuit, options);
    sequences_start(sequences, sources, n_sources, (stream_key){.seed = options->parsed.seed},
                    length, options->parsed.lfsr_starts);
    size_t n_cycles = MIN(MIN(length, MOST_CYCLES), MOST_NUMBERS / n_sources);
    for (size_t i = 0; i < n_sources; i++) {
        if (sources[i].kind <= SOURCE_SHARED || !sources[i].n_bits_used)
            continue;
        uint64_t hash = 0;
        for (size_t cycle = 0; cycle < MAX(n_cycles, FEWEST_CYCLES); cycle++)
            hash = (hash ^ hash >> 29 ^ sequence_next(&sequences[i])) * 0x9e3779b97f4a7c15U + 1;
        prints[n_prints++] = (fingerprint){hash, i};
    }
    qsort(prints, n_prints, sizeof *prints, compare_fingerprints);
    for (size_t i = 1; i < n_prints; i++) {
        size_t a = prints[i - 1].source, b = prints[i].source;
        if (prints[i].hash == prints[i - 1].hash) {
            circuit_warn(circuit,
                         "%s: sources %zu (%s) and %zu (%s) are identical, so their streams are "
                         "fully correlated",
                         circuit->name, a + 1, source_kind_name(sources[a].kind), b + 1,
                         source_kind_name(sources[b].kind));
            return;
        }
    }
}

static void warn_if_short_period(stochsim_circuit *circuit) {
    const number_source *checked = NULL;
    for (size_t i = 0; i < circuit->net.sources.count; i++) {
        const number_source *s = &circuit->net.sources.items[i];
        if (s->kind != SOURCE_LFSR || (checked && checked->taps == s->taps &&
                                       checked->steps == s->steps && checked->zero == s->zero))
            continue;
        checked = s;
        if (!lfsr_has_full_period(s)) {
            circuit_warn(circuit,
                         "%s: source %zu (lfsr) repeats before it has visited every state: its "
                         "taps are not maximal, or its steps share a factor with the period",
                         circuit->name, i + 1);
            return;
        }
    }
}

static void warn_if_machine_is_misfed(stochsim_circuit *circuit, arena *scratch) {
    const netlist *net = &circuit->net;
    /* For each node, 1 + an unsuitable source that reaches it, or 0. */
    uint32_t *reached_by = ARENA_ARRAY(scratch, uint32_t, net->nodes.count);
    /* The second round carries what the first found back through the flip-flops. */
    for (size_t step = 0; reached_by && step < 2 * net->nodes.count; step++) {
        wire w = (wire)(step % net->nodes.count);
        const node *n = &net->nodes.items[w];
        if (n->kind == NODE_SOURCE && !source_is_independent_in_time(&net->sources.items[n->index]))
            reached_by[w] = n->index + 1;
        if (n->kind == NODE_STATE_BIT)
            reached_by[w] = reached_by[n->index];
        for (uint32_t i = 0; i < n->n_operands && !reached_by[w]; i++)
            reached_by[w] = reached_by[netlist_operands(net, w)[i]];
        const cell *owner = node_has_state(n) ? circuit_cell_of(circuit, w) : NULL;
        if (reached_by[w] && owner && owner->needs_independent_bits) {
            circuit_warn(circuit,
                         "%s:%d: the state machine %s is fed by a source (%s) that is not "
                         "independent in time, so its result may be far off, in hardware too; "
                         "random, shared and lfsr:steps=16 suit it",
                         circuit->name, owner->line, owner->element,
                         source_kind_name(net->sources.items[reached_by[w] - 1].kind));
            return;
        }
    }
}

void circuit_review_sources(stochsim_circuit *circuit, const stochsim_options *options) {
    arena scratch = {0};
    warn_if_identical(circuit, options, &scratch);
    warn_if_short_period(circuit);
    warn_if_machine_is_misfed(circuit, &scratch);
    circuit->memory.failed |= scratch.failed;
    arena_free(&scratch);
}
