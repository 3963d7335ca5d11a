/* Respells the files of $readmemh and $readmemb. Yosys takes anything in them for a word, misreads
 * some comments, and reads no further once it has the memory's last word. */
#ifndef SCE_MODULES_MEMORY_FILES_H
#define SCE_MODULES_MEMORY_FILES_H

#include "sim/support/support.h"

/* Writes the words without comments, and in the order of their addresses. Sets *is_reordered if
 * the file had another order. An error starts with the line. */
stochsim_status write_memory_file(const char *text, FILE *file, bool *is_reordered,
                                  stochsim_error *error);

#endif
