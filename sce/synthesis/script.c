#include "sce/synthesis/script.h"

#include "sce/synthesis/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char FAIR_BITS[] = "-- Each fair bit is one of the bits of this source's number.\n"
                                "local coins = source()\n"
                                "local function fair_bit(k)\n"
                                "  local order = { k }\n"
                                "  for i = 1, k - 1 do order[i + 1] = i end\n"
                                "  return sng(1 / 2, permute(coins, order))\n"
                                "end\n\n";

static const char COPIES[] = "-- The number of ones among independent streams of a value.\n"
                             "local function count_of(value)\n"
                             "  local copies = {}\n"
                             "  for i = 1, %u do copies[i] = sng(value) end\n"
                             "  return parallel_counter(copies)\n"
                             "end\n\n";

static const char NARROWING[] =
    "-- A stream that is nearer to 1/2 than its value, so that the counter uses all its states.\n"
    "local function narrowed(value)\n"
    "  local r = source()\n"
    "  return mux(sng(%u / 16, r), sng(%u / 16, r), sng(value))\n"
    "end\n\n";

static const char COUNTER[] =
    "-- A counter that steps up on a 1 and down on a 0, and stops at its ends.\n"
    "local function state_of(value)\n"
    "  local top, steps = %u, {}\n"
    "  for s = 0, top do steps[s + 1] = { math.max(s - 1, 0), math.min(s + 1, top) } end\n"
    "  return state_machine(%s, { next = steps, state = true })\n"
    "end\n\n";

static const char SELECTION[] =
    "-- One constant is read in a cycle, so they share a source.\n"
    "local shared, streams = source(), {}\n"
    "local function pick(choices, bus, ...)\n"
    "  if not bus then\n"
    "    streams[choices] = streams[choices] or sng(choices / %u, shared)\n"
    "    return streams[choices]\n"
    "  end\n"
    "  local left = {}\n"
    "  for i, choice in ipairs(choices) do left[i] = pick(choice, ...) end\n"
    "  for _, bit in ipairs(bus) do\n"
    "    local halved = {}\n"
    "    for i = 1, #left, 2 do halved[#halved + 1] = left[i + 1] and mux(left[i + 1], left[i], "
    "bit) or left[i] end\n"
    "    left = halved\n"
    "  end\n"
    "  return left[1]\n"
    "end\n\n";

static void write_heading(const target_function *target, const fitted_circuit *fitted, FILE *file) {
    static const char *const FORMS[] = {"a tree of gates with an area of %u", "ReSC of degree %u",
                                        "a state machine of %u states that selects a constant"};
    const char *form = FORMS[fitted->method], *number = strstr(form, "%u");
    fprintf(file, "-- Written by stochsim approximate: %.*s%u%s.\n", (int)(number - form), form,
            fitted->size, number + 2);
    fprintf(file, "-- On endless streams, its relative error is %s.\n",
            text_of_number(round(fitted->error * 1e5) / 1e5).text);
    for (const variable *v = target->head.variables;
         v < target->head.variables + target->head.n_variables; v++) {
        fprintf(file, "local %s = input(\"", v->local);
        for (const char *c = v->name; *c; c++)
            fprintf(file, *c == '"' || *c == '\\' || (unsigned char)*c < ' ' ? "\\%03d" : "%c",
                    (unsigned char)*c);
        fprintf(file, "\", { bits = %u", fitted->n_bits);
        if (v->low != 0 || v->high != 1)
            fprintf(file, ", range = { %s, %s }", text_of_number(v->low).text,
                    text_of_number(v->high).text);
        fputs(" })\n", file);
    }
    fputc('\n', file);
}

/* Each use of a variable is a stream of its own. */
static void write_tree(const target_function *target, const fitted_circuit *fitted, FILE *file) {
    unsigned numbers[MOST_TREE_NODES], n_gates = 0, n_fair = 0;
    for (unsigned n = 0; n < fitted->n_nodes; n++)
        numbers[n] = fitted->nodes[n].cell                                   ? ++n_gates
                     : fitted->nodes[n].variable == target->head.n_variables ? ++n_fair
                                                                             : 0;
    fputs(n_fair ? FAIR_BITS : "", file);
    for (unsigned n = 0; n < fitted->n_nodes; n++) {
        const tree_node *node = &fitted->nodes[n];
        bool is_root = n + 1 == fitted->n_nodes;
        if (!node->cell && !is_root)
            continue;
        const unsigned *input = node->cell ? node->inputs : &n;
        fprintf(file, is_root ? "local result = " : "local g%u = ", numbers[n]);
        for (const char *c = node->cell ? node->cell->lua : "%"; *c; c++) {
            const tree_node *in = *c == '%' ? &fitted->nodes[*input] : NULL;
            if (!in)
                fputc(*c, file);
            else if (in->cell || numbers[*input])
                fprintf(file, in->cell ? "g%u" : "fair_bit(%u)", numbers[*input]);
            else
                fprintf(file, "sng(%s)", target->head.variables[in->variable].local);
            input += in != NULL;
        }
        fprintf(file, "%s%s\n", node->cell ? " -- " : "", node->cell ? node->cell->name : "");
    }
}

