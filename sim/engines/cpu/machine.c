#include "sim/engines/cpu/machine.h"

const vector_path *vector_path_at(size_t index) {
    const vector_path *paths[4];
    size_t n_paths = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        paths[n_paths++] = &path_avx512;
    if (__builtin_cpu_supports("avx2"))
        paths[n_paths++] = &path_avx2;
#endif
    paths[n_paths++] = &path_baseline;
    paths[n_paths++] = &path_scalar;
    return index < n_paths ? paths[index] : NULL;
}
