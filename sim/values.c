/* Between values, codes and counts; and the exact model's values. */
#include "sim/circuit.h"

#include <math.h>
#include <stdlib.h>

static bool may_be_exactly_one(const stochsim_input *input) {
    return !input->is_pixel && !input->is_kept && !input->is_position;
}

unsigned input_code_bits(const stochsim_input *input) {
    return input->n_bits + may_be_exactly_one(input);
}

/* Baseline x86 has no vector maximum. The top bit is set by just the codes past the limit. */
ALSO_FOR_AVX2 static bool has_code_past(uint32_t limit, const uint32_t *codes, size_t n_codes) {
    uint32_t any_bits = 0;
    for (size_t i = 0; i < n_codes; i++)
        any_bits |= codes[i] | (limit - codes[i]);
    return any_bits >> 31;
}

stochsim_status input_check_codes(const stochsim_input *input, const uint32_t *codes,
                                  size_t n_codes, stochsim_error *error) {
    uint32_t largest = 0, limit = (1U << input->n_bits) - !may_be_exactly_one(input);
    if (!has_code_past(limit, codes, n_codes))
        return STOCHSIM_OK;
    for (size_t i = 0; i < n_codes; i++)
        largest = MAX(largest, codes[i]);
    return INVALID(error, "the code of %s must be from 0 to %u, not %u; see stochsim_encode",
                   input->name, limit, largest);
}

stochsim_status circuit_check_codes(const stochsim_circuit *circuit, const uint32_t *codes,
                                    stochsim_error *error) {
    for (size_t i = 0; i < circuit->inputs.count; i++)
        TRY(input_check_codes(&circuit->inputs.items[i], &codes[i], 1, error));
    return STOCHSIM_OK;
}

double stochsim_input_value(const stochsim_input *input, double probability) {
    if (input->has_range)
        return fmin(input->low + probability * (input->high - input->low), input->high);
    return input->bipolar ? 2 * probability - 1 : probability;
}

stochsim_status stochsim_encode(const stochsim_input *input, double value, uint32_t *code,
                                stochsim_error *error) {
    double low = input->has_range ? input->low : -input->bipolar,
           high = input->has_range ? input->high : 1;
    double probability = (value - low) / (high - low);
    if (!(value >= low && value <= high))
        return INVALID(error, "%s must be from %s to %s, not %s%s", input->name,
                       text_of_number(low).text, text_of_number(high).text,
                       isnan(value) ? "NaN" : text_of_number(value).text,
                       input->is_pixel ? "; a pixel's value is its grey level / 256" : "");
    *code = (uint32_t)rint(probability * (double)(1U << input->n_bits));
    *code = MIN(*code, low_bits(input_code_bits(input)));
    return STOCHSIM_OK;
}

double stochsim_decode(const stochsim_input *input, uint32_t code) {
    double probability = input->is_mask_pixel ? code : code / (double)(1U << input->n_bits);
    return stochsim_input_value(input, probability);
}

double stochsim_output_value(const stochsim_output *output, double count, uint32_t length) {
    double mean = count / (output->is_kept ? 1U << output->n_bits : length);
    return output->offset + output->scale * (output->bipolar ? 2 * mean - 1 : mean);
}

stochsim_status stochsim_exact_batch(const stochsim_circuit *circuit, stochsim_model_batch *batch,
                                     stochsim_error *error) {
    for (size_t i = 0; i < circuit->outputs.count * batch->n_points; i++)
        batch->exact[i] = NAN;
    if (!circuit->compute_model)
        return STOCHSIM_OK;
    stochsim_error cause = {"the exact model failed"};
    pthread_mutex_lock(circuit->model_lock);
    stochsim_status status = circuit->compute_model(circuit->model.state, batch, &cause);
    pthread_mutex_unlock(circuit->model_lock);
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s", cause.message);
}

stochsim_status stochsim_exact(const stochsim_circuit *circuit, const uint32_t *codes,
                               double *values, stochsim_error *error) {
    for (size_t o = 0; o < circuit->outputs.count; o++)
        values[o] = NAN;
    TRY(circuit_check_codes(circuit, codes, error));
    double *inputs = calloc(circuit->inputs.count + 1, sizeof *inputs);
    if (!inputs)
        return NO_MEMORY(error);
    for (size_t i = 0; i < circuit->inputs.count; i++)
        inputs[i] = stochsim_decode(&circuit->inputs.items[i], codes[i]);
    stochsim_status status =
        stochsim_exact_batch(circuit, &(stochsim_model_batch){1, inputs, .exact = values}, error);
    free(inputs);
    return status;
}

stochsim_status stochsim_encode_all(const stochsim_input *input, const double *values,
                                    size_t n_values, uint32_t *codes, size_t *bad,
                                    stochsim_error *error) {
    for (*bad = 0; *bad < n_values; ++*bad)
        TRY(stochsim_encode(input, values[*bad], &codes[*bad], error));
    return STOCHSIM_OK;
}

void stochsim_decode_all(const stochsim_input *input, const uint32_t *codes, size_t n_codes,
                         double *values) {
    for (size_t i = 0; i < n_codes; i++)
        values[i] = stochsim_decode(input, codes[i]);
}

void stochsim_output_values(const stochsim_output *output, const uint64_t *counts, size_t n_counts,
                            uint32_t length, double *values) {
    for (size_t i = 0; i < n_counts; i++)
        values[i] = stochsim_output_value(output, (double)counts[i], length);
}

stochsim_status stochsim_value_of_truth(const stochsim_output *output, bool is_true, double *value,
                                        stochsim_error *error) {
    double zeros = stochsim_output_value(output, 0, 1), ones = stochsim_output_value(output, 1, 1);
    if (output->is_mask && (output->above < 0 || output->above >= 1))
        return INVALID(error,
                       "true and false stand for 1 and 0, which `above` = %s cannot tell apart; "
                       "return the value of '%s'",
                       text_of_number(output->above).text, output->name);
    *value = output->is_mask ? is_true : is_true ? MAX(zeros, ones) : MIN(zeros, ones);
    return STOCHSIM_OK;
}
