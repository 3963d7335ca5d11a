/* Finds Yosys and runs it. It works on copies in a temporary folder, so a script holds no name of
 * the user's but plain identifiers. The build for WebAssembly needs that too, as it cannot reach
 * every folder. */
#ifndef SCE_MODULES_YOSYS_H
#define SCE_MODULES_YOSYS_H

#include "sce/modules/json.h"
#include "sim/support/work_folder.h"

/* The script for a user's design has this command where the design is read and elaborated. Up to
 * there, Yosys has tighter limits of time and memory. */
#define YOSYS_HAS_READ "stochsim_has_read_the_design"
#define MARK_DESIGN_AS_READ "log -stderr " YOSYS_HAS_READ "\n"
/* Yosys's standard output goes into this file of the folder. */
#define YOSYS_OUTPUT "output.txt"
#define YOSYS_NETLIST "netlist.json"

typedef struct {
    const char *name;
    char version[32];
    bool has_slang;
} yosys_program;

typedef struct {
    yosys_program program;
    work_folder folder;
    double limit_factor;
    size_t n_source_bytes; /* The caller sets this. The limits for reading grow with it. */
    bool is_past_limit;    /* The last run reached a limit. */
} yosys_session;

/* Finds Yosys and makes the folder. Call yosys_finish afterwards, even if this fails. */
stochsim_status yosys_start(yosys_session *session, bool needs_slang, stochsim_error *error);
void yosys_finish(yosys_session *session);

stochsim_status yosys_run(yosys_session *session, const char *script, stochsim_error *error);
/* Parses a file that the script wrote. Free the result with cJSON_Delete. */
stochsim_status yosys_read_json(yosys_session *session, const char *name, cJSON **json,
                                stochsim_error *error);
/* The limits for work that always ends. */
program_limits yosys_whole_limits(const yosys_session *session);

#endif
