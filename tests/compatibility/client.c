/* Calls every function of release 1.0.0, and prints what must never change. */
#include <stochsim.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char CIRCUIT[] =
    "local gain, w = param('gain', 0.5), data('w') print('built')"
    "local a, b = input('a', {bits = 8}), input('b', {coding = 'bipolar'})"
    "local mixed = wire('mixed', add(sng(a), sng(gain * w[2])))"
    "output('y', stanh(mixed, {states = 8}), {above = 0.25})"
    "output('n', parallel_counter({mixed, sng(b)}), {scale = 2, offset = 1})"
    "exact(function(v) return v.a, v.b end)";

static stochsim_error error;

static void must(stochsim_status status) {
    if (status != STOCHSIM_OK) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
}

static void print_site(void *context, const char *name, const char *site_class) {
    printf("%s %s %s\n", (const char *)context, name, site_class);
}

static void count_device(void *n_devices, const char *kind, const char *name) {
    *(int *)n_devices += kind[0] && name[0];
}

static bool print_cycle(void *n_wires, uint32_t cycle, const uint8_t *wires) {
    for (size_t i = 0; i < *(const size_t *)n_wires; i++)
        putchar('0' + wires[i]);
    putchar('\n');
    return cycle < 20;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    (void)context;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = (uint32_t)(span.lane + i + span.block) << 8 * input;
}

static void add_counts(void *sums, stochsim_span span, size_t length_index, size_t output,
                       const uint64_t *counts) {
    for (size_t i = 0; i < span.n_lanes; i++)
        ((uint64_t *)sums)[2 * length_index + output] += counts[i] * (span.lane + i + 1);
}

static void describe(const stochsim_circuit *circuit) {
    const stochsim_summary *s = stochsim_circuit_summary(circuit);
    printf("%zu %zu %zu %u %d %d %d\n", s->n_inputs, s->n_outputs, s->n_wires, s->fixed_length,
           s->has_exact, s->uses_run_source, s->numbers_per_trial);
    const stochsim_input *in = NULL;
    for (size_t i = 0; (in = stochsim_input_at(circuit, i)); i++)
        printf("%s %u %d %d %d %d %u %g\n", in->name, in->n_bits, in->bipolar, in->is_pixel, in->dx,
               in->dy, in->age, stochsim_decode(in, 100));
    const stochsim_output *out = NULL;
    for (size_t i = 0; (out = stochsim_output_at(circuit, i)); i++)
        printf("%s %u %d %g %g %d %g %g\n", out->name, out->n_bits, out->bipolar, out->scale,
               out->offset, out->is_mask, out->above, stochsim_output_value(out, 3, 8));
    for (size_t i = 0; stochsim_param_at(circuit, i); i++)
        printf("%s=%s\n", stochsim_param_at(circuit, i)->name,
               stochsim_param_at(circuit, i)->value);
    for (size_t i = 0; stochsim_wire_at(circuit, i); i++)
        printf("%s %zu\n", stochsim_wire_at(circuit, i),
               stochsim_find_wire(circuit, stochsim_wire_at(circuit, i)));
    printf("%d %d\n", !stochsim_warning_at(circuit, 0), !stochsim_printed_at(circuit, 0));
}

static void run(const stochsim_circuit *circuit, const stochsim_options *options) {
    stochsim_engine *engine = NULL;
    must(stochsim_check(circuit, options, &error));
    must(stochsim_engine_new(options, &engine, &error));
    stochsim_engine_expect(engine, circuit, 1000);
    const double a[] = {0.25, 1, 0}, b[] = {-0.5, 0.75, 1};
    uint64_t counts[2][3] = {{0}}, sums[4] = {0};
    must(stochsim_run(engine, circuit, options, 3, (const double *[]){a, b},
                      (uint64_t *[]){counts[0], counts[1]}, &error));
    for (size_t i = 0; i < 6; i++)
        printf("%" PRIu64 "\n", counts[i / 3][i % 3]);
    const stochsim_block blocks[] = {{1, 2, 32, 70}, {3, 0, 0, 5}};
    const uint32_t lengths[] = {10, 100};
    stochsim_work work = {blocks, 2, lengths, 2, read_codes, add_counts, NULL, sums};
    must(stochsim_run_work(engine, circuit, options, &work, &error));
    for (size_t i = 0; i < 4; i++)
        printf("%" PRIu64 "\n", sums[i]);
    const stochsim_engine_report *report = stochsim_engine_describe(engine);
    printf("%s %u %d\n", report->name, report->n_threads, report->is_gpu);
    stochsim_engine_free(engine);
}

