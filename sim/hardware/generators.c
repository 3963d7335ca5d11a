/* Number sources as hardware. Each starts where this run's sequence does, and gives only the bits
 * that the circuit reads. */
#include "sim/hardware/verilog.h"

bool has_generator(const number_source *source) {
    return source->kind->write_verilog && !source->faults;
}

static const char *helper_name(void *names, const char *name, const char *suffix) {
    return claim_name(names, name, suffix);
}

void write_generators(verilog_export *d, FILE *file) {
    unsigned cycle_bits = MAX(bits_for(d->unit->run.length - 1), 1);
    bool has_cycle = false;
    for (size_t i = 0; i < d->net->sources.count; i++) {
        const number_source *source = &d->net->sources.items[i];
        if (!source->n_bits_used || !has_generator(source))
            continue;
        if (source->kind->reads_cycle && !has_cycle)
            fprintf(file,
                    "\n    reg [%u:0] %s;\n    always @(posedge clock) %s <= reset ? %u'd0 : %s + "
                    "%u'd1;\n",
                    cycle_bits - 1, d->cycle, d->cycle, cycle_bits, d->cycle, cycle_bits);
        has_cycle |= source->kind->reads_cycle;
        bit_range range = range_of(source->n_bits_used);
        source_verilog v = {file,     d->source_names[i], range.text,  source->n_bits_used,
                            d->cycle, cycle_bits,         helper_name, &d->names};
        fprintf(file, "\n    // source %zu: %s\n", i + 1, source_name(source));
        source->kind->write_verilog(&d->unit->sequences[i], &v);
    }
    fputc('\n', file);
}
