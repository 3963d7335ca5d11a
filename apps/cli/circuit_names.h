/* What a circuit's name on the command line stands for: something built in, or a file. */
#ifndef APPS_CIRCUIT_NAMES_H
#define APPS_CIRCUIT_NAMES_H

#include "apps/cli/io/file.h"

/* The full name of the element or built-in circuit, or NULL for a file. A file comes before a
 * built-in of its name, unless a filter's form is given. `form` may be NULL; this dies if there is
 * no such form. */
const char *built_in_meant(const char *name, const char *form);
/* Dies, with the nearest name among elements and circuits if this does not look like a file's. */
file_contents read_circuit_file(const char *path);

#endif
