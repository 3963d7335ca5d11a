#include "apps/cli/base/output.h"

#include "apps/cli/base/sweep_files.h"
#include "sim/support/name_set.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock;
static output *unfinished;
static const char *_Atomic interruption_advice = "";
static arena identities;
static name_set inputs, claimed;
static const char *own_sweep_file = "";
static bool may_overwrite;

/* Removes unfinished files, and lets no thread start or finish another. */
static void outputs_abandon(void) {
    pthread_mutex_lock(&lock);
    for (const output *out = unfinished; out; out = out->next)
        unlink(out->temporary);
}

static _Noreturn void end_by_signal(int number) {
    sigset_t only;
    outputs_abandon();
    dprintf(STDERR_FILENO, "%sstochsim: interrupted; finished files and rows are kept%s\n",
            isatty(STDERR_FILENO) ? "\r\033[K" : "", interruption_advice);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(EXIT_FAILURE);
}

static struct {
    void (*cancel)(void *context);
    void *context;
    int signal_number; /* It is 0 until a signal has been put off. */
} deferral;

static void *await_signal(void *signals) {
    for (int number = 0;;) {
        sigwait(signals, &number);
        pthread_mutex_lock(&lock);
        if (!deferral.cancel || deferral.signal_number)
            end_by_signal(number);
        deferral.signal_number = number;
        deferral.cancel(deferral.context);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

void defer_interruption(void (*cancel)(void *context), void *context) {
    pthread_mutex_lock(&lock);
    deferral.cancel = cancel;
    deferral.context = context;
    pthread_mutex_unlock(&lock);
}

void end_deferral(void) {
    pthread_mutex_lock(&lock);
    deferral.cancel = NULL;
    if (deferral.signal_number)
        end_by_signal(deferral.signal_number);
    pthread_mutex_unlock(&lock);
}

void advise_on_interruption(const char *text) {
    interruption_advice = text;
}

void outputs_watch_signals(void) {
    static sigset_t signals;
    const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    /* The lock is recursive, since `die` takes it, and a thread that holds it may have to die. */
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &recursive);
    before_dying(outputs_abandon);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction inherited;
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, await_signal, &signals) != 0)
        die("out of memory");
    pthread_detach(watcher);
}

static char *folder_of(const char *path) {
    return format_text("%.*s.", (int)(base_name(path) - path), path);
}

/* Returns text that is equal for any two names of one file, whether or not that exists yet. Returns
 * NULL for a device, a pipe, or a name in a missing folder. */
static char *identify(const char *path) {
    struct stat info;
    if (stat(path, &info) == 0)
        return S_ISREG(info.st_mode)
                   ? format_text("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino)
                   : NULL;
    char *folder = folder_of(path);
    bool has_folder = stat(folder, &info) == 0;
    free(folder);
    return has_folder ? format_text("%ju:%ju/%s", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino,
                                    base_name(path))
                      : NULL;
}

static _Noreturn void refuse_input_as_output(const char *path) {
    die("%s: an output would overwrite this input; choose another name or folder", path);
}

static void register_file(const char *path, bool is_output) {
    char *identity = same(path, "-") ? NULL : identify(path);
    if (!identity)
        return;
    bool is_claimed = name_set_find(&claimed, identity) != SIZE_MAX;
    bool is_guarded = name_set_find(&inputs, identity) != SIZE_MAX;
    if (is_output ? is_guarded : is_claimed)
        refuse_input_as_output(path);
    if (is_claimed)
        die("%s: two outputs would have this name", path);
    if (!is_guarded)
        name_set_add(is_output ? &claimed : &inputs, &identities, identity);
    require_memory(&identities);
    free(identity);
}

bool is_input(const char *path) {
    char *identity = identify(path);
    bool is_known = identity && name_set_find(&inputs, identity) != SIZE_MAX;
    free(identity);
    return is_known;
}

void guard_input(const char *path) {
    register_file(path, false);
}

void allow_overwriting(void) {
    may_overwrite = true;
}

void allow_sweep_file(const char *path) {
    own_sweep_file = path;
}

void protect_sweep_file(const char *path) {
    sweep_file_kind kind = same(path, "-") ? NO_SWEEP : kind_of_sweep_file(path);
    if (kind == SWEEP_OF_PYTHON || (kind == SWEEP_OF_COMMAND && !same(path, own_sweep_file)))
        die("%s: holds a sweep's results%s; choose another name, or remove it", path,
            kind == SWEEP_OF_PYTHON ? ", from Python's sc.sweep" : "");
}

void claim_output(const char *path) {
    register_file(path, true);
    protect_sweep_file(path);
}

/* An empty file, which a power cut can leave, holds nothing to lose. */
void check_derived_output(const char *path, bool (*is_ours)(const char *path)) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return;
    if (is_input(path))
        refuse_input_as_output(path);
    errno = 0;
    if (!info.st_size || is_ours(path))
        return;
    if (errno == ENOMEM)
        die("out of memory");
    protect_sweep_file(path);
    if (!may_overwrite)
        die("%s: exists, and nothing shows that stochsim wrote it; choose another folder, or add "
            "--overwrite to replace it",
            path);
}

void claim_derived_output(const char *path, bool (*is_ours)(const char *path)) {
    check_derived_output(path, is_ours);
    register_file(path, true);
}

void make_folder(const char *path) {
    char *part = format_text("%s/", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            die("%s: cannot make this folder: %s", part, strerror(errno));
        *slash = '/';
    }
    free(part);
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode))
        die("%s: is not a folder", path);
}

