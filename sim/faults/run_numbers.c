#include "sim/faults/run_numbers.h"

static stochsim_status encode_rates(const settings *values, double rate,
                                    uint32_t rates[][RATE_WORDS], stochsim_error *error) {
    double run = values->burst_length;
    rate_encode(rate, rates[RATE_FAULT]);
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
    rate_encode(MIN(enter, 1), rates[RATE_BURST_ENTER]);
    rate_encode(1 / run, rates[RATE_BURST_LEAVE]);
    return STOCHSIM_OK;
}

stochsim_status run_numbers_from(const settings *values, const rate_multiples *multiples,
                                 uint32_t length, run_numbers *numbers, stochsim_error *error) {
    const double slack = 1 + 1e-12; /* For a product that is meant to be exactly at a limit. */
    *numbers = (run_numbers){.seed = values->seed, .length = length};
    for (size_t m = 0; m < multiples->count; m++) {
        double rate = values->fault_rate * multiples->values[m];
        if (rate > slack || (values->fault_rate > 0 && rate * slack < MIN_FAULT_RATE))
            return INVALID(
                error, "fault-rate %s times the multiple %s in fault-sites must be from 1e-15 to 1",
                text_of_number(values->fault_rate).text, text_of_number(multiples->values[m]).text);
        TRY(encode_rates(values, MIN(rate, 1), numbers->rates + m * RATES_OF_A_MULTIPLE, error));
    }
    return STOCHSIM_OK;
}
