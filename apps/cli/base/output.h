/* Writes files that appear whole or not at all. They never replace an input, each other, or a
 * sweep's file. */
#ifndef APPS_OUTPUT_H
#define APPS_OUTPUT_H

#include "apps/cli/base/base.h"
#include "apps/lib/tables/csv.h"

typedef struct output {
    FILE *file;
    char *path;      /* The name that messages give. */
    char *temporary; /* Where it is written; NULL for a device or a pipe, which is written directly.
                      */
    char *target;    /* The name that it takes at the end, with links resolved. */
    bool has_header;
    struct output *next;
} output;

/* Call before any thread starts. A signal then ends the program as `die` does. */
void outputs_watch_signals(void);
/* Sets the end of the message that is shown after a signal. The text must be kept. */
void advise_on_interruption(const char *text);
/* Until end_deferral, a first signal only calls `cancel`, on another thread, so that the command
 * can write what it has. end_deferral then ends the process as that signal would have. */
void defer_interruption(void (*cancel)(void *context), void *context);
void end_deferral(void);

/* Each dies if the file has been claimed as an output, or is both an input and an output. */
void guard_input(const char *path);
/* This one also dies if the file is a sweep's. */
void claim_output(const char *path);
/* Dies if the file is a sweep's, unless allow_sweep_file has named it. */
void protect_sweep_file(const char *path);
/* Exempts the --csv of the sweep that is running, unless Python wrote it. The text must last. */
void allow_sweep_file(const char *path);

/* For an output whose name we derive. Besides, both die if a file is there that `is_ours` does not
 * recognise, unless overwriting is allowed. The first claims nothing. */
void check_derived_output(const char *path, bool (*is_ours)(const char *path));
void claim_derived_output(const char *path, bool (*is_ours)(const char *path));
void allow_overwriting(void);

/* Says whether the file has been guarded as an input, under any name. */
bool is_input(const char *path);
void make_folder(const char *path);
/* Dies now if a file that is to be written later could not be. */
void check_folder_of(const char *path);

/* Whether it is "-", a device or the like, which cannot be replaced or read back. */
bool is_stream_path(const char *path);
/* Both remove the temporary files that killed runs have left in a folder. */
void clear_stale_files(const char *folder);
void clear_stale_files_beside(const char *path);

/* The path "-" is stdout. These die on failure; any thread may call them. */
output *output_open(const char *path);
/* Claims and opens a file. Returns NULL if the path is NULL. */
output *output_claim(const char *path);
void output_check(const output *out);
void output_flush(const output *out);
/* Shows what has been printed, on stdout or stderr, before a long wait. */
void show_printed(FILE *stream);
/* Both write CSV, with the header if the file has none yet, and do nothing if `out` is NULL. */
void output_open_row(output *out, stochsim_table *table);
void output_rows(output *out, const stochsim_table *table);
void output_finish(output *out);

/* Opens a file that is to grow by rows, and locks it. Dies if another run has locked it. */
int open_locked(const char *path, int flags);
/* Adds bytes to an open file, all of them or none, whatever signal comes. */
void append_whole(int descriptor, const char *path, const char *bytes, size_t n_bytes);

#endif
