#include "sim/circuit.h"

#include "sim/sources/list.h"
#include "sim/sources/wiring.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

stochsim_circuit *circuit_new(const char *name) {
    stochsim_circuit *circuit = calloc(1, sizeof *circuit);
    if (!circuit)
        return NULL;
    netlist_start(&circuit->net, &circuit->memory, MAX_PRIMITIVES);
    circuit->summary.name = circuit->name = arena_text(&circuit->memory, name);
    circuit->model_lock = ARENA_ARRAY(&circuit->memory, pthread_mutex_t, 1);
    if (circuit->model_lock)
        pthread_mutex_init(circuit->model_lock, NULL);
    if (circuit->memory.failed) {
        stochsim_circuit_free(circuit);
        return NULL;
    }
    return circuit;
}

static void free_one(stochsim_circuit *circuit) {
    if (!circuit)
        return;
    if (circuit->is_variant)
        circuit->model = (attachment){0};
    else if (circuit->model_lock)
        pthread_mutex_destroy(circuit->model_lock);
    const attachment attached[] = {circuit->model, circuit->reviews, circuit->plans};
    for (size_t i = 0; i < COUNT_OF(attached); i++)
        if (attached[i].free)
            attached[i].free(attached[i].state);
    arena_free(&circuit->memory);
    free(circuit);
}

void stochsim_circuit_free(stochsim_circuit *circuit) {
    if (circuit)
        free_one(circuit->with_every_bit);
    free_one(circuit);
}

void circuit_begin_cell(stochsim_circuit *circuit, const char *element, int line) {
    cell begun = {element, (wire)circuit->net.nodes.count, (uint32_t)circuit->sites.count, false,
                  line};
    APPEND(&circuit->memory, circuit->cells, begun);
}

wire circuit_add_site(stochsim_circuit *circuit, wire w, const char *role, bool is_generated) {
    circuit->net.n_exempt++;
    circuit->net.too_large |= circuit->sites.count >= MAX_PRIMITIVES;
    wire buffer = netlist_add(&circuit->net, NODE_GATE, IN_A, 0, (wire[3]){w}, 3);
    site added = {buffer, (uint32_t)circuit->cells.count - 1, .role = role,
                  .is_generated = is_generated};
    if (!netlist_failed(&circuit->net))
        APPEND(&circuit->memory, circuit->sites, added);
    return buffer;
}

static int compare_site_node(const void *key, const void *item) {
    wire a = *(const wire *)key, b = ((const site *)item)->node;
    return (a > b) - (a < b);
}

site *circuit_site_of(const stochsim_circuit *circuit, wire w) {
    if (!circuit->sites.count)
        return NULL;
    return bsearch(&w, circuit->sites.items, circuit->sites.count, sizeof(site), compare_site_node);
}

const cell *circuit_cell_of(const stochsim_circuit *circuit, wire w) {
    size_t low = 0, high = circuit->cells.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(circuit->cells.items[middle].first_node <= w ? &low : &high) = middle;
    }
    return &circuit->cells.items[low];
}

const char *circuit_cell_name(const stochsim_circuit *circuit, const cell *c) {
    size_t index = (size_t)(c - circuit->cells.items);
    for (size_t i = c->first_site; i < circuit->sites.count; i++) {
        const site *s = &circuit->sites.items[i];
        if (s->cell == index && !s->role && s->name)
            return s->name;
        if (s->cell > index)
            break;
    }
    return c->element;
}

void circuit_name_site(stochsim_circuit *circuit, site *s, const char *name, naming how) {
    const char *kept = name_set_add(&circuit->wire_names, &circuit->memory, name);
    APPEND(&circuit->memory, circuit->named,
           (wire_name){(uint32_t)(s - circuit->sites.items), how});
    if (!s->name)
        s->name = kept;
}

void circuit_record_file(stochsim_circuit *circuit, const char *path) {
    if (name_set_find(&circuit->files, path) == SIZE_MAX)
        name_set_add(&circuit->files, &circuit->memory, path);
}

