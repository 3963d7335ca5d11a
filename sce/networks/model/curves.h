/* The layers that change each value by itself. */
#ifndef SCE_NETWORKS_CURVES_H
#define SCE_NETWORKS_CURVES_H

#include "sce/networks/network.h"

/* For one sample. `out` may be `in`. */
void apply_curve(const layer *l, const double *in, double *out);

#endif
