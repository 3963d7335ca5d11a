#include "apps/lib/jobs/packed_masks.h"

#include "apps/lib/jobs/pipeline.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

enum { WORD_BITS = 32, PIECE_PIXELS = 2048 };

packed_mask packed_mask_new(size_t width, size_t height) {
    return (packed_mask){width, height,
                         malloc(divide_up(width * height, WORD_BITS) * sizeof(uint32_t))};
}

/* The product moves the top bit of each byte into the top byte. */
static uint32_t pack_eight(const uint8_t *levels) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < 8; i++)
        bytes |= (uint64_t)levels[i] << 8 * i;
    return (uint32_t)((bytes & UINT64_C(0x8080808080808080)) * UINT64_C(0x0002040810204081) >> 56);
}

void pack_levels(const uint8_t *levels, size_t first, size_t n_pixels, packed_mask *mask) {
    uint32_t *word = mask->words + first / WORD_BITS;
    for (; n_pixels >= WORD_BITS; n_pixels -= WORD_BITS, levels += WORD_BITS)
        *word++ = pack_eight(levels) | pack_eight(levels + 8) << 8 | pack_eight(levels + 16) << 16 |
                  pack_eight(levels + 24) << 24;
    for (size_t i = 0; i < n_pixels; i++)
        *word = (i ? *word : 0) | (uint32_t)(levels[i] & 1U) << i;
}

void pack_counts(const reading *r, const uint64_t *counts, size_t first, size_t n_pixels,
                 packed_mask *mask) {
    uint8_t levels[PIECE_PIXELS];
    for (size_t done = 0; done < n_pixels; done += PIECE_PIXELS) {
        size_t n_levels = MIN(n_pixels - done, PIECE_PIXELS);
        mask_of_counts(r, counts + done, n_levels, levels);
        pack_levels(levels, first + done, n_levels, mask);
    }
}

/* Each byte takes one of the bits, and the sum then carries it to the byte's top. */
static void unpack_eight(uint32_t bits, uint8_t *levels) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t spread = (bits & UINT8_MAX) * ones & UINT64_C(0x8040201008040201);
    uint64_t bytes = ((spread + 0x7f * ones) >> 7 & ones) * MOVING;
    for (unsigned i = 0; i < 8; i++)
        levels[i] = (uint8_t)(bytes >> 8 * i);
}

void unpack_levels(const packed_mask *mask, size_t first, size_t n_pixels, uint8_t *levels) {
    const uint32_t *words = mask->words + first / WORD_BITS;
    size_t i = 0;
    for (; i + 8 <= n_pixels; i += 8)
        unpack_eight(words[i / WORD_BITS] >> i % WORD_BITS, levels + i);
    for (; i < n_pixels; i++)
        levels[i] = words[i / WORD_BITS] >> i % WORD_BITS & 1U ? MOVING : 0;
}

typedef struct {
    const stochsim_work *whole;
    size_t output;
    reading reading;
    packed_mask *cleaned;
} cleaning;

static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    const cleaning *c = context;
    (void)length_index;
    if (output == c->output)
        pack_counts(&c->reading, counts, span.lane, span.n_lanes, &c->cleaned[span.block]);
}

static bool relay_progress(void *context, double share) {
    const stochsim_work *whole = ((cleaning *)context)->whole;
    return !whole->progress || whole->progress(whole->context, share);
}

static bool reads_only_bits(const stochsim_experiment *stage) {
    for (size_t i = 0; i < stage->summary->n_inputs; i++)
        if (!stochsim_input_at(stage->circuit, i)->is_mask_pixel)
            return false;
    return true;
}

/* A stage that reads grey levels, such as a filter, sees the masks as pictures of 0 and 255. */
static stochsim_status run_on_pictures(const stochsim_experiment *stage, stochsim_engine *engine,
                                       const stochsim_work *work, const packed_mask *masks,
                                       arena *memory, stochsim_error *error) {
    image *pictures = ARENA_ARRAY(memory, image, work->n_blocks);
    stochsim_known_picture *known = ARENA_ARRAY(memory, stochsim_known_picture, work->n_blocks);
    if (!pictures || !known)
        return NO_MEMORY(error);
    for (size_t i = 0; i < work->n_blocks; i++) {
        size_t n_pixels = masks[i].width * masks[i].height;
        uint8_t *pixels = ARENA_ARRAY(memory, uint8_t, n_pixels);
        if (!pixels)
            return NO_MEMORY(error);
        unpack_levels(&masks[i], 0, n_pixels, pixels);
        pictures[i] = (image){masks[i].width, masks[i].height, pixels};
        known[i] =
            (stochsim_known_picture){&pictures[i], digest_bytes(masks[i].width, pixels, n_pixels)};
    }
    return stochsim_run_pictures(engine, stage->circuit, stage->options, work, known, 1, error);
}

static stochsim_status run_stage(const stochsim_experiment *stage, stochsim_engine *engine,
                                 cleaning *c, const packed_mask *masks, arena *memory,
                                 stochsim_error *error) {
    stochsim_work work = *c->whole;
    work.read = NULL;
    work.write = take_counts;
    work.progress = relay_progress;
    work.context = c;
    for (size_t i = 0; i < work.n_blocks; i++)
        if (!(c->cleaned[i] = packed_mask_new(masks[i].width, masks[i].height)).words)
            return NO_MEMORY(error);
    if (reads_only_bits(stage))
        return stochsim_run_masks(engine, stage->circuit, stage->options, &work, masks, error);
    return run_on_pictures(stage, engine, &work, masks, memory, error);
}

stochsim_status clean_masks(const stochsim_experiment *stage, stochsim_engine *engine,
                            const stochsim_work *work, packed_mask *masks, stochsim_error *error) {
    arena memory = {0};
    size_t output = mask_output(stage->circuit);
    cleaning c = {.whole = work,
                  .output = output,
                  .reading = reading_of(stochsim_output_at(stage->circuit, output),
                                        work->lengths[0], true, false),
                  .cleaned = ARENA_ARRAY(&memory, packed_mask, work->n_blocks)};
    stochsim_status status =
        c.cleaned ? run_stage(stage, engine, &c, masks, &memory, error) : NO_MEMORY(error);
    for (size_t i = 0; c.cleaned && i < work->n_blocks; i++) {
        free(status == STOCHSIM_OK ? masks[i].words : c.cleaned[i].words);
        if (status == STOCHSIM_OK)
            masks[i] = c.cleaned[i];
    }
    arena_free(&memory);
    return status;
}
