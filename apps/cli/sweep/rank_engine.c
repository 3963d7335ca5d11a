#include "apps/cli/sweep/rank_engine.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static long count_allowed_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

stochsim_engine *engine_for_rank(const arguments *args, rank_info ranks) {
    named_text overrides[2] = {{"local-rank", KEPT_TEXT("%zu", ranks.local_rank)}};
    size_t n_overrides = 1;
    if (ranks.n_local_ranks > 1 && !flag(args, "threads") && !getenv("OMP_NUM_THREADS")) {
        long share = sysconf(_SC_NPROCESSORS_ONLN) / (long)ranks.n_local_ranks;
        overrides[n_overrides++] =
            (named_text){"threads", KEPT_TEXT("%ld", MAX(MIN(share, count_allowed_cores()), 1))};
    }
    return engine_from(args, (named_list){overrides, .count = n_overrides});
}
