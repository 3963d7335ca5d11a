#include "sce/networks/designs/design.h"

#include <stdlib.h>

static const char *const KINDS[] = {"Hybrid", "UGemm", "Apc", "Mux", "SplitOr"};

enum {
    OF_ALL = 0xff,
    OF_UGEMM = 1 << DESIGN_UGEMM,
    OF_APC = 1 << DESIGN_APC,
    OF_MUX = 1 << DESIGN_MUX,
    OF_SPLIT_OR = 1 << DESIGN_SPLIT_OR
};

typedef struct {
    const char *name;
    unsigned designs;
    size_t member;
    uint32_t min, max;
    const char *choices[4];
} design_option;

#define AT(member) offsetof(stochsim_design, member)
#define SWITCH .choices = {"false", "true"}

static const design_option OPTIONS[] = {
    {"bits", OF_ALL, AT(bits), 2, .max = 16},
    {"sharing", OF_ALL, AT(sharing), .choices = {"auto", "layer", "position", "generator"}},
    {"clip", OF_ALL, .member = AT(clip)},
    {"coding", OF_UGEMM, AT(is_unipolar), .choices = {"bipolar", "unipolar"}},
    {"scaled", OF_UGEMM, AT(is_scaled), SWITCH},
    {"adder", OF_UGEMM, AT(has_fsu_adder), .choices = {"paper", "fsu"}},
    {"depth", OF_UGEMM, AT(depth), 3, .max = 29},
    {"relu", OF_UGEMM, AT(has_temporal_relu), .choices = {"rate", "temporal"}},
    {"relu_bits", OF_UGEMM | OF_APC | OF_MUX, AT(relu_bits), 1, .max = 16},
    {"sobol_start", OF_UGEMM, AT(sobol_start), 0, .max = STOCHSIM_MAX_LENGTH - 1},
    {"input_source", OF_UGEMM, .member = AT(input_source)},
    {"counter", OF_APC, AT(is_approximate), .choices = {"exact", "approximate"}},
    {"states", OF_APC | OF_MUX, AT(n_states), 2, .max = 1 << 28},
    {"read_after", OF_APC, AT(reads_after), SWITCH},
    {"group", OF_SPLIT_OR, AT(or_group), 2, .max = 1 << 15}};

stochsim_status stochsim_design_new(const char *kind, stochsim_design **design,
                                    stochsim_error *error) {
    *design = NULL;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (!same(kind, KINDS[i]))
            continue;
        *design = malloc(sizeof **design);
        if (!*design)
            return NO_MEMORY(error);
        **design = (stochsim_design){(design_kind)i, KINDS[i], .bits = 8};
        return STOCHSIM_OK;
    }
    return INVALID(
        error, "unknown design '%s'; the designs are Hybrid, UGemm, Apc, Mux and SplitOr", kind);
}

void stochsim_design_free(stochsim_design *design) {
    free(design);
}

static stochsim_status set_choice(const design_option *option, const char *value, uint32_t *member,
                                  stochsim_error *error) {
    describe_error(error, "%s cannot be '%s'; it is one of", option->name, value);
    for (uint32_t i = 0; i < COUNT_OF(option->choices) && option->choices[i]; i++) {
        extend_error(error, "%s %s", i ? "," : "", option->choices[i]);
        if (same(value, option->choices[i])) {
            *member = i;
            return STOCHSIM_OK;
        }
    }
    return STOCHSIM_INVALID;
}

static stochsim_status set_option(stochsim_design *design, const design_option *option,
                                  const char *value, stochsim_error *error) {
    uint32_t *member = (uint32_t *)((char *)design + option->member);
    uint64_t whole = 0;
    if (option->member == AT(input_source))
        return source_parse(&design->input_source, value, error);
    if (option->member == AT(clip))
        return parse_number(value, &design->clip) && design->clip >= 0.1 && design->clip <= 1e6
                   ? STOCHSIM_OK
                   : INVALID(error, "clip must be a number from 0.1 to 1e6, not '%s'", value);
    if (option->choices[0])
        return set_choice(option, value, member, error);
    if (!parse_unsigned(value, &whole) || whole < option->min || whole > option->max)
        return INVALID(error, "%s must be a whole number from %u to %u, not '%s'", option->name,
                       option->min, option->max, value);
    if (option->member == AT(n_states) && whole % 2)
        return INVALID(error, "states must be even, not %s", value);
    *member = (uint32_t)whole;
    return STOCHSIM_OK;
}

stochsim_status stochsim_design_set(stochsim_design *design, const char *name, const char *value,
                                    stochsim_error *error) {
    name_search search = {.typed = name};
    for (const design_option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        if (!(option->designs >> design->kind & 1U))
            continue;
        offer_name(&search, option->name);
        if (!same(name, option->name))
            continue;
        stochsim_design changed = *design;
        TRY(set_option(&changed, option, value, error));
        *design = changed;
        return STOCHSIM_OK;
    }
    describe_error(error, "%s has no option '%s'", design->name, name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}
