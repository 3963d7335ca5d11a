/* Makes a design by its name, and sets its options. */
#include "sce/networks/designs/design.h"
#include "sim/settings/row.h"

#include <stdlib.h>

#define POINT_AT(kind) &(kind),
static const design_kind *const KINDS[] = {EACH_DESIGN(POINT_AT) NULL};

static stochsim_status check_clip(const char *text, void *member, stochsim_error *error) {
    if (*(double *)member < 0.1)
        return INVALID(error, "clip must be a number from 0.1 to 1000000, not '%s'", text);
    return STOCHSIM_OK;
}

static const setting_row COMMON_OPTIONS[] = {
    DESIGN_OPTION("bits", bits, WHOLE("N", "8", 2, 16, "the bits of values, weights and numbers")),
    DESIGN_OPTION(
        "sharing", sharing,
        CHOICE("WHAT", "what one source serves", "auto", "layer", "position", "generator")),
    DESIGN_OPTION("clip", clip,
                  NUMBER("X", NULL, 0, 1000000, "limits weights to X root mean squares"),
                  .parse = check_clip),
    {.offset = 0}};

/* The common options come first. NULL past the end. */
static const setting_row *option_at(const design_kind *kind, size_t index) {
    size_t n_common = COUNT_OF(COMMON_OPTIONS) - 1;
    if (index < n_common)
        return &COMMON_OPTIONS[index];
    const setting_row *own = kind->options ? &kind->options[index - n_common] : NULL;
    return own && own->about.name ? own : NULL;
}

static stochsim_status set_defaults(stochsim_design *design, stochsim_error *error) {
    const setting_row *row = NULL;
    for (size_t i = 0; (row = option_at(design->kind, i)); i++)
        if (row->about.usual)
            TRY(setting_row_parse(row, row->about.usual, design, &(number_text){""}, error));
    return STOCHSIM_OK;
}

static stochsim_status report_unknown_design(const char *name, stochsim_error *error) {
    describe_error(error, "unknown design '%s'; the designs are", name);
    for (size_t i = 0; KINDS[i]; i++)
        extend_error(error, "%s %s", !i ? "" : KINDS[i + 1] ? "," : " and", KINDS[i]->name);
    return STOCHSIM_INVALID;
}

stochsim_status stochsim_design_new(const char *kind, stochsim_design **design,
                                    stochsim_error *error) {
    size_t i = 0;
    *design = NULL;
    while (KINDS[i] && !same(kind, KINDS[i]->name))
        i++;
    if (!KINDS[i])
        return report_unknown_design(kind, error);
    stochsim_design made = {
        .kind = KINDS[i], .name = KINDS[i]->name, .is_binary = KINDS[i]->is_binary};
    TRY(set_defaults(&made, error));
    *design = malloc(sizeof **design);
    if (!*design)
        return NO_MEMORY(error);
    **design = made;
    return STOCHSIM_OK;
}

void stochsim_design_free(stochsim_design *design) {
    free(design);
}

stochsim_status stochsim_design_set(stochsim_design *design, const char *name, const char *value,
                                    stochsim_error *error) {
    name_search search = {.typed = name};
    const setting_row *row = NULL;
    for (size_t i = 0; (row = option_at(design->kind, i)); i++) {
        offer_name(&search, row->about.name);
        if (!same(name, row->about.name))
            continue;
        stochsim_design changed = *design;
        TRY(setting_row_parse(row, value, &changed, &(number_text){""}, error));
        *design = changed;
        return STOCHSIM_OK;
    }
    describe_error(error, "%s has no option '%s'", design->name, name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}

bool stochsim_design_is_binary(const stochsim_design *design) {
    return design->is_binary;
}

uint32_t stochsim_design_length(const stochsim_design *design) {
    bool has_period = design->kind->multiplier == MULTIPLIER_CONDITIONAL && !design->is_binary;
    return has_period ? 1U << design->bits : 0;
}
