#include "sce/synthesis/formula.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FORMULA_BYTES = 4096 };

static bool continues_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

bool formula_names(const char *formula, const char *name) {
    for (const char *found = formula; (found = strstr(found, name)); found++)
        if ((found == formula || (!continues_name(found[-1]) && found[-1] != '.')) &&
            !continues_name(found[strlen(name)]))
            return true;
    return false;
}

/* A formula may leave out `math.` before these. */
static void write_short_names(const char *formula, FILE *file) {
    static const char *const NAMES[] = {"abs", "acos",  "asin", "atan", "ceil", "cos",
                                        "exp", "floor", "log",  "max",  "min",  "pi",
                                        "sin", "sqrt",  "tan",  "tanh"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (formula_names(formula, NAMES[i]))
            fprintf(file, "  local %s = math.%s\n", NAMES[i], NAMES[i]);
}

void write_exact_model(const function_head *head, FILE *file) {
    fputs("exact(function(v)\n", file);
    write_short_names(head->formula, file);
    for (const variable *v = head->variables; v < head->variables + head->n_variables; v++)
        fprintf(file, "  local %s = v.%s\n", v->local, v->local);
    fprintf(file, "  return %s\nend)\n", head->formula);
}

/* Text that is valid both bare and in brackets is one expression, and cannot end the function that
 * it stands in. */
static void write_formula_circuit(const function_head *head, FILE *file) {
    fprintf(file, "local function unused() return (%s\n) end\n", head->formula);
    for (size_t i = 0; i < head->n_variables; i++)
        fprintf(file, "input(\"%s\")\n", head->variables[i].local);
    fputs("output(\"value\", sng(0))\n", file);
    write_exact_model(head, file);
}

/* The lines of the circuit around a formula would mean nothing to its author. */
static stochsim_status report_of_formula(stochsim_status status, const stochsim_error *cause,
                                         stochsim_error *error) {
    const char *text = cause->message + strcspn(cause->message, " ");
    if (strstr(text, " near "))
        return FAIL(
            error, status,
            "the formula is not one Lua expression; check its brackets, and write 2 * x, x ^ 2");
    return FAIL(error, status, "the formula:%s%s",
                starts_with(cause->message, "formula:") ? "" : " ",
                starts_with(cause->message, "formula:") ? text : cause->message);
}

stochsim_status evaluate_formula(const function_head *head, stochsim_model_batch *batch,
                                 stochsim_error *error) {
    if (strlen(head->formula) > MOST_FORMULA_BYTES)
        return INVALID(error, "a formula is limited to %d bytes", MOST_FORMULA_BYTES);
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *file = open_memstream(&text, &n_bytes);
    if (!file)
        return NO_MEMORY(error);
    write_formula_circuit(head, file);
    stochsim_error cause;
    stochsim_circuit *circuit = NULL;
    stochsim_options *options = stochsim_options_new();
    stochsim_status status =
        (ferror(file) | fclose(file)) || !options
            ? NO_MEMORY(&cause)
            : stochsim_circuit_from_lua("formula", text, n_bytes, options, &circuit, &cause);
    if (status == STOCHSIM_OK)
        status = stochsim_exact_batch(circuit, batch, &cause);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    free(text);
    return status == STOCHSIM_OK ? status : report_of_formula(status, &cause, error);
}
