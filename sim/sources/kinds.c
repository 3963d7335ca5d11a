#include "sim/sources/kinds.h"

#define LIST_SOURCE_KIND(name) &(name),

const source_kind *source_kind_at(size_t index) {
    static const source_kind *const KINDS[] = {EACH_SOURCE_KIND(LIST_SOURCE_KIND) NULL};
    return index < COUNT_OF(KINDS) ? KINDS[index] : NULL;
}

const stochsim_topic *stochsim_source_at(size_t index) {
    return source_kind_at(index) ? &source_kind_at(index)->topic : NULL;
}
