#include "sim/faults/sites.h"

#include "sim/sources/faults.h"

unsigned counter_bits(const bus *output, uint32_t length) {
    return bits_for((uint64_t)length * low_bits(output->n_bits));
}

/* The width of what an output's voter or counter holds. */
static unsigned bits_of_count(const stochsim_circuit *circuit, size_t output, uint32_t length) {
    return counter_bits(&circuit->net.outputs.items[output],
                        counted_cycles(&circuit->outputs.items[output], length));
}

stochsim_status voter_of_output(const stochsim_circuit *circuit, size_t output, protection protect,
                                uint32_t length, arena *memory, gate_netlist *part,
                                stochsim_error *error) {
    unsigned n_bits = bits_of_count(circuit, output, protect.is_tmr ? 1 : length);
    return voter_part(count_copies(protect, length), MIN(n_bits, MAX_BUS_BITS), protect.is_tmr,
                      memory, part, error);
}

static void add_site(site_map *sites, fault_site added) {
    static const char *const CLASSES[N_SITE_KINDS] = {"wire",   "state", "counter", "wire", "value",
                                                      "source", "gate",  "gate",    "gate"};
    added.number |= (uint32_t)added.kind << SITE_KIND_SHIFT;
    added.class_name = added.class_name ? added.class_name : CLASSES[added.kind];
    APPEND(sites->memory, sites->list, added);
}

static bool is_stream_input(const stochsim_circuit *circuit, const fault_site *s) {
    return s->kind == SITE_WIRE && same(circuit_cell_of(circuit, s->node)->element, "stream");
}

/* Those from `first` on. The copies share a stream input. */
static void triplicate(site_map *sites, size_t first) {
    size_t end = sites->list.count;
    for (uint8_t copy = 1; sites->protect.is_tmr && copy <= TMR_COPIES; copy++) {
        for (size_t i = first; i < end; i++) {
            fault_site copied = sites->list.items[i];
            if (is_stream_input(sites->circuit, &copied))
                continue;
            copied.copy = copy;
            if (copy == 1)
                sites->list.items[i] = copied;
            else
                APPEND(sites->memory, sites->list, copied);
        }
    }
}

static void list_wires_and_states(site_map *sites) {
    const stochsim_circuit *circuit = sites->circuit;
    for (uint32_t i = 0; i < circuit->sites.count; i++) {
        const site *s = &circuit->sites.items[i];
        add_site(sites, (fault_site){SITE_WIRE, i, s->node, .name = s->name,
                                     .class_name = s->is_generated ? "inputs" : NULL});
    }
    uint32_t number = 0, n_in_cell = 0;
    const cell *previous = NULL;
    for (wire w = 0; w < circuit->net.nodes.count; w++) {
        if (circuit->net.nodes.items[w].kind != NODE_STATE_BIT)
            continue;
        const cell *owner = circuit_cell_of(circuit, w);
        n_in_cell = owner == previous ? n_in_cell + 1 : 0;
        previous = owner;
        add_site(sites,
                 (fault_site){SITE_STATE, number++, w,
                              .name = arena_printf(sites->memory, "%s.state%u",
                                                   circuit_cell_name(circuit, owner), n_in_cell)});
    }
    triplicate(sites, 0);
}

/* Lists one owner's sites, whose numbers go on from those of the owner before. */
typedef struct {
    site_map *sites;
    site_kind kind;
    uint32_t owner, number;
    stochsim_error *error;
} lister;

static void add_bits(lister *l, const char *owner_name, const char *part, size_t n_bits,
                     uint32_t first_bit) {
    for (uint32_t i = 0; i < n_bits; i++)
        add_site(
            l->sites,
            (fault_site){l->kind, l->number++, .owner = l->owner, .bit = first_bit + i,
                         .name = arena_printf(l->sites->memory, "%s.%s%u", owner_name, part, i)});
}

static stochsim_status list_kind(site_map *sites, site_kind kind, size_t n_owners,
                                 stochsim_status (*list_owner)(lister *l), stochsim_error *error) {
    size_t *firsts = sites->firsts[kind] = ARENA_ARRAY(sites->memory, size_t, n_owners + 1);
    if (!firsts)
        return NO_MEMORY(error);
    for (lister l = {sites, kind, .error = error}; l.owner < n_owners; l.owner++) {
        firsts[l.owner] = sites->list.count;
        TRY(list_owner(&l));
    }
    firsts[n_owners] = sites->list.count;
    return arena_status(sites->memory, error);
}

static const bus *output_of(const lister *l) {
    return &l->sites->circuit->net.outputs.items[l->owner];
}

/* A kept value has none. The register that receives it is that of its input, in the class `value`.
 */
static bool has_counter(const lister *l) {
    return !l->sites->circuit->outputs.items[l->owner].is_kept;
}

static stochsim_status add_output_bits(lister *l, const char *part, size_t n_bits) {
    add_bits(l, l->sites->circuit->outputs.items[l->owner].name, part, n_bits, 0);
    return STOCHSIM_OK;
}

static stochsim_status list_counter(lister *l) {
    l->number = l->owner * COUNTER_SITES_PER_OUTPUT;
    return add_output_bits(l, "count",
                           has_counter(l) ? counter_bits(output_of(l), l->sites->length) : 0);
}

static stochsim_status list_voter(lister *l) {
    return add_output_bits(l, "vote",
                           bits_of_count(l->sites->circuit, l->owner,
                                         l->sites->protect.is_tmr ? 1 : l->sites->length));
}