static void inspect_one_lane(const stochsim_circuit *circuit, const stochsim_options *options) {
    uint32_t codes[2];
    double exact[2];
    size_t n_wires = stochsim_circuit_summary(circuit)->n_wires;
    must(stochsim_encode(stochsim_input_at(circuit, 0), 0.3, &codes[0], &error));
    must(stochsim_encode(stochsim_input_at(circuit, 1), -0.3, &codes[1], &error));
    must(stochsim_exact(circuit, codes, exact, &error));
    printf("%u %u %.17g %.17g\n", codes[0], codes[1], exact[0], exact[1]);
    must(stochsim_trace(circuit, options, codes, NULL, print_cycle, &n_wires, &error));
    must(stochsim_each_site(circuit, options, print_site, "site", &error));
    stochsim_cost cost;
    must(stochsim_estimate_cost(circuit, options, &cost, &error));
    printf("%zu\ncost %" PRIu64 " %" PRIu64 " %" PRIu64 " %.17g\n", sizeof cost, cost.gates,
           cost.flip_flops, cost.ideal_sources, cost.toggles_per_cycle);
    FILE *sink = fopen("/dev/null", "w");
    must(stochsim_write_verilog(circuit, options, "m", codes, sink, sink, &error));
    stochsim_write_dot(circuit, sink);
    printf("%d\n", stochsim_write_element_help("mul", sink));
    fclose(sink);
}

int main(void) {
    static const stochsim_param SETTINGS[] = {
        {"length", "0100"},     {"seed", "9"},          {"trial", "2"},      {"source", "shared"},
        {"fault-rate", "1e-2"}, {"fault-sites", "all"}, {"engine", "single"}};
    stochsim_options *defaults = stochsim_options_new(), *options = stochsim_options_copy(defaults);
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        const char *name = SETTINGS[i].name;
        must(stochsim_options_set(options, name, SETTINGS[i].value, &error));
        printf("%s %s\n", stochsim_options_get(defaults, name),
               stochsim_options_get(options, name));
    }
    must(stochsim_options_set_param(options, "gain", "0.75", &error));
    must(stochsim_options_set_data(options, "w", (double[]){0.5, 0.25}, 1, 2, &error));
    stochsim_circuit *circuit = NULL, *element = NULL;
    must(stochsim_circuit_from_lua("c.lua", CIRCUIT, strlen(CIRCUIT), options, &circuit, &error));
    must(stochsim_circuit_from_element("mul", options, &element, &error));
    describe(circuit);
    describe(element);
    run(circuit, options);
    inspect_one_lane(circuit, options);

    int n_devices = 0;
    stochsim_each_device(count_device, &n_devices);
    printf("%d %d %zu %s %s\n", n_devices > 0, stochsim_version()[0] >= '1',
           stochsim_name_distance("mlu", "mul"), stochsim_element_at(0)->name,
           stochsim_source_at(2)->name);
    printf("%g %g %g %d\n", stochsim_scc(8, 4, 3, 2), stochsim_zce(8, 3, 3, 3),
           stochsim_pearson(8, 4, 4, 3), stochsim_options_set(options, "length", "0", NULL));
    stochsim_circuit_free(element);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    stochsim_options_free(defaults);
    puts("done");
    return 0;
}
