#include "apps/lib/jobs/clean_stages.h"

#include <string.h>

enum { LARGEST_SIZE = 31 };

#define KINDS_OF_STAGE "majority:N, open:N, close:N, erode:N, dilate:N or a circuit's file"

typedef struct {
    const char *name;
    const char *circuits[2]; /* The second may be NULL. */
} stage_kind;

static const stage_kind KINDS[] = {{"majority", {"mask-majority"}},
                                   {"erode", {"mask-erode"}},
                                   {"dilate", {"mask-dilate"}},
                                   {"open", {"mask-erode", "mask-dilate"}},
                                   {"close", {"mask-dilate", "mask-erode"}}};

static stochsim_status add_stage(clean_stages *clean, clean_stage **stage) {
    if (clean->n_stages == MAX_CLEAN_STAGES)
        return INVALID(&clean->failure,
                       "clean takes at most %d stages; open and close are two each",
                       MAX_CLEAN_STAGES);
    *stage = &clean->stages[clean->n_stages++];
    return STOCHSIM_OK;
}

static stochsim_status add_built_in(clean_stages *clean, const char *name, const char *size) {
    clean_stage *stage = NULL;
    TRY(add_stage(clean, &stage));
    stochsim_options *options = stochsim_options_new();
    stochsim_status status =
        options ? stochsim_options_set_param(options, "size", size, &clean->failure)
                : NO_MEMORY(&clean->failure);
    if (status == STOCHSIM_OK)
        status = stochsim_circuit_from_name(name, options, &stage->built, &clean->failure);
    stochsim_options_free(options);
    stage->circuit = stage->built;
    return status;
}

static stochsim_status add_kind(clean_stages *clean, const stage_kind *kind, const char *term) {
    const char *colon = strchr(term, ':');
    uint64_t size = 0;
    if (!colon || !parse_unsigned(colon + 1, &size) || size % 2 == 0 || size > LARGEST_SIZE)
        return INVALID(
            &clean->failure,
            "clean '%s' needs the side of its square, an odd number up to %d, as in %s:3", term,
            LARGEST_SIZE, kind->name);
    for (size_t i = 0; i < COUNT_OF(kind->circuits) && kind->circuits[i]; i++)
        TRY(add_built_in(clean, kind->circuits[i], colon + 1));
    return STOCHSIM_OK;
}

static stochsim_status add_term(clean_stages *clean, const char *term) {
    size_t n_bytes = strcspn(term, ":");
    for (const stage_kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++)
        if (n_bytes == strlen(kind->name) && starts_with(term, kind->name))
            return add_kind(clean, kind, term);
    if (!*term || same(term, "none") || (term[n_bytes] && !strpbrk(term, "./")))
        return INVALID(&clean->failure,
                       "clean is none, or stages joined by +, each " KINDS_OF_STAGE ", not '%s'",
                       term);
    clean_stage *stage = NULL;
    TRY(add_stage(clean, &stage));
    stage->name = term;
    return STOCHSIM_OK;
}

clean_stages *clean_stages_read(const char *text, arena *memory) {
    clean_stages *clean = ARENA_ARRAY(memory, clean_stages, 1);
    char *rest = ARENA_ARRAY(memory, char, strlen(text) + 1);
    if (!clean || !rest)
        return NULL;
    memcpy(rest, text, strlen(text) + 1);
    while (rest && !same(text, "none") && clean->status == STOCHSIM_OK)
        clean->status = add_term(clean, strsep(&rest, "+"));
    return clean;
}

void clean_stages_free(clean_stages *clean) {
    for (size_t i = 0; clean && i < clean->n_stages; i++)
        stochsim_circuit_free(clean->stages[i].built);
}
