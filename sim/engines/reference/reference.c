#include "sim/engines/reference/reference.h"

#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES };

static bool is_chance(const node *n) {
    return n->kind == NODE_CHANCE || n->kind == NODE_HELD_CHANCE;
}

reference_unit reference_new(const faulted_circuit *faulted, const run_numbers *run,
                             arena *memory) {
    const netlist *net = &faulted->net;
    reference_unit unit = {faulted,
                           *run,
                           .fed = ARENA_ARRAY(memory, lane_bits, net->n_fed_streams),
                           .codes = ARENA_ARRAY(memory, lane_numbers, net->n_inputs),
                           .forced = ARENA_ARRAY(memory, const char *, net->nodes.count),
                           .bits = ARENA_ARRAY(memory, lane_bits, net->nodes.count),
                           .numbers = ARENA_ARRAY(memory, lane_numbers, net->sources.count),
                           .sequences = ARENA_ARRAY(memory, sequence, net->sources.count),
                           .own_index = ARENA_ARRAY(memory, uint32_t, net->nodes.count)};
    uint32_t n_states = 0, n_generators = (uint32_t)net->sources.count;
    for (wire w = 0; unit.own_index && w < net->nodes.count; w++) {
        if (node_has_state(&net->nodes.items[w]))
            unit.own_index[w] = n_states++;
        else if (is_chance(&net->nodes.items[w]))
            unit.own_index[w] = n_generators++;
    }
    unit.states = ARENA_ARRAY(memory, lane_numbers, n_states);
    unit.generators = ARENA_ARRAY(memory, unit_generator, n_generators);
    unit.n_states = n_states;
    unit.n_generators = n_generators;
    return unit;
}

size_t reference_carried_words(const faulted_circuit *faulted) {
    size_t n_bytes = faulted->net.sources.count * sizeof(unit_generator);
    EACH (n, faulted->net.nodes)
        n_bytes += node_has_state(n) ? sizeof(lane_numbers) : is_chance(n) * sizeof(unit_generator);
    return n_bytes / sizeof(uint32_t);
}

void reference_restart(reference_unit *unit, stochsim_block block) {
    const netlist *net = &unit->faulted->net;
    stream_key key = {unit->run.seed, trial_of_lanes(&unit->run, block), block.frame};
    stream_key chip = {unit->run.seed, block.trial, 0};
    uint32_t number = (uint32_t)(block.first_lane / LANES);
    unit->cycle = 0;
    sequences_start(unit->sequences, net->sources.items, net->sources.count,
                    origin_of_block(&unit->run, &block, 0));
    for (uint32_t s = 0; s < net->sources.count; s++)
        unit->generators[s] = unit_generator_start(key, number, stream_id(PURPOSE_SOURCE, s));
    for (wire w = 0; w < net->nodes.count; w++) {
        const node *n = &net->nodes.items[w];
        if (is_chance(n))
            unit->generators[unit->own_index[w]] =
                is_chip_stream(n->index) ? unit_generator_start(chip, 0, n->index)
                                         : unit_generator_start(key, number, n->index);
        for (size_t lane = 0; node_has_state(n) && lane < LANES; lane++)
            unit->states[unit->own_index[w]][lane] = n->detail;
    }
}

/* A lane's number takes one bit of each draw, inverted, the least significant first. */
static void draw_numbers(unit_generator *g, unsigned n_bits, uint32_t *restrict numbers) {
    lane_numbers own_bit;
    for (size_t lane = 0; lane < LANES; lane++) {
        own_bit[lane] = 1U << lane;
        numbers[lane] = 0;
    }
    for (unsigned i = 0; i < n_bits; i++) {
        uint32_t drawn = unit_draw(g);
        for (size_t lane = 0; lane < LANES; lane++)
            numbers[lane] =
                numbers[lane] >> 1 | (drawn & own_bit[lane] ? 0 : 1U << (SOURCE_BITS - 1));
    }
}

/* kernels/chance.h describes the method. */
static void draw_chances(unit_generator *g, const uint32_t *rate, uint8_t *bits) {
    uint8_t hit = rate[RATE_INVERT] == 0;
    memset(bits, !hit, sizeof(lane_bits));
    if (rate[RATE_DENSE]) {
        lane_numbers numbers;
        draw_numbers(g, DENSE_BITS, numbers);
        for (size_t lane = 0; lane < LANES; lane++)
            bits[lane] = numbers[lane] >> (SOURCE_BITS - DENSE_BITS) < rate[RATE_DENSE];
        return;
    }
    uint32_t first = unit_draw(g), places = first;
    for (unsigned n_hits = 0; first < rate[RATE_TAIL + n_hits]; n_hits++) {
        if (n_hits % PLACES_IN_A_DRAW == 1)
            places = unit_draw(g);
        if (!rate[RATE_THINNING] || (unit_draw(g) & rate[RATE_THINNING]) == 0)
            bits[places % LANES] = hit;
        places /= LANES;
    }
}

static void numbers_on(const reference_unit *unit, const wire *wires, size_t n_bits,
                       uint32_t *restrict numbers) {
    memset(numbers, 0, sizeof(lane_numbers));
    for (size_t i = n_bits; i-- > 0;)
        for (size_t lane = 0; lane < LANES; lane++)
            numbers[lane] = 2 * numbers[lane] + unit->bits[wires[i]][lane];
}

uint64_t reference_bus(const reference_unit *unit, const bus *b, size_t lane) {
    uint64_t number = 0;
    for (size_t i = b->n_bits; i-- > 0;)
        number = 2 * number + unit->bits[b->bits[i]][lane];
    return number;
}

