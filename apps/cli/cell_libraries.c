#include "apps/cli/cell_libraries.h"

#include "apps/cli/base/output.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    stochsim_cell_library *library;
} named_library;

static LIST(named_library) libraries;

stochsim_cell_library *library_of_choices(const run_choices *c) {
    stochsim_error error;
    const char *name = chosen_liberty(c);
    if (!name && !same(stochsim_options_get(c->options, "period"), "0"))
        die("--period is the clock of a design on a cell library, so it needs --liberty");
    if (!name)
        return NULL;
    EACH (known, libraries)
        if (same(known->name, name))
            return known->library;
    named_library read = {.name = KEPT_TEXT("%s", name)};
    guard_input(stochsim_liberty_path(name));
    must(stochsim_cell_library_read(name, &read.library, &error), &error);
    PUSH(libraries, read);
    return read.library;
}

void free_cell_libraries(void) {
    EACH (known, libraries)
        stochsim_cell_library_free(known->library);
    free(libraries.items);
    libraries = (__typeof__(libraries)){0};
}
