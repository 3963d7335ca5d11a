/* An element's page, made from its row. */
#include "sce/elements/element.h"

static void write_ports(const char *title, const port *ports, size_t n_ports, const element *e,
                        FILE *file) {
    static const char *const KINDS[] = {[PORT_STREAM] = "stream",
                                        [PORT_STREAMS] = "array of streams",
                                        [PORT_BUS] = "bus",
                                        [PORT_COUNT] = "parallel counter's bus",
                                        [PORT_VALUE] = "value",
                                        [PORT_SELECT] = "optional fair stream",
                                        [PORT_SOURCE] = "optional source"};
    for (size_t i = 0; i < n_ports; i++) {
        const char *coding = ports[i].coding == BIPOLAR ? "bipolar " : "";
        if (ports[i].coding == UNIPOLAR && ports[i].kind == PORT_STREAM && e->bipolar_formula)
            coding = "unipolar ";
        fprintf(file, "%s`%s` (%s%s)%s", i ? ", " : title, ports[i].name, coding,
                KINDS[ports[i].kind], i + 1 == n_ports ? "\n" : "");
    }
}

static void write_param(const parameter *p, FILE *file) {
    fprintf(file, "- Parameter `%s` (", p->name);
    if (p->kind == PARAM_WHOLE || p->kind == PARAM_NUMBER)
        fprintf(file, "%s to %s", text_of_number(p->min).text, text_of_number(p->max).text);
    else
        fputs(p->kind == PARAM_LIST ? "list" : "function", file);
    fprintf(file, "%s%s): %s\n",
            !p->preset              ? ""
            : p->kind == PARAM_LIST ? ", needed; `eval` tries "
                                    : ", default ",
            p->preset ? p->preset : "", p->help);
}

bool stochsim_write_element_help(const char *name, FILE *file) {
    const element *e = element_named(name);
    if (!e)
        return false;
    size_t n_ports = count_ports(e->ports, MAX_PORTS);
    fprintf(file, "## %s\n\n`%s(", name, name);
    for (size_t i = 0; i < n_ports; i++)
        fprintf(file, "%s%s", i ? ", " : "", e->ports[i].name);
    if (e->params[0].name || e->bipolar_formula)
        fputs(n_ports ? ", {...}" : "{...}", file);
    fprintf(file, ")`: %s.\n\n", e->topic.summary);
    write_ports("- In: ", e->ports, n_ports, e, file);
    write_ports("- Out: ", e->results, count_ports(e->results, MAX_RESULTS), e, file);
    fprintf(file, "- Formula: `%s`", e->formula);
    if (e->tolerance > 0)
        fprintf(file, ", within %s in steady state at the defaults",
                text_of_number(e->tolerance).text);
    fputc('\n', file);
    if (e->bipolar_formula)
        fprintf(file, "- With `coding = \"bipolar\"`: `%s`\n", e->bipolar_formula);
    if (e->range)
        fprintf(file, "- It holds %s; elsewhere there is a warning.\n", e->range);
    if (e->domain)
        fprintf(file, "- It holds for %s; `eval` notes other points.\n", e->domain_in_words);
    for (size_t i = 0; i < MAX_PARAMS && e->params[i].name; i++)
        write_param(&e->params[i], file);
    if (e->traits & CORRELATED)
        fputs("- The inputs should share one source; `eval` makes them so.\n", file);
    if (e->traits & NEEDS_INDEPENDENT)
        fputs("- The input bits must be independent in time.\n", file);
    if (e->notes)
        fprintf(file, "\n%s\n", e->notes);
    return true;
}

bool stochsim_describe_argument(const char *name, size_t index, stochsim_argument *described) {
    const element *e = element_named(name);
    size_t n_ports = e ? count_ports(e->ports, MAX_PORTS) : 0, n_params = 0;
    while (e && n_params < MAX_PARAMS && e->params[n_params].name)
        n_params++;
    if (!e || index >= n_ports + n_params + (e->bipolar_formula != NULL))
        return false;
    if (index < n_ports) {
        *described =
            (stochsim_argument){e->ports[index].name, NULL, true, index >= count_needed_ports(e)};
    } else if (index < n_ports + n_params) {
        const parameter *p = &e->params[index - n_ports];
        *described =
            (stochsim_argument){p->name, p->kind == PARAM_LIST ? NULL : p->preset, false, true};
    } else {
        *described = (stochsim_argument){"coding", "unipolar", false, true};
    }
    return true;
}
