#include "sce/networks/model/buffers.h"

static bool works_in_place(const layer *l) {
    stochsim_layer_kind kind = l->given.kind;
    return !has_windows(l) && !is_adaptive_pool(l) && kind != STOCHSIM_ACTIVATION &&
           kind != STOCHSIM_CONCATENATE && kind != STOCHSIM_TRANSPOSE && kind != STOCHSIM_PAD &&
           count_values(l->in) == count_values(l->out);
}

/* `free_after` is, for each buffer, the last layer that reads what it holds. */
static size_t choose_buffer(const stochsim_network *network, size_t index,
                            const size_t *free_after) {
    const layer *l = &network->layers[index];
    if (works_in_place(l) && l->inputs[0] != NOWHERE &&
        free_after[network->layers[l->inputs[0]].buffer] == index)
        return network->layers[l->inputs[0]].buffer;
    size_t buffer = 0;
    while (buffer < network->n_buffers && free_after[buffer] >= index)
        buffer++;
    return buffer;
}

stochsim_status assign_buffers(stochsim_network *network, stochsim_error *error) {
    size_t *free_after = ARENA_ARRAY(&network->memory, size_t, network->n_layers);
    network->buffer_sizes = ARENA_ARRAY(&network->memory, size_t, network->n_layers);
    if (!free_after || !network->buffer_sizes)
        return NO_MEMORY(error);
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        network->layers[i].last_reader = i;
        for (size_t k = 0; k <= has_two_inputs(l); k++)
            if (l->inputs[k] != NOWHERE)
                network->layers[l->inputs[k]].last_reader = i;
    }
    for (size_t i = 0; i < network->n_layers; i++) {
        layer *l = &network->layers[i];
        l->buffer = choose_buffer(network, i, free_after);
        free_after[l->buffer] = l->last_reader;
        network->n_buffers = MAX(network->n_buffers, l->buffer + 1);
        network->buffer_sizes[l->buffer] =
            MAX(network->buffer_sizes[l->buffer], count_values(l->out));
    }
    return STOCHSIM_OK;
}

size_t values_in_buffers(const stochsim_network *network) {
    size_t n_values = 0;
    for (size_t i = 0; i < network->n_buffers; i++)
        n_values += network->buffer_sizes[i];
    return n_values;
}

double **make_buffers(const stochsim_network *network, size_t n_samples, arena *memory) {
    double **buffers = ARENA_ARRAY(memory, double *, network->n_buffers);
    double **by_layer = ARENA_ARRAY(memory, double *, network->n_layers);
    for (size_t i = 0; buffers && i < network->n_buffers; i++)
        buffers[i] = ARENA_ROOM(memory, double, n_samples * network->buffer_sizes[i]);
    for (size_t i = 0; buffers && by_layer && i < network->n_layers; i++)
        by_layer[i] = buffers[network->layers[i].buffer];
    return by_layer;
}
