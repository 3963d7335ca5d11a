/* The constructions that the literature knows, as far as a search's space allows them. A blind
 * search seldom finds them: one register read in both orders is 1 in 160 million of the choices of
 * seed, taps and order for two registers of 8 bits. */
#ifndef SCE_SEARCH_KNOWN_H
#define SCE_SEARCH_KNOWN_H

#include "sce/search/space.h"

/* Sets `choice` to the construction of this index, or returns false past the last. The most
 * promising come first, and several may be equal. */
bool known_choice(const search_space *space, size_t index, uint32_t *choice);

#endif
