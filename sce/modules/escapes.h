/* Slang fails on a module or an instance with an escaped name, such as \C17.iscas. So Yosys gets
 * each such name spelt as a plain one, and what it writes is spelt back. */
#ifndef SCE_MODULES_ESCAPES_H
#define SCE_MODULES_ESCAPES_H

#include "sce/modules/tokens.h"
#include "sim/support/files.h"

/* Both take a name without its backslash. Yosys's own cells, such as $_AND_, keep their names. */
bool needs_respelling(span name);
void write_plain_name(span name, FILE *file);
/* Restores the names in JSON text. */
void restore_names(file_contents *json);

#endif
