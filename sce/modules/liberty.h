/* Finds and unpacks a cell library in Liberty format. Yosys and OpenSTA parse it. */
#ifndef SCE_MODULES_LIBERTY_H
#define SCE_MODULES_LIBERTY_H

#include "sim/support/files.h"

/* The library's name in a temporary folder, and the command by which Yosys gets its cells' logic.
 */
#define LIBERTY_FILE "cells.lib"
#define READ_LIBERTY \
    "read_liberty -ignore_miss_func -ignore_miss_dir -ignore_miss_data_latch " LIBERTY_FILE "\n"

/* Reads the file that stochsim_liberty_path gives for the name, without its comments. An error
 * starts with the name. */
stochsim_status read_liberty(const char *name, file_contents *contents, stochsim_error *error);
/* Whether the name stands in the library as a cell's would. */
bool liberty_mentions(const char *text, const char *name);

#endif