stochsim_error circuit_place(const stochsim_circuit *circuit, int line) {
    stochsim_error place;
    describe_error(&place, line ? "%.400s:%d" : "%.400s", circuit->name, line);
    return place;
}

void circuit_warn(stochsim_circuit *circuit, const char *format, ...) {
    stochsim_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    const char *kept = arena_printf(&circuit->memory, "%s", warning.message);
    APPEND(&circuit->memory, circuit->warnings, kept);
}

static const wire_name *find_entry(const stochsim_circuit *circuit, const char *name) {
    size_t index = name_set_find(&circuit->wire_names, name);
    return index < circuit->named.count ? &circuit->named.items[index] : NULL;
}

/* The input whose bits a generator reads, or NULL. */
static const stochsim_input *generated_input(const stochsim_circuit *circuit, const site *s) {
    const stochsim_input *found = NULL;
    for (wire w = circuit->cells.items[s->cell].first_node; w < s->node; w++) {
        const node *n = &circuit->net.nodes.items[w];
        if (n->kind == NODE_INPUT)
            found = &circuit->inputs.items[n->index];
    }
    return found;
}

/* An input's first stream takes the input's name, and other wires are ELEMENT_NUMBER. */
static void name_other_sites(stochsim_circuit *circuit, bool *input_is_named) {
    for (size_t i = 0; i < circuit->sites.count && !circuit->memory.failed; i++) {
        site *s = &circuit->sites.items[i];
        s->is_named = s->name != NULL;
        if (s->is_named)
            continue;
        const char *element = circuit->cells.items[s->cell].element;
        bool is_stream = s->is_generated && !s->role && strcmp(element, "bits") != 0;
        const stochsim_input *input = is_stream ? generated_input(circuit, s) : NULL;
        char name[2 * MAX_NAME_BYTES];
        if (input && !input_is_named[input - circuit->inputs.items] &&
            !find_entry(circuit, input->name)) {
            input_is_named[input - circuit->inputs.items] = true;
            snprintf(name, sizeof name, "%s", input->name);
        } else {
            snprintf(name, sizeof name, "%s_%zu", s->role ? s->role : element, i + 1);
        }
        while (find_entry(circuit, name))
            memcpy(name + strlen(name), "_", 2);
        circuit_name_site(circuit, s, name, NAMED_ALONE);
    }
}

stochsim_status circuit_finish(stochsim_circuit *circuit, stochsim_error *error) {
    netlist *net = &circuit->net;
    bool *input_is_named = ARENA_ARRAY(&circuit->memory, bool, circuit->inputs.count);
    TRY(netlist_status(net, error));
    if (!circuit->outputs.count)
        return INVALID(error, "the circuit has no output; add output(\"y\", some_wire)");
    EACH (source, net->sources)
        APPEND(&circuit->memory, circuit->given_sources, *source);
    TRY(sources_finish(net->sources.items, net->sources.count, error));
    sources_link(net->sources.items, net->sources.count);
    name_other_sites(circuit, input_is_named);
    TRY(netlist_status(net, error));

    stochsim_summary *summary = &circuit->summary;
    net->n_inputs = summary->n_inputs = circuit->inputs.count;
    summary->n_outputs = circuit->outputs.count;
    summary->n_wires = circuit->sites.count;
    circuit_sum_up_sources(circuit);
    return netlist_status(net, error);
}

void circuit_sum_up_sources(stochsim_circuit *circuit) {
    const netlist *net = &circuit->net;
    stochsim_summary *summary = &circuit->summary;
    summary->numbers_per_trial = sources_vary_by_trial(net->sources.items, net->sources.count);
    summary->has_unseeded_lfsr = false;
    EACH (source, net->sources)
        summary->has_unseeded_lfsr |=
            source->kind == &LFSR_SOURCE && sources_vary_by_trial(source, 1);
}

