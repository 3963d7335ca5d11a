#include "sce/modules/yosys.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(*-redundant-declaration): only glibc and musl declare it. */

/* Its standard input, output and error come first. */
enum { LIST_OF_FILES = 3, N_FILES };

/* Returns an error number. */
static int spawn_and_wait(const char *script, const char *folder, FILE *const *files,
                          int *outcome) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t process = 0;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < N_FILES; i++)
        posix_spawn_file_actions_adddup2(&actions, fileno(files[i]), i);
    if (*folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const char *const words[] = {"yosys", "-q", "-E", "/dev/fd/3", "-p", script, NULL};
    int code =
        posix_spawnp(&process, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    while (!code && waitpid(process, outcome, 0) < 0 && errno == EINTR)
        continue;
    return code;
}

/* Its message is "FILE:LINE: ERROR: TEXT", or the last part alone. */
static stochsim_status report_failure(FILE *log, const char *path, stochsim_error *error) {
    char line[sizeof error->message];
    describe_error(error, "Yosys stopped without a message");
    rewind(log);
    while (fgets(line, sizeof line, log)) {
        if (strstr(line, "bad_alloc"))
            return FAIL(error, STOCHSIM_NO_MEMORY, "Yosys ran out of memory");
        char *text = strstr(line, "ERROR: ");
        if (!text)
            continue;
        text[strcspn(text, "\r\n")] = '\0';
        *text = '\0';
        bool is_own = starts_with(line, YOSYS_INPUT ":");
        describe_error(error, "%s%sYosys says: ", is_own ? "line " : "",
                       line + (is_own ? sizeof YOSYS_INPUT : 0));
        text += strlen("ERROR: ");
        for (const char *found = NULL; (found = strstr(text, YOSYS_INPUT));
             text = (char *)found + strlen(YOSYS_INPUT))
            extend_error(error, "%.*s%s", (int)(found - text), text, base_name(path));
        extend_error(error, "%s", text);
        if (starts_with(text, "syntax error"))
            extend_error(error, "; it reads no test bench%s",
                         has_extension(path, ".v") || has_extension(path, ".vg")
                             ? ", and SystemVerilog only from a .sv file"
                             : ", and only part of SystemVerilog");
        break;
    }
    return STOCHSIM_INVALID;
}

static stochsim_status read_back(FILE *file, file_contents *contents, stochsim_error *error) {
    rewind(file);
    return read_rest(file, MOST_JSON_MEGABYTES, contents, error);
}

static stochsim_status run_on_files(const char *script, const char *path, FILE *const *files,
                                    yosys_output *output, stochsim_error *error) {
    char *folder = strndup(path, (size_t)(base_name(path) - path));
    if (!folder)
        return NO_MEMORY(error);
    int outcome = 0, code = spawn_and_wait(script, folder, files, &outcome);
    free(folder);
    if (code)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "this needs Yosys, which cannot be run (%s); install the package yosys",
                    strerror(code));
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL)
        return FAIL(error, STOCHSIM_UNAVAILABLE, "Yosys was killed, perhaps for lack of memory");
    if (outcome)
        return report_failure(files[STDERR_FILENO], path, error);
    TRY(read_back(files[STDERR_FILENO], &output->warnings, error));
    TRY(read_back(files[LIST_OF_FILES], &output->files, error));
    return read_back(files[STDOUT_FILENO], &output->json, error);
}

stochsim_status run_yosys(const char *script, const char *path, const char *design, size_t n_bytes,
                          yosys_output *output, stochsim_error *error) {
    FILE *files[N_FILES] = {tmpfile(), tmpfile(), tmpfile(), tmpfile()};
    bool is_ready = files[0] && files[1] && files[2] && files[3] &&
                    fwrite(design, 1, n_bytes, files[0]) == n_bytes &&
                    fseek(files[0], 0, SEEK_SET) == 0;
    *output = (yosys_output){0};
    stochsim_status status =
        is_ready ? run_on_files(script, path, files, output, error)
                 : FAIL(error, STOCHSIM_UNAVAILABLE, "cannot write a temporary file for Yosys: %s",
                        strerror(errno));
    for (size_t i = 0; i < N_FILES; i++)
        if (files[i])
            fclose(files[i]);
    return status;
}

void yosys_output_free(yosys_output *output) {
    free(output->json.bytes);
    free(output->warnings.bytes);
    free(output->files.bytes);
}
