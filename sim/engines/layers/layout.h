/* Where a segment's arrays lie in a workspace, and the launches that use them. */
#ifndef SCE_NETWORKS_LAYOUT_H
#define SCE_NETWORKS_LAYOUT_H

#include "sim/engines/layers/batch.h"

/* A column is position * n_samples + sample. */
typedef struct {
    uint32_t place, n_rows, n_positions, n_columns;
    uint32_t samples, positions; /* Each column's. */
} tensor;

typedef struct {
    tensor in, out;
    layer_stage stage; /* Its numbers, padding and selects count from the start of a page. */
    uint32_t totals;   /* A tally's state. */
    bool is_counted;
} placed_layer;

/* A page holds the shared numbers of one step. */
typedef struct {
    uint32_t n_samples;
    bool is_on_device;
    placed_layer *layers; /* By layer, for the whole network. */
    layer_stage generators;
    uint32_t lengths, pages, page_words, n_pages;
    uint64_t n_words; /* The places are good only if this is within MOST_WORKSPACE_WORDS. */
} layout;

/* Needs the first three members, and of the batch only its layers, lengths and sinks. */
void lay_out(const batch *b, layout *places);
/* A launch on each word of a tensor. */
layer_stage stage_over(const layout *places, tensor t, layer_stage stage);

#endif
