#include "apps/cli/circuit_names.h"

#include "apps/lib/jobs/catalog.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An empty file holds no circuit. The shell makes one for `stochsim show fsm > fsm`. */
static bool names_a_file(const char *name) {
    struct stat info;
    return stat(name, &info) == 0 && !S_ISDIR(info.st_mode) &&
           (info.st_size || !S_ISREG(info.st_mode));
}

const char *built_in_meant(const char *name, const char *form) {
    stochsim_error error;
    bool is_built_in = is_built_in_name(name);
    if (is_built_in && !form && names_a_file(name)) {
        note("note: using the file %s, and not the built-in circuit of that name", name);
        is_built_in = false;
    }
    const built_in *b = is_built_in ? built_in_named(name) : NULL;
    if (form && (!b || !b->filter))
        die("--circuit chooses among the forms of a built-in filter, and %s has none", name);
    if (form && built_in_form(b, form, &b, &error) != STOCHSIM_OK)
        die("--%s", error.message);
    if (b)
        return b->topic.name;
    return is_built_in ? name : NULL;
}

file_contents read_circuit_file(const char *path) {
    enum { MOST_MEGABYTES = 16 };
    if (strpbrk(path, "./") || same(path, "-") || access(path, F_OK) == 0)
        return read_input_file(path, MOST_MEGABYTES);
    stochsim_error hint = {""};
    name_search search = {.typed = path};
    offer_built_in_names(&search);
    suggest_name(&hint, &search);
    die("'%s' is not an element, a built-in circuit or a file%s", path,
        *hint.message ? hint.message : "; see stochsim list");
}
