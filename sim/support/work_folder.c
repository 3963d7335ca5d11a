#include "sim/support/work_folder.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static stochsim_status report_unwritable(stochsim_error *error) {
    return FAIL(error, STOCHSIM_UNAVAILABLE, "cannot write a temporary file: %s", strerror(errno));
}

/* Makes each folder that is followed by a slash, from the byte at `start` on. */
static bool make_folders(const char *path, size_t start) {
    char part[PATH_MAX];
    for (const char *slash = path + start; (slash = strchr(slash + 1, '/'));) {
        snprintf(part, sizeof part, "%.*s", (int)(slash - path), path);
        if (mkdir(part, S_IRWXU) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

stochsim_status work_folder_make(work_folder *folder, stochsim_error *error) {
    *folder = (work_folder){0};
    const char *parent = getenv("TMPDIR");
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%s/stochsim-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(root))
        return report_unwritable(error);
    folder->root = arena_text(&folder->memory, root);
    folder->path = arena_printf(&folder->memory, "%s/" FOLDERS_DOWN "/", root);
    TRY(arena_status(&folder->memory, error));
    errno = program_start_remover(root, &folder->remover);
    return !errno && make_folders(folder->path, strlen(root)) ? STOCHSIM_OK
                                                              : report_unwritable(error);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

void work_folder_remove(work_folder *folder) {
    enum { MOST_OPEN_FOLDERS = 16 };
    if (folder->root)
        nftw(folder->root, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (folder->remover.watcher)
        program_wait(&folder->remover);
    arena_free(&folder->memory);
    *folder = (work_folder){0};
}

bool stays_near(const char *name) {
    size_t n_ups = 0;
    for (const char *up = name; (up = strstr(up, "..")); up += 2)
        n_ups += (up == name || up[-1] == '/') && (!up[2] || up[2] == '/');
    return *name != '/' && n_ups <= MOST_FOLDERS_UP;
}

stochsim_status work_file_create(work_folder *folder, const char *name, FILE **file,
                                 stochsim_error *error) {
    const char *path = arena_printf(&folder->memory, "%s%s", folder->path, name);
    TRY(arena_status(&folder->memory, error));
    *file = make_folders(path, strlen(folder->path)) ? fopen(path, "w+e") : NULL;
    return *file ? STOCHSIM_OK : report_unwritable(error);
}

stochsim_status work_file_finish(FILE *file, stochsim_error *error) {
    return ferror(file) | fclose(file) ? report_unwritable(error) : STOCHSIM_OK;
}

stochsim_status work_file_write(work_folder *folder, const char *name, const char *text,
                                stochsim_error *error) {
    FILE *file = NULL;
    TRY(work_file_create(folder, name, &file, error));
    fputs(text, file);
    return work_file_finish(file, error);
}

FILE *work_file_open(work_folder *folder, const char *name) {
    return fopen(arena_printf(&folder->memory, "%s%s", folder->path, name), "rbe");
}

stochsim_status work_file_read(work_folder *folder, const char *name, size_t most_megabytes,
                               file_contents *contents, stochsim_error *error) {
    FILE *file = work_file_open(folder, name);
    *contents = (file_contents){0};
    if (!file)
        return FAIL(error, STOCHSIM_UNAVAILABLE, "cannot read the temporary file %s: %s", name,
                    strerror(errno));
    stochsim_status status = read_rest(file, most_megabytes, contents, error);
    fclose(file);
    return status;
}

static stochsim_status run_to_end(const program_request *request, int *outcome,
                                  stochsim_error *error) {
    program started;
    int code = program_start(request, &started);
    if (code)
        return FAIL(error, STOCHSIM_UNAVAILABLE, "cannot start a program: %s", strerror(code));
    *outcome = program_wait(&started);
    return STOCHSIM_OK;
}

stochsim_status work_folder_run(work_folder *folder, const char *const *words,
                                program_limits limits, const char *output_name,
                                const char *log_name, int *outcome, stochsim_error *error) {
    program_request request = {
        .words = words, .folder = folder->path, .limits = &limits, .is_interruptible = true};
    stochsim_status status =
        work_file_create(folder, output_name, &request.files[STDOUT_FILENO], error);
    if (status == STOCHSIM_OK)
        status = work_file_create(folder, log_name, &request.files[STDERR_FILENO], error);
    if (status == STOCHSIM_OK)
        status = run_to_end(&request, outcome, error);
    for (size_t i = 0; i < N_PROGRAM_FILES; i++)
        if (request.files[i])
            fclose(request.files[i]);
    return status;
}
