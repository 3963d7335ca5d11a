#include "sim/engines/layers/pages.h"

#include "sim/engines/transpose.h"

#include <string.h>

page_writer page_writer_new(const layer_sources *sources, arena *memory) {
    size_t n_sources = sources->all.count;
    return (page_writer){ARENA_ARRAY(memory, sequence, n_sources),
                         ARENA_ARRAY(memory, uint32_t, n_sources),
                         arena_alloc(memory, n_sources, STEP_CYCLES * sizeof(uint32_t))};
}

void restart_pages(page_writer *writer, const layer_batch *b) {
    size_t n_sources = sources_of(b)->all.count;
    memcpy(writer->sequences, b->starts, n_sources * sizeof *b->starts);
    memset(writer->steps_done, 0, n_sources * sizeof *writer->steps_done);
}

typedef struct {
    page_writer *writer;
    const layer_sources *sources;
    const layer_stage *stage;
    unsigned bits;
    uint32_t step;
} page_cursor;

/* Writes a slot's planes, from the lowest of `bits`, `stride` words apart. */
static void write_slot(const page_cursor *cursor, generator_side side, size_t slot, uint32_t *first,
                       size_t stride) {
    number_tap tap = tap_at(cursor->sources, cursor->stage, side, slot);
    uint32_t *planes = cursor->writer->planes[tap.source];
    if (cursor->writer->steps_done[tap.source] == cursor->step) {
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            planes[t] = sequence_next(&cursor->writer->sequences[tap.source]);
        TRANSPOSE_BITS(planes, 32);
        cursor->writer->steps_done[tap.source]++;
    }
    for (unsigned bit = 0; bit < cursor->bits; bit++, first += stride) {
        unsigned tapped = tapped_bit(tap, cursor->bits, bit);
        *first = planes[tapped] ^ (0U - (tap.inverted >> tapped & 1U));
    }
}

static uint32_t padding_stream(const page_cursor *cursor, size_t slot, uint32_t code) {
    uint32_t planes[MOST_PLANES] = {0}, less = 0;
    write_slot(cursor, SIDE_INPUTS, slot, planes, 1);
    for (unsigned bit = 0; bit < cursor->bits; bit++)
        less = code >> bit & 1U ? less | ~planes[bit] : less & ~planes[bit];
    return code >> cursor->bits ? ~0U : less;
}

static void write_weight_numbers(const page_cursor *cursor, const planned_stage *planned,
                                 number_planes planes, uint32_t *page) {
    const layer_stage *s = planned->hardware;
    for (size_t i = 0; i < planes.n_slots; i++) {
        size_t neuron = i / s->n_padded, input = i % s->n_padded;
        size_t slot = planned->sources->first_slot[SIDE_WEIGHTS] +
                      weight_slot(cursor->sources, s, neuron, input);
        if (input < s->n_products)
            write_slot(cursor, SIDE_WEIGHTS, slot, page + planes.in_page + i, planes.n_slots);
    }
}

void write_page(page_writer *writer, const layer_batch *b, const step_layout *places, uint32_t step,
                uint32_t *page) {
    number_planes inputs = places->input_numbers;
    page_cursor cursor = {writer, sources_of(b), stage_at(b, 0), stage_at(b, 0)->bits, step};
    memset(page, 0, places->page_words * sizeof *page);
    for (size_t slot = 0; slot < inputs.n_slots; slot++)
        write_slot(&cursor, SIDE_INPUTS, slot, page + inputs.in_page + slot, inputs.n_slots);
    for (size_t i = 0; i < b->plan.n_stages; i++) {
        const layer_stage *s = cursor.stage = stage_at(b, i);
        const stage_sources *own = b->plan.stages[i].sources;
        const placed_stage *p = &places->stages[i];
        if (s->padding_code && has_padding(&s->shape))
            page[p->padding_in_page] = padding_stream(&cursor, own->padding_slot, s->padding_code);
        if (s->multiplier != MULTIPLIER_NONE)
            write_weight_numbers(&cursor, &b->plan.stages[i], p->weight_numbers, page);
        for (unsigned t = 0; s->counting == COUNT_SELECTED && t < STEP_CYCLES; t++) {
            uint32_t number = sequence_next(&writer->sequences[own->first_own]);
            page[p->selects_in_page + mux_address(number, s->n_products)] |= 1U << t;
        }
    }
}