/* The last variable chooses among the outermost tables. */
static void write_constants(const fitted_circuit *fitted, size_t n_variables, unsigned n_choices,
                            FILE *file) {
    enum { MOST_IN_A_LINE = 16 };
    unsigned n_in_plane = n_choices * n_choices;
    fputs("local constants = {", file);
    for (unsigned i = 0; i < fitted->n_constants; i++) {
        bool starts_row = i % n_choices == 0, ends_row = (i + 1) % n_choices == 0;
        fputs(starts_row || (n_variables == 1 && i % MOST_IN_A_LINE == 0) ? "\n  " : " ", file);
        fputs(n_variables < 3 || !starts_row ? "" : i % n_in_plane ? "  " : "{ ", file);
        fprintf(file, "%s%u%s%s,", n_variables > 1 && starts_row ? "{ " : "",
                (unsigned)ldexp(fitted->constants[i], (int)fitted->n_bits),
                n_variables > 1 && ends_row ? " }" : "",
                n_variables == 3 && (i + 1) % n_in_plane == 0 ? " }" : "");
    }
    fputs("\n}\n", file);
}

static void write_counter(const fitted_circuit *fitted, FILE *file) {
    bool is_narrowed = fitted->up_at_1 - fitted->up_at_0 < 16;
    if (is_narrowed)
        fprintf(file, NARROWING, fitted->up_at_1, fitted->up_at_0);
    fprintf(file, COUNTER, fitted->size - 1, is_narrowed ? "narrowed(value)" : "sng(value)");
}

static void write_selection(const target_function *target, const fitted_circuit *fitted,
                            FILE *file) {
    bool is_resc = fitted->method == METHOD_RESC;
    if (is_resc && target->head.n_variables == 1) {
        fprintf(file, "local result = resc(%s, { coefficients = {", target->head.variables->local);
        for (unsigned i = 0; i < fitted->n_constants; i++)
            fprintf(file, "%s%u / %u,", i % 8 ? " " : "\n  ",
                    (unsigned)ldexp(fitted->constants[i], (int)fitted->n_bits),
                    1U << fitted->n_bits);
        fputs("\n} })\n", file);
        return;
    }
    if (is_resc)
        fprintf(file, COPIES, fitted->size);
    else
        write_counter(fitted, file);
    fprintf(file, SELECTION, 1U << fitted->n_bits);
    write_constants(fitted, target->head.n_variables, fitted->size + is_resc, file);
    fputs("local result = pick(constants", file);
    for (size_t v = target->head.n_variables; v-- > 0;)
        fprintf(file, ", %s(%s)", is_resc ? "count_of" : "state_of",
                target->head.variables[v].local);
    fputs(")\n", file);
}

static const char *name_of_output(const target_function *target) {
    static const char *const NAMES[] = {"y", "z", "f", "result"};
    const char *taken[STOCHSIM_MAX_VARIABLES];
    size_t choice = 0;
    for (size_t v = 0; v < target->head.n_variables; v++)
        taken[v] = target->head.variables[v].name;
    while (choice + 1 < COUNT_OF(NAMES) &&
           is_one_of(NAMES[choice], taken, target->head.n_variables))
        choice++;
    return NAMES[choice];
}

stochsim_status write_fitted_circuit(const target_function *target, const fitted_circuit *fitted,
                                     char **text, stochsim_error *error) {
    size_t n_bytes = 0;
    FILE *file = open_memstream(text, &n_bytes);
    if (!file)
        return NO_MEMORY(error);
    write_heading(target, fitted, file);
    (fitted->method == METHOD_GATES ? write_tree : write_selection)(target, fitted, file);
    fprintf(file, "output(\"%s\", result", name_of_output(target));
    if (target->scale != 1 || target->offset != 0)
        fprintf(file, ", { scale = %s, offset = %s }", text_of_number(target->scale).text,
                text_of_number(target->offset).text);
    fputs(target->head.formula ? ")\n\n" : ")\n", file);
    if (target->head.formula)
        write_exact_model(&target->head, file);
    return ferror(file) | fclose(file) ? NO_MEMORY(error) : STOCHSIM_OK;
}
