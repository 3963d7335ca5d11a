/* Recognises the files of sweeps, whose rows may have taken days to compute. */
#ifndef APPS_SWEEP_FILES_H
#define APPS_SWEEP_FILES_H

typedef enum { NO_SWEEP, SWEEP_OF_COMMAND, SWEEP_OF_PYTHON } sweep_file_kind;

/* Judges by the header, also after a spreadsheet has saved the file in its own way. */
sweep_file_kind kind_of_sweep_file(const char *path);

#endif
