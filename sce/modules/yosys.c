#include "sce/modules/yosys.h"

#include "sim/support/program.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its standard input, output and error come first. */
enum { LIST_OF_FILES = 3 };

/* A loop that never ends is unrolled while Yosys reads the design, so that phase has tight limits,
 * which grow with each megabyte of source. What follows always ends, and may be far larger. */
static const program_limits READING_LIMITS = {.cpu_seconds = 60, .megabytes = 1536},
                            LIMITS_PER_MEGABYTE = {.cpu_seconds = 30, .megabytes = 512},
                            WHOLE_LIMITS = {.cpu_seconds = 3600, .megabytes = 16384};
#define LIMITS_VARIABLE "STOCHSIM_YOSYS_LIMITS"

typedef struct {
    const char *script, *path, *design;
    size_t n_bytes;
    const char *folder;
    program_limits limits;
    bool is_past_limit, has_read_design;
} yosys_run;

/* The files that the design includes are not known until it is read, so all beside it count. */
static double megabytes_of_source(const yosys_run *run) {
    double n_bytes = (double)run->n_bytes;
    DIR *folder = opendir(run->folder);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat info;
        if ((has_verilog_extension(name) || has_verilog_header_extension(name)) &&
            !same(name, base_name(run->path)) && fstatat(dirfd(folder), name, &info, 0) == 0)
            n_bytes += (double)info.st_size;
    }
    if (folder)
        closedir(folder);
    return n_bytes / (1 << 20);
}

static program_limits scale_limits(program_limits limits, double factor) {
    return (program_limits){.cpu_seconds = (uint64_t)ceil((double)limits.cpu_seconds * factor),
                            .megabytes = (uint64_t)ceil((double)limits.megabytes * factor)};
}

static program_limits limits_for_reading(const yosys_run *run) {
    program_limits more = scale_limits(LIMITS_PER_MEGABYTE, floor(megabytes_of_source(run)));
    return (program_limits){
        .cpu_seconds = MIN(READING_LIMITS.cpu_seconds + more.cpu_seconds, WHOLE_LIMITS.cpu_seconds),
        .megabytes = MIN(READING_LIMITS.megabytes + more.megabytes, WHOLE_LIMITS.megabytes)};
}

static stochsim_status report_limit(const yosys_run *run, bool is_time, stochsim_error *error) {
    describe_error(error, "Yosys %s its limit of %" PRIu64 " %s",
                   is_time ? "reached" : "ran out of memory within",
                   is_time ? run->limits.cpu_seconds : run->limits.megabytes,
                   is_time ? "s of processor time" : "MB");
    if (!run->has_read_design)
        extend_error(error, " while it read the design; look for a loop or a recursion that never "
                            "ends, such as one that counts the wrong way");
    extend_error(error, ". If the design is just large, " LIMITS_VARIABLE
                        "=4 in the environment allows four times as much");
    return STOCHSIM_INVALID;
}

/* Its message is "FILE:LINE: ERROR: TEXT", or the last part alone. */
static stochsim_status report_failure(FILE *log, const char *path, stochsim_error *error) {
    char line[sizeof error->message];
    describe_error(error, "Yosys stopped without a message");
    rewind(log);
    while (fgets(line, sizeof line, log)) {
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

static stochsim_status report_missing(const char *cause, stochsim_error *error) {
    return FAIL(error, STOCHSIM_UNAVAILABLE,
                "this needs Yosys, which cannot be run (%s); install the package yosys", cause);
}

static stochsim_status run_on_files(yosys_run *run, FILE *const *files, yosys_output *output,
                                    stochsim_error *error) {
    program_request request = {
        .words = (const char *[]){"yosys", "-q", "-E", "/dev/fd/3", "-p", run->script, NULL},
        .folder = run->folder,
        .limits = &run->limits,
        .is_interruptible = true};
    memcpy(request.files, files, sizeof request.files);
    program yosys;
    int code = program_start(&request, &yosys);
    if (code)
        return report_missing(strerror(code), error);
    int outcome = program_wait(&yosys);
    TRY(read_back(files[STDERR_FILENO], &output->warnings, error));
    TRY(read_back(files[STDOUT_FILENO], &output->json, error));
    if (outcome <= 0 && output->json.n_bytes)
        return read_back(files[LIST_OF_FILES], &output->files, error);

    int signal_number = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0,
        exit_code = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 0;
    run->has_read_design =
        !strstr(run->script, YOSYS_HAS_READ) || strstr(output->warnings.bytes, YOSYS_HAS_READ);
    run->is_past_limit = signal_number == SIGXCPU || strstr(output->warnings.bytes, "bad_alloc");
    if (run->is_past_limit)
        return report_limit(run, signal_number == SIGXCPU, error);
    if (exit_code == 126 || exit_code == 127)
        return report_missing(strerror(exit_code == 127 ? ENOENT : EACCES), error);
    if (signal_number == SIGKILL)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "Yosys was killed, by an interrupt or for lack of memory");
    return report_failure(files[STDERR_FILENO], run->path, error);
}

static stochsim_status run_within(yosys_run *run, program_limits limits, yosys_output *output,
                                  stochsim_error *error) {
    FILE *files[N_PROGRAM_FILES] = {tmpfile(), tmpfile(), tmpfile(), tmpfile()};
    bool is_ready = files[0] && files[1] && files[2] && files[3] &&
                    fwrite(run->design, 1, run->n_bytes, files[0]) == run->n_bytes &&
                    fseek(files[0], 0, SEEK_SET) == 0;
    run->limits = limits;
    stochsim_status status =
        is_ready ? run_on_files(run, files, output, error)
                 : FAIL(error, STOCHSIM_UNAVAILABLE, "cannot write a temporary file for Yosys: %s",
                        strerror(errno));
    for (size_t i = 0; i < N_PROGRAM_FILES; i++)
        if (files[i])
            fclose(files[i]);
    return status;
}

/* Only Linux can raise the limits of a running process. So a design that is read within the tight
 * limits, and then outgrows them, starts again. */
static stochsim_status run_in_phases(yosys_run *run, double factor, yosys_output *output,
                                     stochsim_error *error) {
    if (strstr(run->script, YOSYS_HAS_READ)) {
        stochsim_status status =
            run_within(run, scale_limits(limits_for_reading(run), factor), output, error);
        if (!run->is_past_limit || !run->has_read_design)
            return status;
        yosys_output_free(output);
        *output = (yosys_output){0};
    }
    return run_within(run, scale_limits(WHOLE_LIMITS, factor), output, error);
}

stochsim_status run_yosys(const char *script, const char *path, const char *design, size_t n_bytes,
                          yosys_output *output, stochsim_error *error) {
    *output = (yosys_output){0};
    const char *given = getenv(LIMITS_VARIABLE);
    double factor = 1;
    if (given && *given && (!parse_number(given, &factor) || factor < 0.1 || factor > 1000))
        return INVALID(error, LIMITS_VARIABLE " must be a factor from 0.1 to 1000, not '%s'",
                       given);
    size_t n_folder_bytes = (size_t)(base_name(path) - path);
    char *folder = n_folder_bytes ? strndup(path, n_folder_bytes) : strdup(".");
    if (!folder)
        return NO_MEMORY(error);
    yosys_run run = {
        .script = script, .path = path, .design = design, .n_bytes = n_bytes, .folder = folder};
    stochsim_status status = run_in_phases(&run, factor, output, error);
    free(folder);
    return status;
}

void yosys_output_free(yosys_output *output) {
    free(output->json.bytes);
    free(output->warnings.bytes);
    free(output->files.bytes);
}
