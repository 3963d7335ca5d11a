/* Writes the numbers that all samples share, as the kernels read them. */
#ifndef SCE_NETWORKS_PAGES_H
#define SCE_NETWORKS_PAGES_H

#include "sim/engines/layers/layout.h"

typedef struct {
    sequence *sequences;
    /* For each source: the step of its planes, plus 1; and those, from its lowest bit up. */
    uint32_t *steps_done, (*planes)[STEP_CYCLES];
} page_writer;

/* Check memory->failed afterwards. */
page_writer page_writer_new(const source_plan *sources, arena *memory);
void restart_pages(page_writer *writer, const batch *b);
/* Steps come in order. */
void write_page(page_writer *writer, const batch *b, const layout *places, uint32_t step,
                uint32_t *page);

#endif
