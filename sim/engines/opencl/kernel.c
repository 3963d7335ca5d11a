#include "sim/engines/opencl/kernel.h"

#include "sim/engines/opencl/cuts.h"
#include "sim/engines/opencl/fused.h"
#include "sim/engines/opencl/parts.h"
#include "sim/support/digest.h"

#include <stdlib.h>

/* In words of the state that a work item keeps. A circuit up to the first size is fused, and any
 * other is cut into parts of the second. */
enum {
    GPU_FUSED_REGISTERS = 300,
    GPU_PART_REGISTERS = 72,
    CPU_FUSED_REGISTERS = 64,
    CPU_PART_REGISTERS = 48
};
enum { MOST_FUSED_OPERATIONS = 4000 };

static bool fits_registers(const schedule *program, unsigned most_registers) {
    if (program->n_ladders) /* Only small circuits have them. */
        return true;
    size_t n_registers = program->n_streams;
    EACH (o, program->cycle)
        n_registers += registers_of(program, o);
    return n_registers <= most_registers && schedule_size(program) <= MOST_FUSED_OPERATIONS;
}

uint64_t kernel_key(const engine_pass *pass) {
    int ways[N_RATES][4];
    for (size_t i = 0; i < N_RATES; i++) {
        const uint32_t *rate = pass->numbers.rates[i];
        ways[i][0] = rate[RATE_DENSE] != 0;
        ways[i][1] = rate[RATE_THINNING] != 0;
        ways[i][2] = likely_hits(rate);
        ways[i][3] = rate[RATE_INVERT] != 0;
    }
    return digest_bytes(pass->plan_identity, ways, sizeof ways);
}

bool has_pixel_kernel(const schedule *program, unsigned vector_units) {
    bool has_only_pixels = program->circuit->inputs.count > 0;
    EACH (input, program->circuit->inputs)
        has_only_pixels &= input->is_pixel && !input->is_mask_pixel;
    return has_only_pixels && vector_units == 1;
}

char *kernel_source(const engine_pass *pass, unsigned vector_units, optimisation_off without) {
    const schedule *program = pass->program;
    static const char *const PRIMITIVES[] = {
        "kernels/word_opencl.cl", "kernels/logic.h", "kernels/random.h", "kernels/rate.h",
        "kernels/chance.h",       "kernels/rungs.h", "kernels/ladder.h", "kernels/simulate.cl"};
    char *source = NULL;
    size_t n_bytes = 0;
    printer p = {open_memstream(&source, &n_bytes), program, program->slots.items, &pass->numbers,
                 .wide_loads = without != WITHOUT_WIDE_LOADS};
    if (!p.file)
        return NULL;
    fprintf(p.file, "#define VECTOR_UNITS %u\ntypedef uint%.0u word;\n", vector_units,
            vector_units > 1 ? vector_units : 0);
    fprintf(p.file, "#define MOST_GROUP_SIZE %u\n", most_group_size(vector_units));
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
        fputs(embedded_text(PRIMITIVES[i]), p.file);
    bool is_gpu = vector_units == 1, failed = false;
    if (fits_registers(program, is_gpu ? GPU_FUSED_REGISTERS : CPU_FUSED_REGISTERS))
        print_fused(&p, without);
    else
        failed = !print_parts(&p, is_gpu ? GPU_PART_REGISTERS : CPU_PART_REGISTERS);
    if (has_pixel_kernel(program, vector_units))
        fputs(embedded_text("kernels/pixels.cl"), p.file);
    failed |= ferror(p.file);
    if (fclose(p.file) != 0 || failed) {
        free(source);
        return NULL;
    }
    return source;
}
