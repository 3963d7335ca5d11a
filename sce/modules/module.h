/* An imported module, flattened into nets. reader.c makes it, settle.c checks it and finds its
 * clock, reset and first state, and place.c copies it into circuits. */
#ifndef SCE_MODULE_H
#define SCE_MODULE_H

#include "sim/netlist/netlist.h"
#include "sim/support/files.h"

typedef uint32_t net_id;
enum { NET_0, NET_1, NET_FLOATING, MAX_NETS = 1 << 23 };
enum { LEVEL_UNKNOWN = 2 };

typedef enum { BY_NOTHING, BY_CONSTANT, BY_PORT, BY_GATE, BY_FLIP_FLOP, BY_REFUSED } driver_kind;
/* A flip-flop shows FORCED_TO at once while FORCED is 1, as for an asynchronous reset. */
enum { FORCED, FORCED_TO, NEXT };

typedef struct {
    driver_kind kind;
    uint8_t table;  /* Of a gate. */
    uint8_t start;  /* Of a flip-flop: 0, 1 or LEVEL_UNKNOWN. */
    bool has_clock; /* BLIF need not name one. */
    bool is_on_falling_edge;
    /* These three are set only in a module whose reset loads a flip-flop from an input bus. */
    bool is_loaded;         /* This flip-flop's first state depends on the buses. */
    bool powers_up_high;    /* This flip-flop holds 1 before the reset. */
    uint8_t level_in_reset; /* It is LEVEL_UNKNOWN if it depends on the buses. */
    net_id in[3], clock;
    const char *name;    /* Its first, or NULL. */
    const char *problem; /* Why it is refused, if an output needs it. */
} module_net;

typedef struct {
    stochsim_port about;
    net_id *nets;
} module_port;

typedef struct {
    net_id net;
    const char *name;
} net_name;

typedef struct {
    const char *name;
    size_t n_bits;
    bool is_set;
    int64_t value; /* If it is set. */
} module_param;

typedef struct {
    const char *name; /* For messages. */
    const char *path; /* It is absolute, as the caller may change its folder. */
    const char *text; /* Without a byte order mark. It is NULL for JSON, which is read only once. */
    size_t n_bytes;
} module_file;

typedef enum {
    AS_SOURCE,   /* It is read in order, and a module in it may be the top. */
    AS_LIBRARY,  /* Its modules are there for others to use. */
    AS_INCLUDED, /* An `include reads it. */
    AS_MEMORY,   /* $readmemh or $readmemb reads it. */
    AS_CELLS     /* It is a cell library in Liberty format. */
} file_role;

/* A copy of a file that Yosys gets. */
typedef struct {
    size_t file; /* Its index among the module's files. */
    file_role role;
    const char *place; /* Its name in the temporary folder. */
} file_copy;

/* What it takes to read a design again, with other parameters. */
typedef struct {
    const char *top, *clock, *reset;
    const char *liberty;        /* The path of a cell library, or NULL. */
    LIST(const char *) folders; /* Where missing files are sought. Each ends in a slash. */
    LIST(file_copy) copies;
    bool uses_yosys_cells; /* It names gates such as $_AND_. */
} module_origin;

struct stochsim_module {
    arena memory;
    const char *path;
    stochsim_module_summary summary;
    LIST(module_net) nets;
    LIST(module_port) ports;
    LIST(module_param) params; /* The top's. */
    LIST(module_file) files;   /* All that were read. The first is the design's own. */
    module_origin origin;
    LIST(net_name) names;
    /* Once it is settled: the nets that the outputs need, each after those that it follows at once.
     */
    LIST(net_id) order;
    net_id reset;                /* NET_0 if there is none. */
    LIST(const char *) warnings; /* Each starts with the path. */
};

/* How many of its first operands a net follows within a cycle. */
static inline unsigned count_direct_operands(const module_net *n) {
    return n->kind == BY_GATE ? 3 : n->kind == BY_FLIP_FLOP ? NEXT : 0;
}

/* Whether its parameters can be set. A netlist's were fixed when it was made. */
static inline bool is_from_verilog(const stochsim_module *m) {
    return has_verilog_extension(m->path);
}

bool is_plain_identifier(const char *name, size_t most_bytes);

/* Copies a text into the module's memory. NULL stays NULL. */
static inline const char *module_text(stochsim_module *m, const char *text) {
    return text ? arena_text(&m->memory, text) : NULL;
}

/* Adds the first nets: NET_0, NET_1 and NET_FLOATING. */
void module_add_constants(stochsim_module *m);
/* Past the limit, or out of memory, these give NET_0, and module_status reports it. */
net_id module_add_net(stochsim_module *m);
net_id module_add_gate(stochsim_module *m, int table, net_id a, net_id b, net_id c);
/* Takes the kind and the operands from `driver`. A second driver makes the net a refused one. */
void module_drive(stochsim_module *m, net_id id, module_net driver);
#define MODULE_WARN(m, format, ...)                                                              \
    do {                                                                                         \
        const char *warning = arena_printf(&(m)->memory, "%s: " format, (m)->path, __VA_ARGS__); \
        APPEND(&(m)->memory, (m)->warnings, warning);                                            \
    } while (0)
stochsim_status module_status(const stochsim_module *m, stochsim_error *error);

#endif
