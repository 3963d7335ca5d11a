/* Starts other programs, such as Yosys and FFmpeg. A program and all that it starts form a process
 * group, which is killed when this process ends in any way. Any thread may start or wait for one.
 */
#ifndef SIM_PROGRAM_H
#define SIM_PROGRAM_H

#include "sim/support/support.h"

#include <sys/types.h>

enum { N_PROGRAM_FILES = 4 };

/* These hold for each process of the group. macOS does not enforce the limit on memory. */
typedef struct {
    uint64_t cpu_seconds; /* Past this, the process gets SIGXCPU. */
    /* Past this much writable memory, its allocations fail. A limit on the address space would not
     * do, as WebAssembly reserves many gigabytes that it never uses. */
    uint64_t megabytes;
} program_limits;

typedef struct {
    /* Its name, which is sought on the PATH, then its arguments, then NULL. */
    const char *const *words;
    const char *folder; /* Where it runs; NULL for the current folder. */
    /* Its standard input, output and error, and its descriptor 3. NULL stands for /dev/null. */
    FILE *files[N_PROGRAM_FILES];
    const program_limits *limits; /* NULL for none. */
    /* Whether Ctrl-C ends it even when this process catches the signal and lives on. */
    bool is_interruptible;
} program_request;

typedef struct {
    pid_t process;
    pid_t watcher; /* It leads the group, and kills it when its input closes. */
    pid_t relay;   /* It passes Ctrl-C on to the watcher. It is 0 if there is none. */
    int lifeline;  /* The pipe whose closing tells them that this process has ended. */
} program;

/* Returns 0 or an error number. After 0, call program_wait once. A program with limits is started
 * by a shell, so if it cannot be run, it exits with 126 or 127 in place of an error here. */
int program_start(const program_request *request, program *started);
/* Waits for its end, and kills any children that it left. Returns the status as waitpid gives it,
 * or -1 if that is lost because this process ignores SIGCHLD. */
int program_wait(program *p);
/* Kills it and its children. program_wait must still follow. */
void program_kill(const program *p);

/* Whether a status from program_wait says that this signal ended the program. */
bool was_ended_by(int status, int signal_number);

/* Has a folder removed if this process ends before it calls program_wait. */
int program_start_remover(const char *folder, program *started);

/* Makes a pipe that programs inherit only through a request's `files`. Returns 0 or an error
 * number. */
int open_pipe(FILE **reader, FILE **writer);

#endif
