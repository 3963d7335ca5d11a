/* Each source's copy has a folder of its own, and an included file is copied to where its includer
 * looks first. So two files of one name stay apart, and Yosys can reach nothing but the copies. */
#include "sce/modules/design_files.h"

#include "sce/modules/escapes.h"
#include "sce/modules/liberty.h"
#include "sce/modules/memory_files.h"
#include "sce/modules/tokens.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a copy, this stands for the first slash of an absolute path, which Yosys would open for
 * itself. The string keeps its length, as a parameter that holds it may have a fixed width. */
enum { ROOT_MARK = '%' };

const char *absolute_path(stochsim_module *m, const char *path) {
    char folder[PATH_MAX];
    return *path != '/' && getcwd(folder, sizeof folder)
               ? arena_printf(&m->memory, "%s/%s", folder, path)
               : arena_text(&m->memory, path);
}

static const char *folder_of(stochsim_module *m, const char *path) {
    return arena_printf(&m->memory, "%.*s", (int)(base_name(path) - path), path);
}

static bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat of_a, of_b;
    return same(a, b) || (stat(a, &of_a) == 0 && stat(b, &of_b) == 0 &&
                          of_a.st_dev == of_b.st_dev && of_a.st_ino == of_b.st_ino);
}

static const char *copy_bytes(stochsim_module *m, const char *bytes, size_t n_bytes) {
    char *copy = ARENA_ARRAY(&m->memory, char, n_bytes + 1);
    return copy ? memcpy(copy, bytes, n_bytes) : NULL;
}

static stochsim_status append_file(stochsim_module *m, module_file file, stochsim_error *error) {
    file.name = arena_text(&m->memory, file.name);
    file.path = absolute_path(m, file.path);
    file.text = file.text ? copy_bytes(m, file.text, file.n_bytes) : NULL;
    APPEND(&m->memory, m->files, file);
    return arena_status(&m->memory, error);
}

stochsim_status read_design_text(const char *path, size_t most_megabytes, file_contents *contents,
                                 stochsim_error *error) {
    FILE *file = fopen(path, "rbe");
    *contents = (file_contents){0};
    if (!file)
        return INVALID(error, "%s", strerror(errno));
    stochsim_status status = read_rest(file, most_megabytes, contents, error);
    fclose(file);
    TRY(status);
    if (starts_with(contents->bytes, BYTE_ORDER_MARK)) {
        contents->n_bytes -= strlen(BYTE_ORDER_MARK);
        memmove(contents->bytes, contents->bytes + strlen(BYTE_ORDER_MARK), contents->n_bytes + 1);
    }
    if (has_extension(path, ".aig"))
        return STOCHSIM_OK;
    mend_line_ends(contents->bytes);
    if (strlen(contents->bytes) == contents->n_bytes)
        return STOCHSIM_OK;
    free(contents->bytes);
    *contents = (file_contents){0};
    return INVALID(error, "this is not UTF-8 text (it may be UTF-16); save it as UTF-8");
}

static stochsim_status read_new_file(stochsim_module *m, const char *name, const char *path,
                                     stochsim_error *error) {
    file_contents contents;
    TRY(read_design_text(path, MOST_SOURCE_MEGABYTES, &contents, error));
    module_file file = {
        .name = name, .path = path, .text = contents.bytes, .n_bytes = contents.n_bytes};
    stochsim_status status = append_file(m, file, error);
    free(contents.bytes);
    return status;
}

stochsim_status add_own_file(stochsim_module *m, stochsim_error *error) {
    const char *name = base_name(m->path);
    return has_extension(m->path, ".json")
               ? append_file(m, (module_file){.name = name, .path = m->path}, error)
               : read_new_file(m, name, m->path, error);
}