static stochsim_status list_value(lister *l) {
    const stochsim_input *input = &l->sites->circuit->inputs.items[l->owner];
    add_bits(l, input->name, "value", input->is_stream ? 0 : input_code_bits(input), 0);
    return STOCHSIM_OK;
}

static stochsim_status list_source(lister *l) {
    const number_source *source = &l->sites->circuit->net.sources.items[l->owner];
    if (!source->n_bits_used)
        return STOCHSIM_OK;
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%s%u", source_name(source), l->owner + 1);
    uint32_t state = source->kind->state_bits ? source->kind->state_bits(source) : 0;
    size_t first = l->sites->list.count;
    if (state)
        add_bits(l, name, "bit", (size_t)__builtin_popcount(state), (uint32_t)__builtin_ctz(state));
    add_bits(l, name, "index", index_of_source(source, l->sites->length).n_bits, SOURCE_BITS);
    for (size_t i = first; i < l->sites->list.count; i++)
        l->sites->list.items[i].number =
            SITE_SOURCE << SITE_KIND_SHIFT | l->owner * N_SOURCE_REGISTERS;
    return STOCHSIM_OK;
}

stochsim_status sites_list(site_map *sites, stochsim_error *error) {
    const stochsim_circuit *circuit = sites->circuit;
    list_wires_and_states(sites);
    TRY(list_kind(sites, SITE_COUNTER, circuit->outputs.count, list_counter, error));
    if (sites->protect.is_tmr || sites->protect.n_repeats)
        TRY(list_kind(sites, SITE_VOTER, circuit->outputs.count, list_voter, error));
    TRY(list_kind(sites, SITE_VALUE, circuit->inputs.count, list_value, error));
    return list_kind(sites, SITE_SOURCE, circuit->net.sources.count, list_source, error);
}

/* Its adder's, and then its flip-flops. For one cycle it is only a register. */
static stochsim_status count_gates_of_counter(const bus *added, uint32_t n_cycles, size_t *n_gates,
                                              stochsim_error *error) {
    arena scratch = {0};
    gate_netlist adder = {0};
    unsigned n_bits = counter_bits(added, n_cycles);
    stochsim_status status = n_cycles > 1 && n_bits <= MAX_BUS_BITS
                                 ? adder_part(n_bits, added->n_bits, &scratch, &adder, error)
                                 : STOCHSIM_OK;
    *n_gates = adder.gates.count + n_bits;
    arena_free(&scratch);
    return status;
}

static stochsim_status list_counter_gates(lister *l) {
    size_t n_gates = 0;
    if (has_counter(l))
        TRY(count_gates_of_counter(output_of(l), l->sites->length, &n_gates, l->error));
    return add_output_bits(l, "count.gate", n_gates);
}

static stochsim_status list_voter_gates(lister *l) {
    const site_map *sites = l->sites;
    size_t n_gates = 0;
    if (repeats_in_time(sites->protect, sites->length)) {
        TRY(count_gates_of_counter(&(bus){.n_bits = 1}, sites->protect.n_repeats, &n_gates,
                                   l->error));
        return add_output_bits(l, "vote.gate", n_gates * output_of(l)->n_bits);
    }
    arena scratch = {0};
    gate_netlist voter = {0};
    stochsim_status status = voter_of_output(sites->circuit, l->owner, sites->protect,
                                             sites->length, &scratch, &voter, l->error);
    arena_free(&scratch);
    return status == STOCHSIM_OK ? add_output_bits(l, "vote.gate", voter.gates.count) : status;
}

stochsim_status sites_list_gates(site_map *sites, stochsim_error *error) {
    const stochsim_circuit *circuit = sites->circuit;
    if (sites->has_gates)
        return STOCHSIM_OK;
    sites->has_gates = true;
    TRY(netlist_lower(&circuit->net, sites->memory, &sites->lowered, error));
    uint32_t *n_in_cell = ARENA_ARRAY(sites->memory, uint32_t, circuit->cells.count), number = 0;
    if (!n_in_cell)
        return NO_MEMORY(error);
    size_t first = sites->list.count;
    EACH (gate, sites->lowered.gates) {
        const cell *owner = circuit_cell_of(circuit, sites->lowered.origins[*gate]);
        const char *name =
            arena_printf(sites->memory, "%s.gate%u", circuit_cell_name(circuit, owner),
                         n_in_cell[owner - circuit->cells.items]++);
        add_site(sites, (fault_site){SITE_GATE, number++, *gate, .name = name});
    }
    if (number >> SITE_KIND_SHIFT)
        return INVALID(error, "%s has %u gates, and gate faults take up to 2^24", circuit->name,
                       number);
    triplicate(sites, first);
    TRY(list_kind(sites, SITE_COUNTER_GATE, circuit->outputs.count, list_counter_gates, error));
    return sites->firsts[SITE_VOTER]
               ? list_kind(sites, SITE_VOTER_GATE, circuit->outputs.count, list_voter_gates, error)
               : STOCHSIM_OK;
}

const fault_site *sites_of(const site_map *sites, site_kind kind, size_t owner, size_t *n_sites) {
    const size_t *firsts = sites->firsts[kind];
    *n_sites = firsts ? firsts[owner + 1] - firsts[owner] : 0;
    return *n_sites ? sites->list.items + firsts[owner] : NULL;
}

const char *site_full_name(const fault_site *s, arena *memory) {
    return s->copy ? arena_printf(memory, "%s#%u", s->name, s->copy) : s->name;
}
