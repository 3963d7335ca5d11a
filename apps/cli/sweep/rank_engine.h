/* Divides a machine's GPUs and processors among the ranks on it. */
#ifndef APPS_RANK_ENGINE_H
#define APPS_RANK_ENGINE_H

#include "apps/cli/choices.h"
#include "apps/cli/sweep/ranks.h"

stochsim_engine *engine_for_rank(const arguments *args, rank_info ranks);

#endif