/* Sets *index to the file's place among the module's. */
static stochsim_status add_file(stochsim_module *m, const char *name, const char *path,
                                size_t *index, stochsim_error *error) {
    for (*index = 0; *index < m->files.count; ++*index)
        if (is_same_file(m->files.items[*index].path, path))
            return STOCHSIM_OK;
    stochsim_error cause;
    stochsim_status status = read_new_file(m, name, path, &cause);
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s: %s", name, cause.message);
}

static stochsim_status add_copy(stochsim_module *m, file_copy copy, stochsim_error *error) {
    EACH (known, m->origin.copies)
        if (same(known->place, copy.place))
            return STOCHSIM_OK;
    if (m->origin.copies.count == MOST_DESIGN_FILES)
        return INVALID(error, "the design has more than the limit of %d files", MOST_DESIGN_FILES);
    APPEND(&m->memory, m->origin.copies, copy);
    return arena_status(&m->memory, error);
}

static stochsim_status add_unit(stochsim_module *m, size_t file, file_role role,
                                stochsim_error *error) {
    const char *place = arena_printf(&m->memory, "unit-%zu/" FOLDERS_DOWN "/unit.text", file);
    return add_copy(m, (file_copy){.file = file, .role = role, .place = place}, error);
}

/* A file that declares nothing holds macros or the like, so it comes before the design. */
static stochsim_status add_included(stochsim_module *m, const char *path, stochsim_error *error) {
    if (is_folder(path)) {
        const char *folder = arena_printf(&m->memory, "%s/", absolute_path(m, path));
        APPEND(&m->memory, m->origin.folders, folder);
        return STOCHSIM_OK;
    }
    size_t file = 0;
    TRY(add_file(m, path, path, &file, error));
    file_role role = declares(m->files.items[file].text, NULL) ? AS_LIBRARY : AS_SOURCE;
    return file ? add_unit(m, file, role, error) : STOCHSIM_OK;
}

stochsim_status add_sources(stochsim_module *m, const char *const *includes, size_t n_includes,
                            stochsim_error *error) {
    const char *own_folder = folder_of(m, m->files.items[0].path);
    APPEND(&m->memory, m->origin.folders, own_folder);
    for (size_t i = 0; i < n_includes; i++)
        TRY(add_included(m, includes[i], error));
    return add_unit(m, 0, AS_SOURCE, error);
}

bool has_cell_library(const stochsim_module *m) {
    EACH (copy, m->origin.copies)
        if (copy->role == AS_CELLS)
            return true;
    return false;
}

/* Adds the library only if it has that cell. */
static stochsim_status add_library_of(stochsim_module *m, const char *cell, stochsim_error *error) {
    const char *path = m->origin.liberty;
    file_contents library;
    TRY(read_liberty(path, &library, error));
    bool is_needed = liberty_mentions(library.bytes, cell);
    module_file file = {
        .name = base_name(path), .path = path, .text = library.bytes, .n_bytes = library.n_bytes};
    stochsim_status status = is_needed ? append_file(m, file, error) : STOCHSIM_OK;
    free(library.bytes);
    if (status != STOCHSIM_OK || !is_needed)
        return status;
    return add_copy(
        m, (file_copy){.file = m->files.count - 1, .role = AS_CELLS, .place = LIBERTY_FILE}, error);
}

void copy_design(const stochsim_module *from, stochsim_module *to) {
    to->path = module_text(to, from->path);
    to->origin = (module_origin){.top = module_text(to, from->origin.top),
                                 .clock = module_text(to, from->origin.clock),
                                 .reset = module_text(to, from->origin.reset),
                                 .liberty = module_text(to, from->origin.liberty),
                                 .uses_yosys_cells = from->origin.uses_yosys_cells};
    EACH (file, from->files)
        append_file(to, *file, NULL);
    EACH (folder, from->origin.folders)
        APPEND(&to->memory, to->origin.folders, module_text(to, *folder));
    EACH (copy, from->origin.copies)
        APPEND(&to->memory, to->origin.copies,
               (file_copy){copy->file, copy->role, module_text(to, copy->place)});
}

