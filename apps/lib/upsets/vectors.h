/* The input vectors on which stuck faults are tried when the user gives no points. A vector has a
 * code for each input, and is held for a whole run. */
#ifndef APPS_UPSET_VECTORS_H
#define APPS_UPSET_VECTORS_H

#include "apps/lib/jobs/prepared.h"

enum { MOST_VECTOR_EXPERIMENTS = 1 << 26 };

static inline bool has_test_vectors(const prepared_job *job) {
    return job->points && job->points->has_test_vectors;
}

/* What the choice of vectors needs to know of the selected sites. Start from {0}. */
typedef struct {
    size_t n_sites, n_in_sources;
    bool may_be_in_generators; /* Some are gates, stored values or sources. */
} site_census;

/* A stochsim_site_visitor, whose context is the census. */
void add_to_census(void *context, const char *name, const char *site_class);

typedef struct {
    const stochsim_circuit *circuit;
    uint64_t n_vectors;
    bool is_random;     /* Otherwise they are all the vectors that there are. */
    bool has_bit_ports; /* A port of one bit gets only 0 and 1, and not every probability. */
} test_vectors;

test_vectors choose_test_vectors(const stochsim_circuit *circuit, site_census sites,
                                 uint32_t length);
/* Gives a code for each input. The key chooses random vectors. */
void read_test_vector(const test_vectors *vectors, uint64_t index, uint64_t key, uint32_t *codes);

#endif
