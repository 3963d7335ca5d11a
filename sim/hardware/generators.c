/* Number sources as hardware. Each starts where this run's sequence does, and gives only the bits
 * that the circuit reads. */
#include "sim/hardware/verilog.h"
#include "sim/sources/wiring.h"

bool has_generator(const number_source *sources, size_t index) {
    const number_source *source = register_of(sources, index);
    return source->kind->write_verilog && !source->faults && !source->is_outside;
}

static const char *helper_name(void *names, const char *name, const char *suffix) {
    return claim_name(names, name, suffix);
}

/* The register's bits in the wiring's order. One that the circuit does not read is 0. */
static void write_ordered(const number_source *source, const char *bits, unsigned n_bits,
                          FILE *file) {
    for (unsigned depth = 0; depth < source->n_bits_used; depth++) {
        fputs(depth ? ", " : "{", file);
        if (depth >= source->n_bits_read)
            fputs("1'b0", file);
        else if (n_bits == 1)
            fputs(bits, file);
        else
            fprintf(file, "%s[%u]", bits, n_bits - 1 - wired_depth(&source->wiring, depth));
    }
    fputc('}', file);
}

/* `bits` names the top n_bits of the register. */
static void write_wiring(verilog_export *d, size_t index, const char *bits, unsigned n_bits,
                         FILE *file) {
    const number_source *source = &d->net->sources.items[index];
    const char *name = d->source_names[index], *line = claim_name(&d->names, name, "_line");
    unsigned width = source->n_bits_used, n_held = width * source->wiring.delay;
    uint32_t inverted = 0;
    for (unsigned depth = 0; depth < source->n_bits_read; depth++)
        inverted |= (source->wiring.inverted >> depth & 1U) << (width - 1 - depth);
    fprintf(file, "    wire [%u:0] %s;\n    assign %s[%u:0] = ", n_held + width - 1, line, line,
            width - 1);
    write_ordered(source, bits, n_bits, file);
    fputs(";\n", file);
    if (n_held) {
        const char *held = claim_name(&d->names, name, "_held");
        fprintf(file, "    reg [%u:0] %s;\n", n_held - 1, held);
        fprintf(file, "    always @(posedge clock) %s <= reset ? %u'd0 : %s[%u:0];\n", held, n_held,
                line, n_held - 1);
        fprintf(file, "    assign %s[%u:%u] = %s;\n", line, n_held + width - 1, width, held);
    }
    fprintf(file, "    wire %s%s = %s[%u:%u] ^ %u'h%x;\n", range_of(width).text, name, line,
            n_held + width - 1, n_held, width, inverted);
}

void write_generators(verilog_export *d, FILE *file) {
    const number_source *sources = d->net->sources.items;
    unsigned cycle_bits = MAX(bits_for(d->unit->run.length - 1), 1);
    bool has_cycle = false;
    for (size_t i = 0; i < d->net->sources.count; i++) {
        const number_source *source = &sources[i], *own = register_of(sources, i);
        if (!source->n_bits_used || !has_generator(sources, i))
            continue;
        if (source->kind->reads_cycle && !has_cycle)
            fprintf(file,
                    "\n    reg [%u:0] %s;\n    always @(posedge clock) %s <= reset ? %u'd0 : %s + "
                    "%u'd1;\n",
                    cycle_bits - 1, d->cycle, d->cycle, cycle_bits, d->cycle, cycle_bits);
        has_cycle |= source->kind->reads_cycle;
        fprintf(file, "\n    // source %zu: %s\n", i + 1, source_name(source));
        if (source == own) {
            bit_range range = range_of(source->n_bits_used);
            source_verilog v = {.file = file,
                                .name = d->register_names[i],
                                .range = range.text,
                                .n_bits = source->n_bits_used,
                                .cycle = d->cycle,
                                .cycle_bits = cycle_bits,
                                .helper_name = helper_name,
                                .context = &d->names};
            source->kind->write_verilog(&d->unit->sequences[i], &v);
            if (is_wired(&source->wiring))
                fprintf(file, "    wire %s = ^%s;\n", claim_name(&d->names, v.name, "_unused"),
                        v.name);
        }
        if (source != own || is_wired(&source->wiring))
            write_wiring(d, i, d->register_names[own - sources], own->n_bits_used, file);
    }
    fputc('\n', file);
}
