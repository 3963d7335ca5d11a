/* The text of the option `source`. It is one description, which serves all the sources that a
 * circuit leaves to the run, or a list with a description for each.
 *
 *     list        = description { "/" description }
 *     description = ( KIND | "copy" ) { ":" OPTION [ "=" VALUE ] }
 *
 * Besides its own options, a kind takes those of its wiring: order, invert and delay. */
#ifndef SIM_SOURCE_LIST_H
#define SIM_SOURCE_LIST_H

#include "sim/sources/source.h"

enum { MOST_LISTED_SOURCES = 1024, MOST_DESCRIPTION_BYTES = 512 };

/* Checks a whole text, and gives its first source. */
stochsim_status source_list_check(const char *text, number_source *first, stochsim_error *error);
/* Gives the source of this index. In a copy, copy_of is then a place in the list, from 1. */
stochsim_status source_list_at(const char *text, size_t index, number_source *source,
                               stochsim_error *error);
/* Fails if the text is a list, and not of this many sources. */
stochsim_status source_list_check_count(const char *text, size_t n_sources, stochsim_error *error);

/* Writes the options that are set, in a fixed order and in at most MOST_DESCRIPTION_BYTES. Returns
 * the place of the closing null. */
char *spell_description(const number_source *source, char *text);

#endif
