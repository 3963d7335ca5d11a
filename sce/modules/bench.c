/* A line is INPUT(a), OUTPUT(y), or y = GATE(a, b, ...). ABC also writes y = LUT 0x8 (a, b), y =
 * vdd and y = gnd. Only ABC reads this format, and Yosys's build for WebAssembly does not expose
 * that. */
#include "sce/modules/bench.h"

#include "sce/builder/builder.h"
#include "sce/modules/cells.h"
#include "sim/circuit.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SEPARATORS[] = " \t\r\f\v(),=";

typedef struct {
    stochsim_module *m;
    arena scratch;
    name_set names; /* A name's index leads to its net, past the constants. */
    LIST(net_id) nets, operands;
    net_id result;
    stochsim_error *error;
} bench_reader;

static net_id net_named(bench_reader *r, const char *name) {
    stochsim_module *m = r->m;
    size_t index = name_set_find(&r->names, name);
    if (index < r->nets.count)
        return r->nets.items[index];
    net_id id = module_add_net(m);
    if (id == NET_0)
        return id;
    name_set_add(&r->names, &r->scratch, name);
    APPEND(&r->scratch, r->nets, id);
    m->nets.items[id].name = arena_text(&m->memory, name);
    APPEND(&m->memory, m->names, (net_name){id, m->nets.items[id].name});
    return id;
}

static stochsim_status add_port(bench_reader *r, const char *name, bool is_output) {
    stochsim_module *m = r->m;
    module_port port = {{arena_text(&m->memory, name), .n_bits = 1, .is_output = is_output},
                        ARENA_ARRAY(&m->memory, net_id, 1)};
    if (!port.nets)
        return NO_MEMORY(r->error);
    port.nets[0] = net_named(r, name);
    if (!is_output)
        module_drive(m, port.nets[0], (module_net){.kind = BY_PORT});
    APPEND(&m->memory, m->ports, port);
    return STOCHSIM_OK;
}

static net_id pin_of(void *context, const char *port, size_t index) {
    const bench_reader *r = context;
    return same(port, "A") || same(port, "D") ? r->operands.items[index] : r->result;
}

static stochsim_status add_table(bench_reader *r, const char *hexadecimal) {
    size_t n_digits = strspn(hexadecimal, "0123456789abcdefABCDEF");
    if (!n_digits || hexadecimal[n_digits] || r->operands.count > MOST_TABLE_INPUTS)
        return INVALID(r->error, "a LUT needs a table such as 0x8, and at most %d inputs",
                       MOST_TABLE_INPUTS);
    char *rows = ARENA_ARRAY(&r->scratch, char, 4 * n_digits + 1);
    for (size_t i = 0; rows && i < 4 * n_digits; i++)
        rows[i] =
            strtoul((char[]){hexadecimal[i / 4], '\0'}, NULL, 16) >> (3 - i % 4) & 1U ? '1' : '0';
    if (rows)
        add_cell(r->m, &(yosys_cell){"$lut", pin_of, .context = r, .n_inputs = r->operands.count,
                                     .rows = rows});
    arena_release(&r->scratch, rows);
    return STOCHSIM_OK;
}

