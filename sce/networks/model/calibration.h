/* Runs the floating-point model on the calibration samples, and keeps what later runs need of that.
 */
#ifndef SCE_NETWORKS_CALIBRATION_H
#define SCE_NETWORKS_CALIBRATION_H

#include "sce/networks/model/ranges.h"

/* Finds the ranges as find_ranges does. If the design needs them, it also gives each layer with
 * weights the surveys of its input channels, and the network the samples on which corrections are
 * measured. */
stochsim_status calibrate(stochsim_network *network, size_t n_samples, const double *inputs,
                          value_range *ranges, stochsim_error *error);
/* The mean of each channel of one sample's result. */
void average_channels(const layer *l, const double *values, double *means);

#endif