/* The shell opened the file behind such a name, and may send more to it, so it is not replaced. */
static bool names_a_descriptor(const char *path) {
    return same(path, "/dev/stderr") || starts_with(path, "/dev/fd/") ||
           starts_with(path, "/proc/");
}

bool is_stream_path(const char *path) {
    struct stat info;
    return same(path, "-") || names_a_descriptor(path) ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode));
}

void check_folder_of(const char *path) {
    char *folder = folder_of(path);
    if (access(path, W_OK) != 0 && access(folder, W_OK) != 0)
        die("%s: cannot write: %s", path, strerror(errno));
    free(folder);
}

output *output_open(const char *path) {
    static unsigned n_opened;
    output *out = NEW(output, 1);
    struct stat info;
    bool exists = stat(path, &info) == 0;
    out->path = format_text("%s", same(path, "-") ? "standard output" : path);
    if (is_stream_path(path)) {
        out->file = same(path, "-") ? stdout : fopen(path, "ae");
    } else if (!exists || access(path, W_OK) == 0) {
        out->target = exists ? present(realpath(path, NULL)) : format_text("%s", path);
        pthread_mutex_lock(&lock);
        out->temporary =
            format_text("%.*s.stochsim-%d-%u.tmp", (int)(base_name(out->target) - out->target),
                        out->target, (int)getpid(), n_opened++);
        out->file = fopen(out->temporary, "we");
        out->next = unfinished;
        unfinished = out;
        pthread_mutex_unlock(&lock);
        if (out->file)
            flock(fileno(out->file), LOCK_EX | LOCK_NB);
    }
    if (!out->file)
        die("%s: cannot write: %s", path, strerror(errno));
    if (exists && out->temporary)
        fchmod(fileno(out->file), info.st_mode & 0777);
    return out;
}

/* A run holds a lock on each of its temporary files, so one that can be locked has been left. */
void clear_stale_files(const char *folder) {
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (fnmatch(".stochsim-[0-9]*-[0-9]*.tmp", entry->d_name, 0) != 0)
            continue;
        int descriptor = openat(dirfd(listing), entry->d_name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
        if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
        if (descriptor >= 0)
            close(descriptor);
    }
    if (listing)
        closedir(listing);
}

void clear_stale_files_beside(const char *path) {
    char *folder = folder_of(path);
    clear_stale_files(folder);
    free(folder);
}

int open_locked(const char *path, int flags) {
    struct stat info;
    int descriptor = open(path, flags | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || fstat(descriptor, &info) != 0)
        die("%s: cannot write: %s", path, strerror(errno));
    if (S_ISREG(info.st_mode) && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        die("%s: another sweep or job is writing this file", path);
    return descriptor;
}

output *output_claim(const char *path) {
    if (!path)
        return NULL;
    claim_output(path);
    return output_open(path);
}

void output_check(const output *out) {
    if (ferror(out->file))
        die("%s: cannot write: %s", out->path, strerror(errno));
}

void output_flush(const output *out) {
    fflush(out->file);
    output_check(out);
}

void show_printed(FILE *stream) {
    output_flush(
        &(output){stream, .path = stream == stdout ? "standard output" : "standard error"});
}

void output_open_row(output *out, stochsim_table *table) {
    if (!out)
        return;
    if (!out->has_header)
        csv_write_header(table, out->file);
    out->has_header = true;
    csv_write_open_row(table, out->file);
    require_memory(&table->memory);
    output_check(out);
}

void output_rows(output *out, const stochsim_table *table) {
    stochsim_error error;
    if (!out)
        return;
    must(stochsim_write_csv(table, !out->has_header, out->file, &error), &error);
    out->has_header = true;
    output_check(out);
}

void output_finish(output *out) {
    output_flush(out);
    /* A second descriptor keeps the temporary file locked until it has been renamed. */
    int lock_holder = out->temporary ? fcntl(fileno(out->file), F_DUPFD_CLOEXEC, 0) : -1;
    if (out->file != stdout && fclose(out->file) != 0)
        die("%s: cannot write: %s", out->path, strerror(errno));
    pthread_mutex_lock(&lock);
    if (out->temporary && rename(out->temporary, out->target) != 0)
        die("%s: cannot write: %s", out->path, strerror(errno));
    for (output **link = &unfinished; *link; link = &(*link)->next) {
        if (*link == out) {
            *link = out->next;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    if (lock_holder >= 0)
        close(lock_holder);
    free(out->path);
    free(out->target);
    free(out->temporary);
    free(out);
}

void append_whole(int descriptor, const char *path, const char *bytes, size_t n_bytes) {
    /* Holding the lock delays signals. A write to a pipe may block for ever, so it takes no lock.
     */
    off_t start = lseek(descriptor, 0, SEEK_END);
    if (start >= 0)
        pthread_mutex_lock(&lock);
    for (size_t done = 0; done < n_bytes;) {
        ssize_t n_written = write(descriptor, bytes + done, n_bytes - done);
        if (n_written < 0) {
            const char *cause = strerror(errno);
            bool is_mended = start >= 0 && ftruncate(descriptor, start) == 0;
            die("%s: cannot write: %s%s", path, cause,
                is_mended ? "; the rows so far are whole, and --resume continues" : "");
        }
        done += (size_t)n_written;
    }
    if (start >= 0)
        pthread_mutex_unlock(&lock);
}