static stochsim_status add_gate(bench_reader *r, const char *kind) {
    static const struct {
        const char *kind;
        size_t fewest, most;
        int join;
        bool inverts;
    } GATES[] = {{"AND", 1, SIZE_MAX, IN_A & IN_B, false},
                 {"NAND", 1, SIZE_MAX, IN_A & IN_B, true},
                 {"OR", 1, SIZE_MAX, IN_A | IN_B, false},
                 {"NOR", 1, SIZE_MAX, IN_A | IN_B, true},
                 {"XOR", 1, SIZE_MAX, IN_A ^ IN_B, false},
                 {"XNOR", 1, SIZE_MAX, IN_A ^ IN_B, true},
                 {"BUF", 1, 1, IN_A, false},
                 {"BUFF", 1, 1, IN_A, false},
                 {"NOT", 1, 1, IN_A, true},
                 {"gnd", 0, 0, IN_A, false},
                 {"vdd", 0, 0, IN_A, true}};
    const net_id *in = r->operands.items;
    size_t n_operands = r->operands.count;
    if (!strcasecmp(kind, "DFF") && n_operands == 1) {
        add_cell(r->m, &(yosys_cell){"$_FF_", pin_of, .context = r});
        return STOCHSIM_OK;
    }
    for (size_t g = 0; g < COUNT_OF(GATES); g++) {
        if (strcasecmp(kind, GATES[g].kind) != 0 || n_operands < GATES[g].fewest ||
            n_operands > GATES[g].most)
            continue;
        net_id first = n_operands ? in[0] : NET_0,
               last = n_operands > 1 ? in[n_operands - 1] : NET_0;
        for (size_t i = 1; i + 1 < n_operands; i++)
            first = module_add_gate(r->m, GATES[g].join, first, in[i], NET_0);
        int table = n_operands > 1 ? GATES[g].join : IN_A;
        module_drive(r->m, r->result,
                     (module_net){BY_GATE, (uint8_t)(GATES[g].inverts ? ~table : table),
                                  .in = {first, last}});
        return STOCHSIM_OK;
    }
    return INVALID(r->error, "there is no gate %.40s of %zu input%s", kind, n_operands,
                   n_operands == 1 ? "" : "s");
}

static stochsim_status read_line(bench_reader *r, char *line) {
    bool is_gate = strchr(line, '=');
    const char *first = strtok_r(line, SEPARATORS, &line),
               *second = strtok_r(NULL, SEPARATORS, &line);
    if (!first)
        return STOCHSIM_OK;
    if (!is_gate && second && (!strcasecmp(first, "INPUT") || !strcasecmp(first, "OUTPUT")) &&
        !strtok_r(NULL, SEPARATORS, &line))
        return add_port(r, second, !strcasecmp(first, "OUTPUT"));
    if (!is_gate || !second)
        return INVALID(r->error, "this is none of INPUT(a), OUTPUT(y) and y = GATE(a, b)");
    const char *table = strcasecmp(second, "LUT") ? NULL : strtok_r(NULL, SEPARATORS, &line);
    r->result = net_named(r, first);
    r->operands.count = 0;
    for (const char *name = NULL; (name = strtok_r(NULL, SEPARATORS, &line));)
        APPEND(&r->scratch, r->operands, net_named(r, name));
    TRY(arena_status(&r->scratch, r->error));
    return table ? add_table(r, table + (starts_with(table, "0x") ? 2 : 0)) : add_gate(r, second);
}

static stochsim_status check_names(const bench_reader *r, const char *line) {
    for (size_t n_bytes = 0; *line; line += MAX(n_bytes, 1)) {
        n_bytes = strcspn(line, SEPARATORS);
        bool is_plain = n_bytes <= MAX_NAME_BYTES || starts_with(line, "0x");
        for (size_t i = 0; i < n_bytes; i++)
            is_plain &= (unsigned char)line[i] >= ' ' && line[i] != '\x7f';
        if (!is_plain)
            return INVALID(r->error, "a name may have %d bytes, and no control characters",
                           MAX_NAME_BYTES);
    }
    return STOCHSIM_OK;
}

static stochsim_status read_lines(bench_reader *r, char *text) {
    module_add_constants(r->m);
    for (size_t number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "#")] = '\0';
        TRY(module_status(r->m, r->error));
        stochsim_status status = check_names(r, line);
        status = status == STOCHSIM_OK ? read_line(r, line) : status;
        if (status != STOCHSIM_OK)
            return FAIL(r->error, status, "line %zu: %s", number, r->error->message);
    }
    TRY(arena_status(&r->scratch, r->error));
    return module_status(r->m, r->error);
}

stochsim_status module_from_bench(stochsim_module *m, const char *text, stochsim_error *error) {
    bench_reader r = {.m = m, .error = error};
    char *copy = strdup(text);
    stochsim_status status = copy ? read_lines(&r, copy) : NO_MEMORY(error);
    free(copy);
    arena_free(&r.scratch);
    return status;
}
