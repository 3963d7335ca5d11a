/* Sets the top's parameters, by reading the design again inside a module that gives them. Yosys's
 * own chparam would make each value unsigned, which changes comparisons and sign extension. The
 * names in that module come from the design, and the values are printed from numbers. */
#include "sce/modules/load.h"
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"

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
    if (!m->origin.text)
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

/* A plain number in Verilog is signed, and need not have more than 32 bits. */
static const char *with_setter(const stochsim_module *m, const module_param *params,
                               arena *memory) {
    const char *list = "";
    for (const module_param *p = params; p < params + m->params.count; p++)
        if (p->is_set)
            list = arena_printf(memory, "%s%s.\\%s (%s%s%jd)", list, *list ? ", " : "", p->name,
                                p->value < 0 ? "-" : "",
                                imaxabs(p->value) > INT32_MAX ? "64'sd" : "", imaxabs(p->value));
    return arena_printf(
        memory, "%s\nmodule " PARAM_SETTER "; (* keep *) \\%s #(%s) inside_it(); endmodule\n",
        m->origin.text, m->summary.name, list);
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

static const char *copy_of(stochsim_module *made, const char *text) {
    return text ? arena_text(&made->memory, text) : NULL;
}

static stochsim_status read_again(const stochsim_module *m, const module_param *params,
                                  arena *scratch, stochsim_module *made, stochsim_error *error) {
    const module_origin *from = &m->origin;
    const char *text = with_setter(m, params, scratch);
    made->path = copy_of(made, m->path);
    made->origin = (module_origin){copy_of(made, from->text), copy_of(made, from->clock),
                                   copy_of(made, from->reset)};
    module_record_file(made, m->files.items[0].path, "");
    TRY(arena_status(scratch, error));
    TRY(arena_status(&made->memory, error));
    TRY(module_from_source(made, text, PARAM_SETTER, error));
    made->summary.name = copy_of(made, m->summary.name);
    for (const module_param *p = params; p < params + m->params.count; p++)
        if (p->is_set)
            TRY(record_value(made, p, error));
    TRY(arena_status(&made->memory, error));
    return module_settle(made, from->clock, from->reset, error);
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
    stochsim_status status = read_again(m, params, scratch, *varied, &cause);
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