/* The asker's own folder comes first, and then the design's and those of `--include`. Returns NULL
 * past the end. */
static const char *folder_at(stochsim_module *m, size_t asker, size_t index) {
    if (!index)
        return folder_of(m, m->files.items[m->origin.copies.items[asker].file].path);
    return index <= m->origin.folders.count ? m->origin.folders.items[index - 1] : NULL;
}

/* Returns NULL if the folder has no such file. */
static const char *path_in(stochsim_module *m, const char *folder, const char *name) {
    const char *path = arena_printf(&m->memory, "%s%s", folder, name);
    return is_regular_file(path) ? path : NULL;
}

const char *name_as_written(arena *memory, const char *name) {
    return *name == ROOT_MARK ? arena_printf(memory, "/%s", name + 1) : name;
}

/* A simulator opens a memory's file from the folder in which it runs, so the design's folder comes
 * first for those. */
stochsim_status seek_file(stochsim_module *m, size_t asker, const char *name, file_role role,
                          stochsim_error *error) {
    const char *written = name_as_written(&m->memory, name), *folder = NULL;
    const char *path = *written == '/' ? path_in(m, "", written) : NULL;
    if (!path && role == AS_MEMORY)
        path = path_in(m, m->origin.folders.items[0], name);
    for (size_t i = 0; !path && (folder = folder_at(m, asker, i)); i++)
        path = path_in(m, folder, name);
    if (!path)
        return STOCHSIM_OK;
    const char *place = arena_printf(
        &m->memory, "%s%s",
        role == AS_MEMORY ? "" : folder_of(m, m->origin.copies.items[asker].place), name);
    if (!stays_near(place))
        return INVALID(error, "%s is more than %d folders up; name a nearer one with --include",
                       written, MOST_FOLDERS_UP);
    size_t file = 0;
    TRY(add_file(m, written, path, &file, error));
    return add_copy(m, (file_copy){.file = file, .role = role, .place = place}, error);
}

static bool file_declares(const char *path, const char *name) {
    file_contents contents = {0};
    bool is_found = is_regular_file(path) &&
                    read_design_text(path, MOST_SOURCE_MEGABYTES, &contents, NULL) == STOCHSIM_OK &&
                    declares(contents.bytes, name);
    free(contents.bytes);
    return is_found;
}

/* Leaves *path alone if no file of the folder declares the name. */
static stochsim_status search_folder(stochsim_module *m, const char *folder, const char *name,
                                     const char **path, stochsim_error *error) {
    DIR *entries = opendir(folder);
    const char *second = NULL;
    for (const struct dirent *entry = NULL; entries && !second && (entry = readdir(entries));) {
        if (!has_verilog_extension(entry->d_name))
            continue;
        const char *candidate = arena_printf(&m->memory, "%s%s", folder, entry->d_name);
        if (file_declares(candidate, name))
            *(*path ? &second : path) = candidate;
    }
    if (entries)
        closedir(entries);
    if (!second)
        return STOCHSIM_OK;
    bool is_in_order = strcmp(*path, second) < 0;
    return INVALID(error, "both %s and %s declare %s; choose one with --include",
                   base_name(is_in_order ? *path : second), base_name(is_in_order ? second : *path),
                   name);
}

/* A library's cell comes before a model of it in Verilog, which is seldom written for synthesis. */
stochsim_status seek_declaration(stochsim_module *m, size_t asker, const char *name,
                                 stochsim_error *error) {
    if (m->origin.liberty && !has_cell_library(m)) {
        TRY(add_library_of(m, name, error));
        if (has_cell_library(m))
            return STOCHSIM_OK;
    }
    const char *path = NULL, *folder = NULL;
    for (size_t i = 0; !path && (folder = folder_at(m, asker, i)); i++) {
        path = path_in(m, folder, arena_printf(&m->memory, "%s.v", name));
        path = path ? path : path_in(m, folder, arena_printf(&m->memory, "%s.sv", name));
    }
    for (size_t i = 0; !path && (folder = folder_at(m, asker, i)); i++)
        TRY(search_folder(m, folder, name, &path, error));
    if (!path)
        return STOCHSIM_OK;
    size_t file = 0;
    TRY(add_file(m, base_name(path), path, &file, error));
    return add_unit(m, file, AS_LIBRARY, error);
}

