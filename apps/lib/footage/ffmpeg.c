#include "apps/lib/footage/ffmpeg.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

stochsim_status ffmpeg_start(const char *path, const char *const *words, pipe_use use, FILE *output,
                             ffmpeg_run *run, stochsim_error *error) {
    FILE *reader = NULL, *writer = NULL;
    *run = (ffmpeg_run){.log = tmpfile()};
    if (!run->log)
        return INVALID(error, "%s: cannot start FFmpeg: %s", path, strerror(errno));
    int code = open_pipe(&reader, &writer);
    if (code) {
        fclose(run->log);
        return INVALID(error, "%s: cannot start FFmpeg: %s", path, strerror(code));
    }
    program_request request = {.words = words, .files = {NULL, NULL, run->log, output}};
    request.files[use] = use == TO_INPUT ? reader : writer;
    FILE *own_end = use == TO_INPUT ? writer : reader;
    code = program_start(&request, &run->process);
    fclose(request.files[use]);
    if (!code) {
        run->pipe = own_end;
        return STOCHSIM_OK;
    }
    fclose(own_end);
    fclose(run->log);
    return INVALID(
        error, "%s: %s needs %s, which cannot be run (%s); install the package ffmpeg", path,
        same(words[0], "ffmpeg") && !output ? "is not a picture, and a video" : "a video", words[0],
        strerror(code));
}

/* Says whether the program succeeded. */
static bool await_end(ffmpeg_run *run) {
    bool is_flushed = fclose(run->pipe) == 0;
    run->pipe = NULL;
    return program_wait(&run->process) == 0 && is_flushed;
}

void ffmpeg_abandon(ffmpeg_run *run) {
    if (!run->pipe)
        return;
    program_kill(&run->process);
    await_end(run);
    fclose(run->log);
}

/* Errors in time stamps and metadata do no harm to the pictures. */
bool ffmpeg_is_complaint(const char *line) {
    static const char *const LEVELS[] = {"[error] ", "[fatal] ", "[panic] "};
    static const char *const HARMLESS[] = {"monotonic", "APP fields", "SEI"};
    return *line == '[' && !starts_with(line, "[info] ") &&
           contains_any(line, LEVELS, COUNT_OF(LEVELS)) &&
           !contains_any(line, HARMLESS, COUNT_OF(HARMLESS));
}

/* The log is read with pread, since the program shares its offset. */
stochsim_status ffmpeg_check(ffmpeg_run *run, stochsim_error *error) {
    char line[512];
    for (ssize_t n_bytes = 0;
         (n_bytes = pread(fileno(run->log), line, sizeof line - 1, run->n_judged_bytes)) > 0;) {
        line[n_bytes] = '\0';
        size_t length = strcspn(line, "\n");
        if (!line[length] && length < sizeof line - 1)
            break;
        run->n_judged_bytes += (off_t)length + 1;
        line[length] = '\0';
        const char *text = line;
        while (*text == '[' && strstr(text, "] "))
            text = strstr(text, "] ") + 2;
        if (strstr(line, "whitelist"))
            return INVALID(error, "is neither a picture nor one of the usual kinds of video");
        if (strstr(line, "on the fly"))
            return INVALID(error, "the size or format of its frames changes");
        if (!ffmpeg_is_complaint(line))
            continue;
        if (!run->n_expected_complaints)
            return INVALID(error, "FFmpeg failed on this as a video: %s", text);
        run->n_expected_complaints--;
    }
    return STOCHSIM_OK;
}

stochsim_status ffmpeg_finish(ffmpeg_run *run, stochsim_error *error) {
    bool has_succeeded = await_end(run);
    stochsim_status status = ffmpeg_check(run, error);
    fclose(run->log);
    if (status == STOCHSIM_OK && !has_succeeded)
        return INVALID(error, "FFmpeg failed on this as a video, and gave no cause");
    return status;
}
