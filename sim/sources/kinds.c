#include "sim/sources/kinds.h"

#define LIST_SOURCE_KIND(name) &(name),

const source_kind *source_kind_at(size_t index) {
    static const source_kind *const KINDS[] = {EACH_SOURCE_KIND(LIST_SOURCE_KIND) NULL};
    const source_kind *const *kind = KINDS;
    for (; *kind && index; index--)
        kind++;
    return *kind;
}

const stochsim_topic *stochsim_source_at(size_t index) {
    return source_kind_at(index) ? &source_kind_at(index)->topic : NULL;
}