static bool names_absolute_path(span token) {
    char path[PATH_MAX];
    return starts_with(token.bytes, "\"/") && token.n_bytes > strlen("\"/\"") &&
           snprintf(path, sizeof path, "%.*s", (int)token.n_bytes - 2, token.bytes + 1) > 0 &&
           access(path, F_OK) == 0;
}

/* Simulators ignore these hints, but synthesis acts on them. */
static bool is_hint(span token, bool is_in_attribute) {
    if (is_in_attribute)
        return is_among(token, " parallel_case full_case ram_block rom_block ram_style rom_style "
                               "ramstyle romstyle syn_ramstyle syn_romstyle ");
    return is_among(token, " unique unique0 priority ") &&
           is_among(next_token(token), " case casez casex if ");
}

/* A hint is blanked, or in an attribute renamed. Every token keeps its line. */
static void write_verilog_text(const char *text, FILE *file) {
    const char *rest = text;
    bool is_in_attribute = false;
    for (span token = next_token((span){text, 0}); token.n_bytes; token = next_token(token)) {
        if (starts_with(token.bytes, "(*") || *token.bytes == ')')
            is_in_attribute = *token.bytes == '(';
        int n_before = (int)(token.bytes - rest);
        if (names_absolute_path(token)) {
            fprintf(file, "%.*s\"%c", n_before, rest, ROOT_MARK);
            rest = token.bytes + 2;
        } else if (*token.bytes == '\\' &&
                   needs_respelling((span){token.bytes + 1, token.n_bytes - 1})) {
            fprintf(file, "%.*s", n_before, rest);
            write_plain_name((span){token.bytes + 1, token.n_bytes - 1}, file);
            rest = token.bytes + token.n_bytes;
        } else if (strchr("fprsu", *token.bytes) && is_hint(token, is_in_attribute)) {
            fprintf(file, "%.*s%*s", n_before, rest, (int)token.n_bytes,
                    is_in_attribute ? "hint" : "");
            rest = token.bytes + token.n_bytes;
        }
    }
    fputs(rest, file);
}

/* Verilog may use SystemVerilog's keywords as names. An included file has its includer's. */
static void write_verilog_copy(const module_file *from, size_t index, bool is_unit, FILE *file) {
    bool is_plain_verilog =
        is_unit && (has_extension(from->path, ".v") || has_extension(from->path, ".vg"));
    if (is_plain_verilog)
        fputs("`begin_keywords \"1364-2005\"\n", file);
    fprintf(file, "`line 1 \"%zu\" 0\n", index);
    write_verilog_text(from->text, file);
    fputs(is_plain_verilog ? "\n`end_keywords\n" : "\n", file);
}

stochsim_status write_copy(const stochsim_module *m, size_t index, work_folder *folder,
                           bool *has_reordered_memory, stochsim_error *error) {
    const file_copy *copy = &m->origin.copies.items[index];
    const module_file *from = &m->files.items[copy->file];
    stochsim_error cause;
    stochsim_status status = STOCHSIM_OK;
    FILE *file = NULL;
    TRY(work_file_create(folder, copy->place, &file, error));
    if (copy->role == AS_MEMORY)
        status = write_memory_file(from->text, file, has_reordered_memory, &cause);
    else if (copy->role == AS_CELLS)
        fputs(from->text, file);
    else
        write_verilog_copy(from, index, copy->role != AS_INCLUDED, file);
    TRY(work_file_finish(file, error));
    return status == STOCHSIM_OK ? status
                                 : FAIL(error, status, "%s, %s", from->name, cause.message);
}
