#include "apps/cli/io/ffmpeg.h"

#include "apps/cli/io/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Playlists and patterns are left out, as they would have FFmpeg open other files, or URLs. */
static const char VIDEO_FORMATS[] = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,"
                                    "ivf,rm,dhav,h264,hevc,m4v,mjpeg,jpeg_pipe,mpjpeg,gif,apng,"
                                    "yuv4mpegpipe,ser,cine";
#define ONLY_THIS_FILE "-protocol_whitelist", "file", "-format_whitelist", VIDEO_FORMATS

extern char **environ; /* NOLINT(*-redundant-declaration): only glibc and musl declare it. */

enum { OUTPUT_DESCRIPTOR = 3 };

/* The pipe is the program's descriptor `piped`, and `output` may be NULL. Returns an error number.
 */
static int spawn(ffmpeg_run *run, const char *const *words, int piped, FILE *output) {
    int ends[2];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, ignored;
    if (!(run->log = tmpfile()) || pipe(ends) != 0)
        die("%s: cannot start FFmpeg: %s", run->path, strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[piped], piped);
    posix_spawn_file_actions_addopen(&actions, !piped, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(run->log), STDERR_FILENO);
    if (output)
        posix_spawn_file_actions_adddup2(&actions, fileno(output), OUTPUT_DESCRIPTOR);
    sigemptyset(&none);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    /* In a group of its own it misses Ctrl-C, which would pass for the video's end. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    int code =
        posix_spawnp(&run->process, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[piped]);
    run->pipe = present(fdopen(ends[!piped], piped == STDIN_FILENO ? "w" : "r"));
    run->process = code ? 0 : run->process;
    return code;
}

static ffmpeg_run start(const char *path, const char *const *words, int piped, FILE *output) {
    ffmpeg_run run = {.path = path};
    int code = spawn(&run, words, piped, output);
    if (code)
        die("%s: %s needs FFmpeg, which cannot be run (%s); install the package ffmpeg", path,
            output ? "a video" : "is not a picture, and a video", strerror(code));
    return run;
}

/* Says whether it succeeded. */
static bool await_end(ffmpeg_run *run) {
    int status = 0;
    bool is_flushed = fclose(run->pipe) == 0;
    run->pipe = NULL;
    return run->process && waitpid(run->process, &status, 0) > 0 && status == 0 && is_flushed;
}

void ffmpeg_abandon(ffmpeg_run *run) {
    if (!run->pipe)
        return;
    await_end(run);
    fclose(run->log);
}

/* Time stamps and metadata are of no use to pictures. */
static bool is_harmless(const char *line) {
    static const char *const PHRASES[] = {"monotonic", "APP fields", "SEI", "message repeated"};
    bool is_so = strstr(line, "[warning]") && !strstr(line, "on the fly");
    for (size_t i = 0; i < COUNT_OF(PHRASES); i++)
        is_so |= strstr(line, PHRASES[i]) != NULL;
    return is_so || !strstr(line, "] ");
}

/* The program shares the log's offset, so that is left alone. */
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
        if (!is_harmless(line))
            return INVALID(error, "FFmpeg failed on this as a video: %s", text);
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

/* FFmpeg 5.1 renamed it. */
static const char *option_for_timing(const char *path) {
    const char *const words[] = {"ffmpeg", "-fps_mode", "passthrough", "-version", NULL};
    ffmpeg_run run = start(path, words, STDIN_FILENO, NULL);
    bool is_known = await_end(&run);
    fclose(run.log);
    return is_known ? "-fps_mode" : "-vsync";
}

/* If it may set its filters up again, it scales frames of a new size without a word. */
ffmpeg_run ffmpeg_read_video(const char *path, bool is_colour) {
    /* clang-format off */
    const char *const words[] = {
        "ffmpeg", "-nostdin", "-v", "level+warning", "-xerror",
        ONLY_THIS_FILE, "-reinit_filter", "0", "-i", KEPT_TEXT("file:%s", path),
        "-map", "0:V:0", option_for_timing(path), "passthrough",
        "-f", "image2pipe", "-c:v", is_colour ? "ppm" : "pgm", "pipe:1", NULL};
    /* clang-format on */
    return start(path, words, STDOUT_FILENO, NULL);
}

const char *ffmpeg_frame_rate(const char *path) {
    /* clang-format off */
    const char *const words[] = {
        "ffprobe", "-v", "error", ONLY_THIS_FILE, "-i", KEPT_TEXT("file:%s", path),
        "-select_streams", "V:0", "-show_entries", "stream=avg_frame_rate", "-of", "csv=p=0", NULL};
    /* clang-format on */
    char rate[64] = "";
    ffmpeg_run run = {.path = path};
    bool is_known =
        spawn(&run, words, STDOUT_FILENO, NULL) == 0 && fgets(rate, sizeof rate, run.pipe);
    ffmpeg_abandon(&run);
    return is_known && *rate > '0' && *rate <= '9'
               ? KEPT_TEXT("%.*s", (int)strspn(rate, "0123456789/"), rate)
               : NULL;
}

/* NULL for an ending that is not written. */
static const char *format_named_by(const char *path) {
    static const char *const FORMATS[][2] = {
        {".mp4", "mp4"}, {".mov", "mov"}, {".mkv", "matroska"}, {".webm", "webm"}, {".avi", "avi"}};
    const char *name = base_name(path);
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(name + stem_length(name), FORMATS[i][0]) == 0)
            return FORMATS[i][1];
    return NULL;
}

bool is_video_name(const char *path) {
    return format_named_by(path);
}

/* Players want yuv420p, and that wants even sides. */
ffmpeg_run ffmpeg_write_video(const char *path, FILE *file, const char *frame_rate) {
    /* clang-format off */
    const char *const words[] = {
        "ffmpeg", "-nostdin", "-v", "level+error", "-xerror",
        "-f", "image2pipe", "-framerate", frame_rate, "-c:v", "png", "-i", "pipe:0",
        "-vf", "format=yuv444p,pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-q:v", "2",
        "-fflags", "+bitexact", "-f", format_named_by(path), "-y", "file:/dev/fd/3", NULL};
    /* clang-format on */
    return start(path, words, STDIN_FILENO, file);
}
