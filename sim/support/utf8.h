/* File names and Lua strings are any bytes, and CSV is UTF-8. */
#ifndef SIM_UTF8_H
#define SIM_UTF8_H

#include "sim/support/support.h"

/* The bytes before the first that is not UTF-8, or before the end. */
size_t valid_utf8_bytes(const char *text);
/* Text to free, in which each such byte is written as \xNN; NULL when memory runs out. */
char *as_utf8(const char *text);

#endif
