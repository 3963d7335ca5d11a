/* The parts of the sums in designs that pass streams between layers. A design's plan_sum sets the
 * stage's `counting`, calls one of the scale_ functions, and then chooses an adder. */
#ifndef SCE_NETWORKS_ADDERS_H
#define SCE_NETWORKS_ADDERS_H

#include "sce/networks/designs/design.h"
#include "sim/settings/row.h"

/* Options that several of these designs offer. */
#define RELU_BITS_OPTION \
    DESIGN_OPTION("relu_bits", relu_bits, WHOLE("N", "auto", 1, 16, "a rectifier's counter"))
#define STATES_OPTION                                                                      \
    DESIGN_OPTION("states", n_states, WHOLE("N", "auto", 2, 1 << 28, "of Btanh or Stanh"), \
                  .parse = check_states)
stochsim_status check_states(const char *text, void *member, stochsim_error *error);

bool is_next(const layer_planner *p, stochsim_layer_kind kind);
bool is_tanh_or_sigmoid_next(const layer_planner *p);

/* Each of these chooses the scales of the weights and of the result, and encodes the weights.
 * The first is for an adder that gives the sum itself, and clips it. The second is for one that
 * divides the sum by the fan-in. The third is for a last layer, whose counts are added up; it needs
 * no adder. */
stochsim_status scale_clipped_sum(const layer_planner *p);
stochsim_status scale_divided_sum(const layer_planner *p);
stochsim_status scale_accumulated_sum(const layer_planner *p, const char *hardware);

/* For a sum that a tanh or sigmoid follows, which a saturating counter computes. It sets *half to
 * half of the states that give the model's gain. If the counter is fitted, `enough` may first raise
 * that number for this fan-in, and the weight scale rises with it. */
stochsim_status scale_tanh_sum(const layer_planner *p, double (*enough)(double half, double fan_in),
                               double *half);
/* Whether calibration chooses the counter's states. */
bool is_tanh_fitted(const layer_planner *p);
stochsim_status set_tanh_counter(const layer_planner *p, const char *hardware, double half,
                                 bool reads_before);

/* uSADD emits a 1 for every n ones, in either coding. */
adder_rule scaled_adder(uint32_t n);
/* uNSADD emits a 1 whenever the output owes one. */
adder_rule unscaled_adder(const layer_planner *p);
/* `hardware` says in a few words what computes the layer. */
void set_adder(layer *l, const char *hardware, adder_rule rule);

/* Makes the layer's result a stream whose value v stands for offset + scale * v. */
void give_streams(const layer_planner *p, double scale, double offset);

#endif
