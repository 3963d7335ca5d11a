/* Finds a product whose two streams depend on each other even with ideal numbers, as when both come
 * from one source that is inverted or rewired. Some rewirings are sound, such as reversing the
 * bits, so the dependence is measured. */
#ifndef SIM_REVIEW_PRODUCTS_H
#define SIM_REVIEW_PRODUCTS_H

#include "sim/circuit.h"

typedef struct {
    wire a, b, result;
    bool is_bipolar; /* The gate is then XNOR, and otherwise AND. */
} product_gate;

/* Sets *found to one of the products, or to NULL. The circuit is finished. */
stochsim_status find_dependent_product(const stochsim_circuit *circuit,
                                       const product_gate *products, size_t n_products,
                                       const product_gate **found, stochsim_error *error);

#endif
