/* A circuit that has been fitted to a function, before it is written out. */
#ifndef SCE_SYNTHESIS_FITTED_H
#define SCE_SYNTHESIS_FITTED_H

#include "sce/elements/bounded_fit.h"
#include "sce/synthesis/target.h"

typedef enum { METHOD_GATES, METHOD_RESC, METHOD_FSM, N_METHODS } synthesis_method;

enum { MOST_CELL_INPUTS = 4, MOST_TREE_NODES = 128 };

/* A cell inverts the OR of the ANDs of its groups of inputs. Its dual swaps AND and OR. */
typedef struct {
    const char *name;
    const char *lua; /* Each % stands for the next input. */
    unsigned area, group_sizes[2];
    bool is_dual;
    bool is_exclusive; /* Then it is an XOR, whose dual is an XNOR. */
} tree_cell;

/* A leaf has no cell. It is a stream of the variable `variable`, or past the last, a fair bit. */
typedef struct {
    const tree_cell *cell;
    unsigned variable, inputs[MOST_CELL_INPUTS];
} tree_node;

typedef struct {
    synthesis_method method;
    unsigned size;                    /* A tree's area, a degree, or a number of states. */
    unsigned n_bits;                  /* Of its inputs and constants. */
    tree_node nodes[MOST_TREE_NODES]; /* Each comes after its inputs. */
    unsigned n_nodes;
    /* These are selected by a count or a state for each variable. The first's varies fastest. */
    double constants[MOST_COEFFICIENTS];
    unsigned n_constants;
    /* A counter steps up with these chances, in sixteenths, where its variable's stream is 0 and 1.
     */
    unsigned up_at_0, up_at_1;
    double probabilities[MOST_POINTS]; /* Of its output, on endless independent streams. */
    double error;
} fitted_circuit;

#endif
