/* Prints operations as OpenCL statements. The variables are h for held slots, s for stream slots, g
 * for generators, q for state bits, and c for four columns of the table. */
#ifndef SIM_OPENCL_STATEMENTS_H
#define SIM_OPENCL_STATEMENTS_H

#include "sim/engines/planes.h"

/* The planes of the buffer `given`: the identities, where the unit's table starts, the inputs. */
enum { GIVEN_TABLE = N_ID_PLANES, GIVEN_INPUTS };
enum { MOST_GROUPED = 16 };

typedef struct {
    FILE *file;
    const schedule *program;
    const slot *slots; /* The schedule's, or others in their places. */
    const run_numbers *numbers;
    bool wide_loads;
    uint32_t first_generator, first_state, first_column; /* The variables count from these. */
    const op *group[MOST_GROUPED];
    size_t n_grouped;
} printer;

typedef struct {
    char text[64];
} term;

/* One line of a macro's body. */
PRINTF_LIKE(2) void line(const printer *p, const char *format, ...);
term variable(const printer *p, uint32_t slot_index);
/* A few values serve all rates, so a sweep compiles few kernels. */
int likely_hits(const uint32_t *rate);
/* The first comes before the loop over these operations, and the second begins each cycle. */
void choose_chance_group(printer *p, const op *ops, size_t n_ops);
void print_chance_group(const printer *p);
/* Prints nothing for OP_COUNT. */
void print_op(const printer *p, const op *o);
/* The expression for a generator's first state. */
term generator_start(const printer *p, size_t generator);

#endif
