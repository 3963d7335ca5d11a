/* Sets the top's parameters, by reading the design again. */
#include "sce/modules/design_files.h"
#include "sce/modules/load.h"
#include "sce/modules/verilog.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Changes *param only if the options give it a value. */
static stochsim_status take_value(const stochsim_module *m, const stochsim_options *options,
                                  module_param *param, stochsim_error *error) {
    const char *text = options ? stochsim_options_get_param(options, param->name) : NULL;
    double number = 0;
    if (!text || !*text)
        return STOCHSIM_OK;
    if (!is_from_verilog(m))
        return INVALID(error,
                       "%s: %s was fixed when this netlist was made; to set it, give the Verilog",
                       m->path, param->name);
    if (!parse_number(text, &number) || number != floor(number) || fabs(number) >= 0x1p53)
        return INVALID(error,
                       "%s: %s must be a whole number of less than 2^53 in size, not '%s'; for any "
                       "other value, put a module around the design",
                       m->path, param->name, text);
    param->is_set = true;
    param->value = (int64_t)number;
    return STOCHSIM_OK;
}

/* Verilog would drop the top bits, and the tables would show a value that was not simulated. */
static stochsim_status record_value(stochsim_module *made, const module_param *given,
                                    stochsim_error *error) {
    EACH (own, made->params) {
        if (!same(own->name, given->name))
            continue;
        uint64_t magnitude = given->value < 0 ? ~(uint64_t)given->value : (uint64_t)given->value;
        if (bits_for(magnitude) + (given->value < 0) > own->n_bits)
            return INVALID(error, "%s has only %zu bit%s", own->name, own->n_bits,
                           own->n_bits == 1 ? "" : "s");
        own->is_set = true;
        own->value = given->value;
    }
    return STOCHSIM_OK;
}

static stochsim_status read_again(const stochsim_module *m, const module_param *params,
                                  stochsim_module *made, stochsim_error *error) {
    copy_design(m, made);
    made->origin.top = module_text(made, m->summary.name);
    TRY(arena_status(&made->memory, error));
    TRY(module_from_verilog(made, params, m->params.count, error));
    for (const module_param *p = params; p < params + m->params.count; p++)
        if (p->is_set)
            TRY(record_value(made, p, error));
    TRY(arena_status(&made->memory, error));
    return module_finish(made, error);
}

static stochsim_status vary(const stochsim_module *m, const stochsim_options *options,
                            arena *scratch, stochsim_module **varied, stochsim_error *error) {
    module_param *params = ARENA_ARRAY(scratch, module_param, m->params.count);
    stochsim_error cause, values = {""};
    bool differs = false;
    if (!params)
        return NO_MEMORY(error);
    for (size_t i = 0; i < m->params.count; i++) {
        const module_param *before = &m->params.items[i];
        params[i] = *before;
        TRY(take_value(m, options, &params[i], error));
        differs |= params[i].is_set != before->is_set || params[i].value != before->value;
        if (params[i].is_set)
            extend_error(&values, " %s=%" PRId64, params[i].name, params[i].value);
    }
    if (!differs)
        return STOCHSIM_OK;
    *varied = calloc(1, sizeof **varied);
    if (!*varied)
        return NO_MEMORY(error);
    stochsim_status status = read_again(m, params, *varied, &cause);
    return status == STOCHSIM_OK
               ? status
               : FAIL(error, status, "%s with%s: %s", m->path, values.message, cause.message);
}

stochsim_status stochsim_module_with_params(const stochsim_module *module,
                                            const stochsim_options *options,
                                            stochsim_module **varied, stochsim_error *error) {
    arena scratch = {0};
    *varied = NULL;
    stochsim_status status = vary(module, options, &scratch, varied, error);
    if (status != STOCHSIM_OK) {
        stochsim_module_free(*varied);
        *varied = NULL;
    }
    arena_free(&scratch);
    return status;
}