static void take_bit(const uint32_t *numbers, unsigned bit, uint8_t *restrict bits) {
    for (size_t lane = 0; lane < LANES; lane++)
        bits[lane] = numbers[lane] >> bit & 1U;
}

static void apply_gate(const reference_unit *unit, uint32_t table, const wire *in,
                       uint8_t *restrict bits) {
    const uint8_t *a = unit->bits[in[0]], *b = unit->bits[in[1]], *c = unit->bits[in[2]];
    for (size_t lane = 0; lane < LANES; lane++) {
        uint8_t half = c[lane] ? (uint8_t)(table >> 4) : (uint8_t)table;
        uint8_t quarter = b[lane] ? half >> 2 : half;
        bits[lane] = (a[lane] ? quarter >> 1 : quarter) & 1;
    }
}

static void evaluate(reference_unit *unit, wire w) {
    const netlist *net = &unit->faulted->net;
    const node n = net->nodes.items[w];
    uint8_t *restrict bits = unit->bits[w];
    lane_numbers left, right;
    switch (n.kind) {
    case NODE_CONSTANT:
        memset(bits, w == WIRE_1, LANES);
        break;
    case NODE_INPUT:
        if (unit->cycle == 0)
            take_bit(unit->codes[n.index], n.detail, bits);
        break;
    case NODE_SOURCE:
        take_bit(unit->numbers[n.index], SOURCE_BITS - 1 - n.detail, bits);
        break;
    case NODE_STATE_BIT:
        take_bit(unit->states[unit->own_index[n.index]], n.detail, bits);
        break;
    case NODE_GATE:
        apply_gate(unit, n.index, netlist_operands(net, w), bits);
        break;
    case NODE_LESS:
        numbers_on(unit, netlist_operands(net, w), n.n_operands / 2, left);
        numbers_on(unit, netlist_operands(net, w) + n.n_operands / 2, n.n_operands / 2, right);
        for (size_t lane = 0; lane < LANES; lane++)
            bits[lane] = left[lane] < right[lane];
        break;
    case NODE_STREAM:
        memcpy(bits, unit->fed[n.index], LANES);
        break;
    case NODE_CHANCE:
        draw_chances(&unit->generators[unit->own_index[w]], unit->run.rates[n.detail], bits);
        break;
    case NODE_HELD_CHANCE:
        if (unit->cycle == 0) {
            unit_generator unmoved = unit->generators[unit->own_index[w]];
            draw_chances(&unmoved, unit->run.rates[n.detail], bits);
        }
        break;
    case NODE_SPREAD:
        memset(bits, unit->bits[*netlist_operands(net, w)][0], LANES);
        break;
    case NODE_REGISTER:
    case NODE_COUNTER:
        break;
    }
    if (unit->forced[w])
        memset(bits, unit->forced[w][unit->cycle % strlen(unit->forced[w])] == '1', LANES);
}

static void update_state(reference_unit *unit, wire w) {
    const node n = unit->faulted->net.nodes.items[w];
    const wire *in = netlist_operands(&unit->faulted->net, w);
    uint32_t *restrict states = unit->states[unit->own_index[w]];
    if (n.kind == NODE_REGISTER) {
        numbers_on(unit, in, n.n_operands, states);
        return;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t up = unit->bits[in[0]][lane], enable = unit->bits[in[1]][lane];
        uint32_t moved = states[lane] + (enable ? 2 * up - 1 : 0);
        states[lane] = moved < n.index ? moved : states[lane];
    }
}

void reference_step(reference_unit *unit) {
    const netlist *net = &unit->faulted->net;
    for (size_t s = 0; s < net->sources.count; s++) {
        const number_source *source = &net->sources.items[s];
        if (source->kind->is_per_lane) {
            draw_numbers(&unit->generators[s], source->n_bits_used, unit->numbers[s]);
            continue;
        }
        uint32_t number = sequence_next(&unit->sequences[s]);
        for (size_t lane = 0; lane < LANES; lane++)
            unit->numbers[s][lane] = number;
    }
    for (wire w = 0; w < net->nodes.count; w++)
        evaluate(unit, w);
    for (wire w = 0; w < net->nodes.count; w++)
        if (node_has_state(&net->nodes.items[w]))
            update_state(unit, w);
    unit->cycle++;
}

stochsim_status reference_one_lane(const stochsim_circuit *circuit, const stochsim_options *options,
                                   const uint32_t *codes, arena *memory, reference_unit *unit,
                                   stochsim_error *error) {
    TRY(circuit_check_codes(circuit, codes, error));
    faulted_circuit *faulted = ARENA_ARRAY(memory, faulted_circuit, 1);
    if (!faulted)
        return NO_MEMORY(error);
    run_numbers run;
    fault_request request = {&options->values, circuit_length(circuit, options),
                             .use = FOR_ONE_LANE};
    TRY(faults_insert(circuit, request, memory, faulted, error));
    TRY(run_numbers_from(request.values, &faulted->sites.multiples, request.length, &run, error));
    run.trials_are_lanes = !circuit->summary.numbers_per_trial;
    *unit = reference_new(faulted, &run, memory);
    if (memory->failed)
        return NO_MEMORY(error);
    stochsim_block block = circuit_trial_block(circuit, options, 1);
    reference_restart(unit, block);
    unit->only_lane = block.n_lanes - 1;
    for (size_t i = 0; i < circuit->inputs.count; i++)
        unit->codes[i][unit->only_lane] = codes[i];
    return STOCHSIM_OK;
}