stochsim_status circuit_choose_sources(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *text,
                                       arena *memory, number_source *sources,
                                       stochsim_error *error) {
    size_t n_of_run = 0;
    for (size_t i = 0; i < circuit->given_sources.count; i++) {
        const number_source *given = &circuit->given_sources.items[i];
        sources[i] = *given;
        if (!given->is_of_run)
            continue;
        TRY(source_list_at(text, n_of_run, &sources[i], error));
        TRY(make_run_source(options, n_of_run++, memory, &sources[i], error));
        sources[i].n_bits_used = given->n_bits_used;
        sources[i].is_outside = given->is_outside;
    }
    TRY(source_list_check_count(text, n_of_run, error));
    TRY(sources_finish(sources, circuit->given_sources.count, error));
    sources_link(sources, circuit->given_sources.count);
    return STOCHSIM_OK;
}

uint32_t circuit_length(const stochsim_circuit *circuit, const stochsim_options *options) {
    return circuit->summary.fixed_length ? circuit->summary.fixed_length : options->values.length;
}

stochsim_block circuit_trial_block(const stochsim_circuit *circuit, const stochsim_options *options,
                                   uint64_t n_lanes) {
    if (circuit->summary.numbers_per_trial)
        return (stochsim_block){.trial = options->values.trial, .n_lanes = n_lanes};
    uint64_t first = options->values.trial * n_lanes, n_early = first % STOCHSIM_UNIT_LANES;
    return (stochsim_block){options->values.trial, 0, first - n_early, n_early + n_lanes};
}

const stochsim_summary *stochsim_circuit_summary(const stochsim_circuit *circuit) {
    return &circuit->summary;
}

const stochsim_input *stochsim_input_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->inputs.count ? &circuit->inputs.items[index] : NULL;
}

const stochsim_output *stochsim_output_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->outputs.count ? &circuit->outputs.items[index] : NULL;
}

const stochsim_param *stochsim_param_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->params.count ? &circuit->params.items[index] : NULL;
}

const char *stochsim_wire_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->sites.count ? circuit->sites.items[index].name : NULL;
}

const char *stochsim_warning_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->warnings.count ? circuit->warnings.items[index] : NULL;
}

const char *stochsim_printed_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->printed.count ? circuit->printed.items[index] : NULL;
}

const char *stochsim_file_at(const stochsim_circuit *circuit, size_t index) {
    return index < circuit->files.names.count ? circuit->files.names.items[index] : NULL;
}

bool stochsim_setting_applies(const stochsim_setting *setting, const stochsim_circuit *circuit,
                              const stochsim_options *options) {
    if (setting->is_column_optional &&
        same(stochsim_options_get(options, setting->name), setting->usual))
        return false;
    return setting_applies(setting_index(setting->name), &circuit->summary, &options->values);
}

size_t stochsim_find_wire(const stochsim_circuit *circuit, const char *name) {
    const wire_name *found = find_entry(circuit, name);
    return found ? found->site : SIZE_MAX;
}

size_t stochsim_find_input(const stochsim_circuit *circuit, const char *name) {
    return name_set_find(&circuit->input_names, name);
}

size_t stochsim_find_output(const stochsim_circuit *circuit, const char *name) {
    return name_set_find(&circuit->output_names, name);
}

size_t stochsim_find_bus_wire(const stochsim_circuit *circuit, const char *name, unsigned bit) {
    char full[MAX_PATH_NAME_BYTES + 2 * MAX_NAME_BYTES];
    snprintf(full, sizeof full, "%s_%u", name, bit);
    const wire_name *found = find_entry(circuit, full);
    if (found && found->how == NAMED_IN_BUS)
        return found->site;
    snprintf(full, sizeof full, "%s[%u]", name, bit);
    found = find_entry(circuit, full);
    return found && found->how == NAMED_IN_MODULE ? found->site : SIZE_MAX;
}

size_t stochsim_output_wire(const stochsim_circuit *circuit, size_t output, unsigned bit) {
    if (output >= circuit->outputs.count || bit >= circuit->net.outputs.items[output].n_bits)
        return SIZE_MAX;
    const site *found = circuit_site_of(circuit, circuit->net.outputs.items[output].bits[bit]);
    return found ? (size_t)(found - circuit->sites.items) : SIZE_MAX;
}
