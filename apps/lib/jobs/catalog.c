#include "apps/lib/jobs/catalog.h"

#include "sim/support/digest.h"

#include <string.h>

#define SEGMENTER(name, summary, model) \
    { {name, summary}, NULL, NULL, "apps/lib/circuits/" name ".lua", &(model) }
#define FILTER(filter, form, summary, model)                                                   \
    {                                                                                          \
        {filter "-" form, summary}, filter, form, "apps/lib/circuits/" filter "-" form ".lua", \
            &(model)                                                                           \
    }
#define CLEANER(name, summary) \
    { {name, summary}, NULL, NULL, "apps/lib/circuits/" name ".lua", NULL }
#define EXAMPLE(name, summary) \
    { {name, summary}, NULL, NULL, "apps/circuits/examples/" name ".lua", NULL }

static const built_in CIRCUITS[] = {
    SEGMENTER("fsm", "segment: frame difference with two state machines", FRAME_DIFFERENCE),
    SEGMENTER("xor", "segment: frame difference by XOR on a shared source", FRAME_DIFFERENCE),
    SEGMENTER("binary", "segment: conventional frame difference", FRAME_DIFFERENCE),
    SEGMENTER("kde", "segment: kernel density estimation over earlier frames", KERNEL_DENSITY),
    SEGMENTER("kde-binary", "segment: conventional kernel density estimation", KERNEL_DENSITY),
    SEGMENTER("background", "segment: difference from a learnt background, by XOR",
              LEARNT_BACKGROUND),
    SEGMENTER("background-binary", "segment: conventional difference from a learnt background",
              LEARNT_BACKGROUND),
    CLEANER("mask-majority", "clean: set where most of a square is"),
    CLEANER("mask-erode", "clean: set where all of a square is"),
    CLEANER("mask-dilate", "clean: set where any of a square is"),
    FILTER("edges", "fsm", "filter: Roberts edges with state machines", ROBERTS),
    FILTER("edges", "xor", "filter: Roberts edges by XOR on a shared source", ROBERTS),
    FILTER("edges", "binary", "filter: conventional Roberts edges", ROBERTS),
    FILTER("median", "fsm", "filter: 3 x 3 median by stochastic comparators", MEDIAN),
    FILTER("median", "binary", "filter: conventional 3 x 3 median", MEDIAN),
    FILTER("contrast", "fsm", "filter: contrast stretch by linear gain", CONTRAST),
    FILTER("contrast", "binary", "filter: contrast stretch by a table", CONTRAST),
    FILTER("gamma", "resc", "filter: gamma correction by ReSC", GAMMA),
    FILTER("gamma", "binary", "filter: gamma correction by a table", GAMMA),
    EXAMPLE("sobel", "example filter: Sobel edges"),
    EXAMPLE("blur", "example filter: Gaussian blur"),
    EXAMPLE("neuron", "example: a 16-input neuron with weights from a file"),
    EXAMPLE("p2lsg", "example: a multiplier and an adder on low-discrepancy sequences"),
    EXAMPLE("fir", "example signal filter: five binomial taps, or any others"),
    EXAMPLE("iir", "example signal filter: a low pass with feedback"),
};

const stochsim_topic *stochsim_built_in_at(size_t index) {
    return index < COUNT_OF(CIRCUITS) ? &CIRCUITS[index].topic : NULL;
}

const built_in *built_in_named(const char *name) {
    for (const built_in *b = CIRCUITS; b < CIRCUITS + COUNT_OF(CIRCUITS); b++)
        if (same(name, b->topic.name) || (b->filter && same(name, b->filter)))
            return b;
    return NULL;
}

const char *stochsim_built_in_text(const char *name) {
    const built_in *b = built_in_named(name);
    return b ? embedded_text(b->path) : NULL;
}

const built_in *built_in_behind(const stochsim_circuit *circuit) {
    const stochsim_summary *summary = stochsim_circuit_summary(circuit);
    const char *text = stochsim_built_in_text(summary->name);
    bool is_unchanged = text && summary->text_digest == digest_bytes(0, text, strlen(text));
    return is_unchanged ? built_in_named(summary->name) : NULL;
}

stochsim_status built_in_form(const built_in *filter, const char *form, const built_in **found,
                              stochsim_error *error) {
    describe_error(error, "circuit for %s must be one of stochastic,", filter->filter);
    for (const built_in *b = CIRCUITS; b < CIRCUITS + COUNT_OF(CIRCUITS); b++) {
        if (!b->filter || !same(b->filter, filter->filter))
            continue;
        if (same(form, b->form) || same(form, "stochastic")) {
            *found = b;
            return STOCHSIM_OK;
        }
        extend_error(error, " %s,", b->form);
    }
    extend_error(error, " not '%s'", form);
    return STOCHSIM_INVALID;
}

static bool is_element_name(const char *name) {
    for (size_t i = 0; stochsim_element_at(i); i++)
        if (same(name, stochsim_element_at(i)->name))
            return true;
    return false;
}

bool is_built_in_name(const char *name) {
    return built_in_named(name) || is_element_name(name);
}

void offer_built_in_names(name_search *search) {
    for (const built_in *b = CIRCUITS; b < CIRCUITS + COUNT_OF(CIRCUITS); b++) {
        offer_name(search, b->filter ? b->filter : b->topic.name);
        offer_name(search, b->topic.name);
    }
    for (size_t i = 0; stochsim_element_at(i); i++)
        offer_name(search, stochsim_element_at(i)->name);
}

stochsim_status stochsim_circuit_from_name(const char *name, const stochsim_options *options,
                                           stochsim_circuit **circuit, stochsim_error *error) {
    const built_in *b = built_in_named(name);
    if (b) {
        const char *text = embedded_text(b->path);
        return stochsim_circuit_from_lua(b->topic.name, text, strlen(text), options, circuit,
                                         error);
    }
    if (is_element_name(name))
        return stochsim_circuit_from_element(name, options, circuit, error);
    *circuit = NULL;
    name_search search = {.typed = name};
    offer_built_in_names(&search);
    describe_error(error, "'%s' is not an element or a built-in circuit", name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}
