#include "sce/modules/diagnostics.h"

#include "sce/modules/design_files.h"
#include "sim/support/name_set.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t copy; /* SIZE_MAX if the place is in none of the copies. */
    size_t line, column;
} source_place;

/* A location is COPY:LINE:COLUMN. */
static source_place locate(const stochsim_module *m, const cJSON *diagnostic) {
    const char *text = base_name(text_of(diagnostic, "location"));
    size_t numbers[3];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end = NULL;
        numbers[i] = strtoul(text, &end, 10);
        if (end == text || numbers[0] >= m->origin.copies.count)
            return (source_place){.copy = SIZE_MAX};
        text = end + (*end == ':');
    }
    return (source_place){.copy = numbers[0], .line = numbers[1], .column = numbers[2]};
}

/* Returns NULL if the place is not known. */
static const module_file *file_at(const stochsim_module *m, source_place place) {
    return place.copy == SIZE_MAX ? NULL : &m->files.items[m->origin.copies.items[place.copy].file];
}

const char *place_of_diagnostic(stochsim_module *m, const cJSON *diagnostic) {
    source_place place = locate(m, diagnostic);
    const module_file *file = file_at(m, place);
    if (!file)
        return "";
    return file == m->files.items
               ? arena_printf(&m->memory, "line %zu: ", place.line)
               : arena_printf(&m->memory, "%s, line %zu: ", file->name, place.line);
}

const char *text_at_diagnostic(const stochsim_module *m, const cJSON *diagnostic) {
    source_place place = locate(m, diagnostic);
    const char *text = file_at(m, place) ? file_at(m, place)->text : "";
    for (size_t line = 1; line < place.line && *text; line += *text++ == '\n')
        continue;
    return text + strnlen(text, place.column ? place.column - 1 : 0);
}

typedef enum { LACKS_NOTHING, LACKS_INCLUDE, LACKS_MEMORY, LACKS_DECLARATION } lack;

static bool is_error(const cJSON *diagnostic) {
    return same(text_of(diagnostic, "severity"), "error") ||
           same(text_of(diagnostic, "severity"), "fatal");
}

static lack lack_of(const cJSON *diagnostic) {
    static const struct {
        const char *start;
        lack what;
    } MESSAGES[] = {{"failed to open file '", LACKS_MEMORY},
                    {"unknown module '", LACKS_DECLARATION},
                    {"unknown interface '", LACKS_DECLARATION},
                    {"unknown package '", LACKS_DECLARATION},
                    {"unknown class or package '", LACKS_DECLARATION}};
    const char *message = is_error(diagnostic) ? text_of(diagnostic, "message") : "";
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++)
        if (starts_with(message, MESSAGES[i].start))
            return MESSAGES[i].what;
    return *message == '\'' && strstr(message + 1, "': ") ? LACKS_INCLUDE : LACKS_NOTHING;
}

/* The name stands between the first quote of the message and the last. */
static const char *lacking_name(arena *memory, const cJSON *diagnostic) {
    const char *name = strchr(text_of(diagnostic, "message"), '\'') + 1, *end = strrchr(name, '\'');
    return arena_printf(memory, "%.*s", end ? (int)(end - name) : 0, name);
}

static stochsim_status seek(stochsim_module *m, const cJSON *diagnostic, const char *name,
                            stochsim_error *error) {
    size_t asker = locate(m, diagnostic).copy;
    lack what = lack_of(diagnostic);
    asker = asker == SIZE_MAX ? 0 : asker;
    if (what != LACKS_DECLARATION)
        return seek_file(m, asker, name, what == LACKS_MEMORY ? AS_MEMORY : AS_INCLUDED, error);
    if (!starts_with(name, "$_"))
        return seek_declaration(m, asker, name, error);
    m->origin.uses_yosys_cells = true;
    return STOCHSIM_OK;
}

/* While an include is missing, the other errors may only follow from that. Once a library has been
 * added, it may have the other modules too. */
static stochsim_status seek_all(stochsim_module *m, const cJSON *diagnostics, arena *scratch,
                                stochsim_error *error) {
    bool lacks_include = false, had_library = has_cell_library(m);
    name_set sought = {0};
    for (const cJSON *each = first_item(diagnostics); each; each = each->next)
        lacks_include |= lack_of(each) == LACKS_INCLUDE;
    for (const cJSON *each = first_item(diagnostics); each; each = each->next) {
        lack what = lack_of(each);
        if (what == LACKS_NOTHING || (what == LACKS_INCLUDE) != lacks_include)
            continue;
        const char *name = lacking_name(scratch, each);
        if (what == LACKS_DECLARATION) {
            if (has_cell_library(m) != had_library || name_set_find(&sought, name) != SIZE_MAX)
                continue;
            name_set_add(&sought, scratch, name);
        }
        TRY(seek(m, each, name, error));
    }
    return arena_status(scratch, error);
}

stochsim_status seek_missing_files(stochsim_module *m, const cJSON *diagnostics,
                                   stochsim_error *error) {
    arena scratch = {0};
    stochsim_status status = seek_all(m, diagnostics, &scratch, error);
    arena_free(&scratch);
    return status;
}

static const char *advice_on(const stochsim_module *m, const cJSON *diagnostic) {
    static const struct {
        const char *words, *advice;
    } ADVICE[] = {
        {"unroll limit", "look for a loop that never ends, such as one that counts the wrong way. "
                         "If it is just long, STOCHSIM_YOSYS_LIMITS=4 in the environment allows "
                         "four times as much"},
        {"random'", "hardware has no such source of random numbers, so give them to an input, or "
                    "build an LFSR"},
        {"multiple asynchronous loads", "make one of the two synchronous, or give the design as "
                                        "Yosys's JSON"}};
    const char *message = text_of(diagnostic, "message");
    const module_file *file = file_at(m, locate(m, diagnostic));
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (strstr(message, ADVICE[i].words))
            return ADVICE[i].advice;
    if (file && has_extension(file->path, ".v") &&
        (starts_with(message, "expected") || strstr(message, "'logic'")))
        return "if this is SystemVerilog, rename the file to end in .sv";
    return NULL;
}

static stochsim_status report(stochsim_module *m, const cJSON *diagnostic, stochsim_error *error) {
    const char *place = place_of_diagnostic(m, diagnostic), *advice = advice_on(m, diagnostic);
    lack what = lack_of(diagnostic);
    if (m->origin.top && strstr(text_of(diagnostic, "message"), "is not a valid top-level module"))
        return INVALID(error, "there is no module '%s' that can be the top", m->origin.top);
    if (what == LACKS_NOTHING)
        return INVALID(error, "%sYosys says: %s%s%s", place, text_of(diagnostic, "message"),
                       advice ? "; " : "", advice ? advice : "");
    const char *name = lacking_name(&m->memory, diagnostic);
    if (what == LACKS_DECLARATION)
        return INVALID(error,
                       "%s%s is not declared here or in a file beside this one; give its file or "
                       "folder with --include, or if it is a cell, its library with --liberty",
                       place, name);
    return INVALID(error, "%sthere is no file %s; give its folder with --include", place,
                   name_as_written(&m->memory, name));
}

stochsim_status report_first_error(stochsim_module *m, const cJSON *diagnostics,
                                   stochsim_error *error) {
    for (const cJSON *each = first_item(diagnostics); each; each = each->next)
        if (is_error(each))
            return report(m, each, error);
    return STOCHSIM_OK;
}
