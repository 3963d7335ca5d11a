/* The test bench: a line for each cycle, with what to drive and what the simulator's outputs were.
 * Its own signals are numbered, so that no user's name can clash with them. */
#include "sim/hardware/decision.h"
#include "sim/hardware/verilog.h"

#include <inttypes.h>

static bool is_driven(const pin *p) {
    return p->kind == PIN_NUMBER || p->kind == PIN_BIT;
}

/* Any byte that could end the string, or start a format, is written as an escape. */
static void put_in_string(const char *text, FILE *file) {
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        if (c == '"' || c == '\\' || c == '`' || c > '~')
            fprintf(file, "\\%03o", c);
        else
            fprintf(file, c == '%' ? "%%%c" : "%c", c);
    }
}

static void write_instance(const verilog_export *d, FILE *file) {
    const pin *pins = d->pins.items;
    fprintf(file,
            EXPORT_MARK "%s. Checks %s against the simulator in every cycle.\nmodule "
                        "%s_tb;\n"
                        "    reg clock = 0, reset = 1;\n    integer cycle = 0, errors = 0;\n",
            STOCHSIM_VERSION, d->module, d->module);
    for (size_t i = 0; i < d->pins.count; i++) {
        fprintf(file, "    %s %sport%zu", pins[i].kind < PIN_STREAM ? "reg" : "wire",
                range_of(pins[i].n_bits).text, i);
        if (pins[i].kind < PIN_STREAM)
            fprintf(file, " = %u",
                    pins[i].kind == PIN_VALUE ? d->unit->codes[pins[i].index][d->unit->only_lane]
                                              : 0);
        fputs(";\n", file);
    }
    fprintf(file, "\n    %s circuit (\n        .clock(clock),\n        .reset(reset)", d->module);
    for (size_t i = 0; i < d->pins.count; i++)
        fprintf(file, ",\n        .%s(port%zu)", pins[i].name, i);
    fputs("\n    );\n", file);
}

static void write_step_task(const verilog_export *d, FILE *file) {
    const pin *pins = d->pins.items;
    const char *separator = "";
    fputs("\n    task step(", file);
    for (size_t i = 0; i < d->pins.count; i++) {
        if (is_driven(&pins[i]) || pins[i].kind == PIN_STREAM) {
            fprintf(file, "%sinput %svalue%zu", separator, range_of(pins[i].n_bits).text, i);
            separator = ", ";
        }
    }
    fputs(");\n        begin\n", file);
    for (size_t i = 0; i < d->pins.count; i++)
        if (is_driven(&pins[i]))
            fprintf(file, "            port%zu = value%zu;\n", i, i);
    fputs("            #1;\n", file);
    for (size_t i = 0; i < d->pins.count; i++)
        if (pins[i].kind == PIN_STREAM)
            fprintf(file,
                    "            if (port%zu !== value%zu) begin\n"
                    "                if (errors < 10) $display(\"cycle %%0d: %s is %%0d, not "
                    "%%0d\", cycle, port%zu, value%zu);\n"
                    "                errors = errors + 1;\n            end\n",
                    i, i, pins[i].name, i, i);
    fputs("            clock = 1;\n            #1 clock = 0;\n            cycle = cycle + 1;\n     "
          "   end\n    endtask\n",
          file);
}

static void write_cycle(const verilog_export *d, uint64_t *counts, FILE *file) {
    const char *separator = "        step(";
    reference_step(d->unit);
    EACH (p, d->pins) {
        uint64_t value = 0;
        if (p->kind == PIN_COUNT)
            counts[p->index] +=
                reference_bus(d->unit, &d->net->outputs.items[p->index], d->unit->only_lane);
        if (p->kind == PIN_NUMBER)
            value = d->unit->numbers[p->index][d->unit->only_lane] >> (SOURCE_BITS - p->n_bits);
        else if (p->kind == PIN_BIT)
            value = d->unit->bits[p->index][d->unit->only_lane];
        else if (p->kind == PIN_STREAM)
            value = reference_bus(d->unit, &d->faulted->streams[p->index], d->unit->only_lane);
        else
            continue;
        fprintf(file, "%s%s%" PRIu64, separator, value >> 31 ? "32'd" : "", value);
        separator = ", ";
    }
    fputs(");\n", file);
}

static void write_final_checks(const verilog_export *d, const uint64_t *counts, FILE *file) {
    for (size_t i = 0; i < d->pins.count; i++) {
        const pin *p = &d->pins.items[i];
        if (p->kind != PIN_COUNT && p->kind != PIN_ABOVE)
            continue;
        const stochsim_output *output = &d->circuit->outputs.items[p->index];
        bool is_count = p->kind == PIN_COUNT;
        fputs("        $display(\"", file);
        put_in_string(output->name, file);
        fprintf(file,
                " %s=%%0d\", port%zu);\n        if (port%zu !== %u'd%" PRIu64
                ") errors = errors + 1;\n",
                is_count ? "ones" : "above", i, i, p->n_bits,
                is_count ? counts[p->index]
                         : is_above(output, counts[p->index], d->unit->run.length));
    }
}

void write_test_bench(const verilog_export *d, arena *memory, FILE *file) {
    uint64_t *counts = ARENA_ARRAY(memory, uint64_t, d->net->outputs.count);
    if (!counts)
        return;
    write_instance(d, file);
    write_step_task(d, file);
    fputs("\n    initial begin\n        #1 clock = 1;\n        #1 clock = 0;\n        reset = 0;\n",
          file);
    while (d->unit->cycle < d->unit->run.length && !ferror(file))
        write_cycle(d, counts, file);
    write_final_checks(d, counts, file);
    /* Verilog-2005 has no exit status. Icarus has a task for it, and elsewhere $stop sets one. */
    fputs("        if (errors != 0) begin\n"
          "            $display(\"FAIL\");\n"
          "`ifdef __ICARUS__\n"
          "            $finish_and_return(1);\n"
          "`else\n"
          "            $stop;\n"
          "`endif\n"
          "        end else begin\n"
          "            $display(\"PASS\");\n"
          "        end\n    end\nendmodule\n",
          file);
}
