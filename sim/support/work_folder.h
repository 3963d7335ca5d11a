/* A temporary folder for the files of a program that we start. It is removed even if this process
 * is killed. */
#ifndef SIM_WORK_FOLDER_H
#define SIM_WORK_FOLDER_H

#include "sim/support/arena.h"
#include "sim/support/files.h"
#include "sim/support/program.h"

/* A name in the folder may climb out of it by this many `..`, and is still removed with it. */
enum { MOST_FOLDERS_UP = 8 };
/* This path leads as many folders down. */
#define FOLDERS_DOWN "_/_/_/_/_/_/_/_"

typedef struct {
    arena memory;
    const char *root, *path; /* The path is FOLDERS_DOWN below the root. */
    program remover;
} work_folder;

/* Call work_folder_remove afterwards, even if this fails. */
stochsim_status work_folder_make(work_folder *folder, stochsim_error *error);
void work_folder_remove(work_folder *folder);

/* Whether a name is relative, and climbs no more than MOST_FOLDERS_UP. */
bool stays_near(const char *name);
/* Makes the folders that the name needs, and opens the file for writing and reading. */
stochsim_status work_file_create(work_folder *folder, const char *name, FILE **file,
                                 stochsim_error *error);
/* Closes such a file, and fails if any of it could not be written. */
stochsim_status work_file_finish(FILE *file, stochsim_error *error);
stochsim_status work_file_write(work_folder *folder, const char *name, const char *text,
                                stochsim_error *error);
/* Returns NULL if there is no such file. */
FILE *work_file_open(work_folder *folder, const char *name);
stochsim_status work_file_read(work_folder *folder, const char *name, size_t most_megabytes,
                               file_contents *contents, stochsim_error *error);

/* Runs a program there to its end, with its standard output and error in two files of the folder.
 * Sets *outcome to what program_wait gives. */
stochsim_status work_folder_run(work_folder *folder, const char *const *words,
                                program_limits limits, const char *output_name,
                                const char *log_name, int *outcome, stochsim_error *error);

#endif
