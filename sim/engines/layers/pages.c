#include "sim/engines/layers/pages.h"

#include "sim/engines/transpose.h"

#include <string.h>

page_writer page_writer_new(const source_plan *sources, arena *memory) {
    size_t n_sources = sources->all.count;
    return (page_writer){ARENA_ARRAY(memory, sequence, n_sources),
                         ARENA_ARRAY(memory, uint32_t, n_sources),
                         arena_alloc(memory, n_sources, STEP_CYCLES * sizeof(uint32_t))};
}

void restart_pages(page_writer *writer, const batch *b) {
    size_t n_sources = b->plan->sources.all.count;
    memcpy(writer->sequences, b->starts, n_sources * sizeof *b->starts);
    memset(writer->steps_done, 0, n_sources * sizeof *writer->steps_done);
}

typedef struct {
    page_writer *writer;
    const source_plan *sources;
    unsigned bits;
    uint32_t step;
} page_pen;

/* Writes a slot's planes, from the lowest of `bits`, `stride` words apart. */
static void write_slot(const page_pen *pen, generator_side side, size_t slot, uint32_t *first,
                       size_t stride) {
    number_tap tap = tap_at(pen->sources, side, slot);
    uint32_t *planes = pen->writer->planes[tap.source];
    if (pen->writer->steps_done[tap.source] == pen->step) {
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            planes[t] = sequence_next(&pen->writer->sequences[tap.source]);
        TRANSPOSE_BITS(planes, 32);
        pen->writer->steps_done[tap.source]++;
    }
    for (unsigned bit = SOURCE_BITS - pen->bits; bit < SOURCE_BITS; bit++, first += stride)
        *first = planes[bit] ^ (0U - (tap.inverted >> bit & 1U));
}

static uint32_t padding_stream(const page_pen *pen, size_t slot, uint32_t code) {
    uint32_t planes[MOST_PLANES] = {0}, less = 0;
    write_slot(pen, SIDE_INPUTS, slot, planes, 1);
    for (unsigned bit = 0; bit < pen->bits; bit++)
        less = code >> bit & 1U ? less | ~planes[bit] : less & ~planes[bit];
    return code >> pen->bits ? ~0U : less;
}

static void write_weight_numbers(const page_pen *pen, const layer *l, size_t first_slot,
                                 const layer_stage *s, uint32_t *page) {
    for (size_t i = 0; i < s->n_slots; i++)
        if (i % l->n_padded < l->n_products)
            write_slot(pen, SIDE_WEIGHTS,
                       first_slot + weight_slot(pen->sources, l, i / l->n_padded, i % l->n_padded),
                       page + s->numbers + i, s->n_slots);
}

void write_page(page_writer *writer, const batch *b, const layout *places, uint32_t step,
                uint32_t *page) {
    const stochsim_network *network = b->plan->network;
    const layer_stage *generators = &places->generators;
    page_pen pen = {writer, &b->plan->sources, network->design.bits, step};
    memset(page, 0, places->page_words * sizeof *page);
    for (size_t slot = 0; slot < generators->n_slots; slot++)
        write_slot(&pen, SIDE_INPUTS, slot, page + generators->numbers + slot, generators->n_slots);
    for (size_t i = b->first; i <= b->last; i++) {
        const layer *l = &network->layers[i];
        const layer_sources *own = &pen.sources->of_layer[i];
        const layer_stage *s = &places->layers[i].stage;
        if (l->padding_code && has_padding(l))
            page[s->padding] = padding_stream(&pen, own->padding_slot, l->padding_code);
        if (l->has_multipliers && s->weights == WEIGHTS_STREAMED)
            write_weight_numbers(&pen, l, own->first_slot[SIDE_WEIGHTS], s, page);
        for (unsigned t = 0; l->counting == COUNT_SELECTED && t < STEP_CYCLES; t++)
            page[s->selects + mux_address(sequence_next(&writer->sequences[own->first_own]),
                                          l->n_products)] |= 1U << t;
    }
}
