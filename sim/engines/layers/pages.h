/* Writes the numbers that all samples share, as the kernels read them. */
#ifndef SIM_LAYERS_PAGES_H
#define SIM_LAYERS_PAGES_H

#include "sim/engines/layers/layout.h"

typedef struct {
    sequence *sequences;
    uint32_t *steps_done;            /* For each source, the steps that it has been through. */
    uint32_t (*planes)[STEP_CYCLES]; /* Each source's latest step, from its lowest bit up. */
} page_writer;

/* Check memory->failed afterwards. */
page_writer page_writer_new(const layer_sources *sources, arena *memory);
void restart_pages(page_writer *writer, const layer_batch *b);
/* The steps must come in order. */
void write_page(page_writer *writer, const layer_batch *b, const step_layout *places, uint32_t step,
                uint32_t *page);

#endif
