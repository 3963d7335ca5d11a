/* Respells BLIF for Yosys, which knows no comment after a word, no indentation, no delays and no
 * external don't cares, and needs every .end. Lines keep their numbers. */
#ifndef SCE_MODULES_TIDY_H
#define SCE_MODULES_TIDY_H

#include "sim/support/files.h"

/* Gives bytes to free, or NULL if memory runs out. */
file_contents tidy_blif(const char *text);
/* The same for AIGER's text form, in which Yosys takes no empty line and no blank at a line's end.
 */
file_contents tidy_aiger(const char *text);

#endif
