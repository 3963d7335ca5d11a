#include "sim/faults/run_numbers.h"

stochsim_status run_numbers_from(const settings *values, uint32_t length, run_numbers *numbers,
                                 stochsim_error *error) {
    *numbers = (run_numbers){values->seed, values->lfsr_starts, .length = length};
    double rate = values->fault_rate, run = values->burst_length;
    rate_encode(rate, numbers->rates[RATE_FAULT]);
    if (values->fault_model != FAULT_BURST)
        return STOCHSIM_OK;
    if (rate > run / (run + 1))
        return INVALID(error,
                       "bursts of mean length %s can cover at most %s of the cycles, not %s; "
                       "lower fault-rate or raise burst-length",
                       text_of_number(run).text, text_of_number(run / (run + 1)).text,
                       text_of_number(rate).text);
    double enter = rate / (1 - rate) / run;
    if (enter > 0 && enter < MIN_FAULT_RATE / 1024)
        return INVALID(error, "fault-rate / burst-length must be at least 1e-18");
    rate_encode(MIN(enter, 1), numbers->rates[RATE_BURST_ENTER]);
    rate_encode(1 / run, numbers->rates[RATE_BURST_LEAVE]);
    return STOCHSIM_OK;
}
