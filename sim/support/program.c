/* A process cannot clean up after SIGKILL, so a watcher does it: a shell in the program's group,
 * which waits for the end of a pipe that only this process writes to. PR_SET_PDEATHSIG would miss
 * the program's children, fire when the starting thread ends, and work only on Linux. A forked
 * watcher would keep a copy of this process's memory, and die with it under `killall`. */
#include "sim/support/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(*-redundant-declaration): only glibc and musl declare it. */

#define SHELL "/bin/sh"
enum { NO_FILE = -1, OUR_GROUP = -1, NEW_GROUP = 0 };

typedef struct {
    const char *const *words;
    const char *folder;
    int descriptors[N_PROGRAM_FILES];
    pid_t group;
} spawn_request;

static int open_pipe_ends(int ends[2]) {
#ifdef __APPLE__
    bool is_open = pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
                   fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
#else
    bool is_open = pipe2(ends, O_CLOEXEC) == 0;
#endif
    return is_open ? 0 : errno;
}

int open_pipe(FILE **reader, FILE **writer) {
    int ends[2], code = open_pipe_ends(ends);
    if (code)
        return code;
    *reader = fdopen(ends[0], "r");
    *writer = *reader ? fdopen(ends[1], "w") : NULL;
    if (*writer)
        return 0;
    (void)(*reader ? fclose(*reader) : close(ends[0]));
    close(ends[1]);
    *reader = NULL;
    return ENOMEM;
}

/* Each descriptor is first copied above the targets, so that placing one cannot close another. */
static int place_descriptors(posix_spawn_file_actions_t *actions, const int *descriptors,
                             int *copies) {
    int code = 0;
    for (int i = 0; i < N_PROGRAM_FILES; i++) {
        copies[i] = NO_FILE;
        if (code)
            continue;
        if (descriptors[i] == NO_FILE) {
            code = posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
            continue;
        }
        copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, N_PROGRAM_FILES);
        code = copies[i] < 0 ? errno : posix_spawn_file_actions_adddup2(actions, copies[i], i);
    }
    return code;
}

static void set_signals_and_group(posix_spawnattr_t *attributes, pid_t group) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXCPU);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setpgroup(attributes, MAX(group, NEW_GROUP));
    posix_spawnattr_setflags(attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                 (group == OUR_GROUP ? 0 : POSIX_SPAWN_SETPGROUP)));
}

/* Returns an error number, and sets *process only on success. */
static int spawn(spawn_request request, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int copies[N_PROGRAM_FILES];
    pid_t started = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    set_signals_and_group(&attributes, request.group);
    int code = place_descriptors(&actions, request.descriptors, copies);
    if (!code && request.folder)
        code = posix_spawn_file_actions_addchdir_np(&actions, request.folder);
    if (!code)
        code = posix_spawnp(&started, request.words[0], &actions, &attributes,
                            (char *const *)request.words, environ);
    for (size_t i = 0; i < N_PROGRAM_FILES; i++)
        if (copies[i] != NO_FILE)
            close(copies[i]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!code)
        *process = started;
    return code;
}

/* Starts a shell that reads a new pipe, whose other end becomes the lifeline. The shell keeps the
 * earlier lifeline open for as long as it lives. */
static int extend_lifeline(program *p, const char *script, const char *argument, pid_t group,
                           pid_t *shell) {
    int ends[2], code = open_pipe_ends(ends);
    if (code)
        return code;
    code =
        spawn((spawn_request){.words = (const char *[]){SHELL, "-c", script, "sh", argument, NULL},
                              .descriptors = {ends[0], p->lifeline, NO_FILE, NO_FILE},
                              .group = group},
              shell);
    close(ends[0]);
    if (p->lifeline != NO_FILE)
        close(p->lifeline);
    p->lifeline = ends[1];
    return code;
}

/* posix_spawn cannot set limits, so a shell sets them and then becomes the program. The words
 * reach it as arguments, which it does not interpret. A lower limit of the user's stays. */
static int spawn_with_limits(spawn_request request, program_limits limits, pid_t *process) {
    static const char SCRIPT[] =
        "ulimit -c 0; ulimit -S -t $1; ulimit -S -d $2 2>/dev/null; shift 2; exec \"$@\"";
    struct rlimit cpu = {RLIM_INFINITY, RLIM_INFINITY}, memory = cpu;
    getrlimit(RLIMIT_CPU, &cpu);
    getrlimit(RLIMIT_DATA, &memory);
    number_text seconds = text_of_whole(MIN(limits.cpu_seconds, cpu.rlim_cur)),
                kilobytes = text_of_whole(MIN(limits.megabytes << 10, memory.rlim_cur >> 10));
    const char *const first[] = {SHELL, "-c", SCRIPT, "sh", seconds.text, kilobytes.text};
    size_t n_words = 0;
    while (request.words[n_words])
        n_words++;
    const char **words = calloc(COUNT_OF(first) + n_words + 1, sizeof *words);
    if (!words)
        return ENOMEM;
    memcpy(words, first, sizeof first);
    memcpy(words + COUNT_OF(first), request.words, n_words * sizeof *words);
    request.words = words;
    int code = spawn(request, process);
    free(words);
    return code;
}

int program_start(const program_request *request, program *started) {
    *started = (program){.lifeline = NO_FILE};
    int code =
        extend_lifeline(started, "read line; kill -s KILL 0", NULL, NEW_GROUP, &started->watcher);
    /* The terminal signals only our own group, so the relay stays in it. */
    if (!code && request->is_interruptible)
        code = extend_lifeline(started, "read line", NULL, OUR_GROUP, &started->relay);
    spawn_request own = {
        .words = request->words, .folder = request->folder, .group = started->watcher};
    for (size_t i = 0; i < N_PROGRAM_FILES; i++)
        own.descriptors[i] = request->files[i] ? fileno(request->files[i]) : NO_FILE;
    if (!code)
        code = request->limits ? spawn_with_limits(own, *request->limits, &started->process)
                               : spawn(own, &started->process);
    if (code)
        program_wait(started);
    return code;
}

/* The pause lets the watchers end the programs that write into the folder. */
int program_start_remover(const char *folder, program *started) {
    static const char SCRIPT[] = "read line; command -p sleep 1; command -p rm -rf -- \"$1\"";
    *started = (program){.lifeline = NO_FILE};
    int code = extend_lifeline(started, SCRIPT, folder, NEW_GROUP, &started->watcher);
    if (code)
        program_wait(started);
    return code;
}

bool was_ended_by(int status, int signal_number) {
    return status > 0 && WIFSIGNALED(status) && WTERMSIG(status) == signal_number;
}

static int reap(pid_t process) {
    int status = -1;
    while (process && waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void program_kill(const program *p) {
    if (p->watcher)
        kill(-p->watcher, SIGKILL);
}

/* A fork of this process may hold the lifeline too, so closing it would not be enough. */
int program_wait(program *p) {
    int status = reap(p->process);
    program_kill(p);
    if (p->relay)
        kill(p->relay, SIGKILL);
    reap(p->watcher);
    reap(p->relay);
    if (p->lifeline != NO_FILE)
        close(p->lifeline);
    *p = (program){.lifeline = NO_FILE};
    return status;
}
