#include "sce/modules/misreadings.h"

#include "sce/modules/memory_files.h"
#include "sce/modules/pitfalls.h"
#include "sce/modules/tidy.h"
#include "sce/modules/tokens.h"
#include "sce/modules/yosys.h"
#include "sim/support/name_set.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    char *text; /* To free. */
} side_file;

typedef struct {
    stochsim_module *m;
    LIST(side_file) files;
    name_set included; /* By their base names. */
    bool has_memory_file;
    arena scratch;
    stochsim_error *error;
} checker;

static void note_includes(checker *c, const char *text) {
    if (!strstr(text, "`include"))
        return;
    EACH_TOKEN (token, text) {
        span quoted = next_token(token);
        if (*token.bytes != '`' || !is_among(token, " `include ") || quoted.n_bytes < 2)
            continue;
        const char *name =
            base_name(arena_printf(&c->scratch, "%.*s", (int)quoted.n_bytes - 2, quoted.bytes + 1));
        if (name_set_find(&c->included, name) == SIZE_MAX)
            name_set_add(&c->included, &c->scratch, name);
    }
}

static stochsim_status add_file(checker *c, const char *name, const char *path) {
    FILE *file = is_regular_file(path) ? fopen(path, "rb") : NULL;
    file_contents contents;
    stochsim_error cause;
    if (!file)
        return STOCHSIM_OK;
    stochsim_status status = read_rest(file, MOST_SOURCE_MEGABYTES, &contents, &cause);
    fclose(file);
    if (status != STOCHSIM_OK)
        return FAIL(c->error, status, "%s: %s", name, cause.message);
    size_t n_before = c->files.count;
    side_file added = {arena_text(&c->scratch, name), contents.bytes};
    note_includes(c, added.text);
    APPEND(&c->scratch, c->files, added);
    if (c->files.count == n_before)
        free(added.text);
    else if (strlen(added.text) != contents.n_bytes)
        return INVALID(c->error, "%s is not UTF-8 text (it may be UTF-16); save it as UTF-8", name);
    return arena_status(&c->scratch, c->error);
}

static bool is_source(const checker *c, const side_file *file) {
    return has_verilog_extension(file->name) || has_verilog_header_extension(file->name) ||
           name_set_find(&c->included, base_name(file->name)) != SIZE_MAX;
}

/* Yosys reads the files beside a design for itself, so they are not tidied. */
static void warn_if_untidy(checker *c, const side_file *file) {
    file_contents tidy = tidy_verilog(file->text, !has_extension(file->name, ".v"));
    c->scratch.failed |= !tidy.bytes;
    if (tidy.bytes && !same(tidy.bytes, file->text))
        MODULE_WARN(
            c->m,
            "%s has a case with unique, priority, full_case, parallel_case or a default with no "
            "colon, or a constant with '1, which Yosys may read otherwise than a simulator; join "
            "the files into one",
            file->name);
    free(tidy.bytes);
}

/* Most of Yosys's warnings are about style. These two mean that results may be wrong. */
static void pass_on_warnings(stochsim_module *m, const char *log) {
    static const char BOTH[] = "Complex async reset for dff `",
                      REAL[] = "Replacing floating point parameter ";
    const char *both = strstr(log, BOTH), *real = strstr(log, REAL);
    if (both) {
        both += strlen(BOTH) + (both[strlen(BOTH)] == '\\');
        MODULE_WARN(m,
                    "%.*s has several asynchronous controls, and some versions of Yosys let the "
                    "wrong one win when two are active",
                    (int)strcspn(both, "'\n"), both);
    }
    if (real) {
        real += strlen(REAL);
        MODULE_WARN(m,
                    "Yosys rounds the real parameter %.*s of an instance to six decimal places; "
                    "to keep more, make it the module's default",
                    (int)strcspn(real, " \n"), real);
    }
}

static stochsim_status check_source(checker *c, const char *place, const char *text) {
    verilog_text source = {c->m, text, place};
    warn_of_ones_as_argument(source);
    warn_of_mirrored_writes(source, &c->scratch);
    return c->has_memory_file ? refuse_lost_memory_file(source, &c->scratch, c->error)
                              : STOCHSIM_OK;
}

static stochsim_status check(checker *c, const char *text, const char *log) {
    pass_on_warnings(c->m, log);
    note_includes(c, text);
    for (size_t i = 1; i < c->m->files.count; i++)
        TRY(add_file(c, c->m->files.items[i].name, c->m->files.items[i].path));
    EACH (file, c->files)
        if (!is_source(c, file)) {
            c->has_memory_file = true;
            TRY(check_memory_file(c->m, file->name, file->text, c->error));
        }
    TRY(check_source(c, "", text));
    EACH (file, c->files)
        if (is_source(c, file)) {
            warn_if_untidy(c, file);
            TRY(check_source(c, arena_printf(&c->scratch, "%s, ", file->name), file->text));
        }
    return arena_status(&c->scratch, c->error);
}

stochsim_status check_for_misreadings(stochsim_module *m, const char *text, const char *log,
                                      stochsim_error *error) {
    checker c = {m, .error = error};
    stochsim_status status = check(&c, text, log);
    EACH (file, c.files)
        free(file->text);
    arena_free(&c.scratch);
    return status;
}
