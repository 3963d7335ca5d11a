/* What the lines of digests.txt pin. Each call runs a line on an engine and gives the digest of its
 * results, or dies. Their inputs and the way that they make digests may not change. */
#ifndef APPS_SELFTEST_PINS_H
#define APPS_SELFTEST_PINS_H

#include "apps/cli/choices.h"

/* The subject is a built-in circuit or an element, and the settings are choices. */
uint64_t digest_circuit(stochsim_engine *engine, const char *subject, named_list settings);
/* The subject is open, bounded or signal, and the settings are options. */
uint64_t digest_simulation(stochsim_engine *engine, const char *subject, named_list settings);
/* The subject is a design. The settings are `model`, `activation`, the design's options after
 * "design_", and the run's options. */
uint64_t digest_network(stochsim_engine *engine, const char *subject, named_list settings);
/* The subject is an element, and the settings are the options of a search on its grid. */
uint64_t digest_search(stochsim_engine *engine, const char *subject, named_list settings);

/* For a line whose settings are all options. The caller frees them. */
static inline stochsim_options *options_of_line(named_list settings) {
    stochsim_options *options = present(stochsim_options_new());
    EACH (setting, settings)
        set_option(options, setting->name, setting->value);
    return options;
}

/* Unlike digest_bytes, it does not depend on the machine's byte order. */
static inline uint64_t digest_whole(uint64_t digest, uint64_t whole) {
    uint64_t mixed = (digest + whole + 1) * 0x9e3779b97f4a7c15U;
    return mixed ^ mixed >> 29;
}

#endif
