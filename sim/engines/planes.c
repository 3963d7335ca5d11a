#include "sim/engines/planes.h"

#include "sim/engines/transpose.h"

#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES, SECTION_UNITS = 64, SECTION_LANES = SECTION_UNITS * LANES };

typedef uint32_t group __attribute__((vector_size(4 * UNIT_GROUP)));

unit_line line_make(const engine_pass *pass, size_t alignment, arena *memory) {
    const stochsim_work *work = pass->work;
    const netlist *net = &pass->program->net;
    unit_line line = {pass->program,
                      work,
                      &pass->numbers,
                      ARENA_ARRAY(memory, uint64_t, work->n_blocks + 1),
                      .count_planes = ARENA_ARRAY(memory, uint32_t, net->outputs.count + 1),
                      .pixels = pass->pixels};
    for (size_t o = 0; line.count_planes && o < net->outputs.count; o++) {
        line.n_count_planes += counter_bits(&net->outputs.items[o], pass_cycles(pass));
        line.count_planes[o + 1] = line.n_count_planes;
    }
    for (size_t b = 0; line.first_units && b < work->n_blocks; b++) {
        line.n_units += divide_up(work->blocks[b].n_lanes, alignment * LANES) * alignment;
        line.first_units[b + 1] = line.n_units;
    }
    return line;
}

size_t line_block_at(const unit_line *line, uint64_t unit) {
    size_t low = 0, high = line->work->n_blocks;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(line->first_units[middle] <= unit ? &low : &high) = middle;
    }
    return low;
}

lane_place line_place_of(const unit_line *line, uint64_t unit) {
    size_t block = line_block_at(line, unit);
    return (lane_place){block, (unit - line->first_units[block]) * LANES};
}

uint64_t line_unit_at(const unit_line *line, lane_place place) {
    if (place.lane >= line->work->blocks[place.block].n_lanes)
        return line->first_units[place.block + 1];
    return line->first_units[place.block] + place.lane / LANES;
}

void planes_identify(const unit_line *line, stretch units, uint32_t *planes) {
    size_t b = line_block_at(line, units.first);
    for (size_t i = 0; i < units.n_units; i++) {
        while (b + 1 < line->work->n_blocks && line->first_units[b + 1] <= units.first + i)
            b++;
        const stochsim_block *block = &line->work->blocks[b];
        uint64_t unit = block->first_lane / LANES + units.first + i - line->first_units[b];
        planes[ID_UNIT * units.stride + i] = (uint32_t)unit;
        planes[ID_FRAME * units.stride + i] = block->frame;
        planes[ID_TRIAL * units.stride + i] = trial_of_lanes(line->numbers, *block);
        planes[ID_CHIP * units.stride + i] = block->trial;
    }
}

/* The parts of blocks within one section of the line, and where in the section each starts. */
typedef struct {
    stochsim_span spans[SECTION_UNITS];
    size_t offsets[SECTION_UNITS];
    size_t n_spans, n_units;
} section;

static void find_spans(const unit_line *line, stretch units, size_t start, section *p) {
    uint64_t first = units.first + start;
    p->n_spans = 0;
    p->n_units = MIN(units.n_units - start, SECTION_UNITS);
    uint64_t end = MIN(first + p->n_units, units.end);
    for (size_t b = line_block_at(line, first);
         b < line->work->n_blocks && line->first_units[b] < end; b++) {
        uint64_t block_start = line->first_units[b] * LANES;
        uint64_t from = MAX(block_start, first * LANES);
        uint64_t to = MIN(block_start + line->work->blocks[b].n_lanes, end * LANES);
        if (from < to) {
            p->offsets[p->n_spans] = (size_t)(from - first * LANES);
            p->spans[p->n_spans++] = (stochsim_span){b, from - block_start, (size_t)(to - from)};
        }
    }
}

#define INLINE static inline __attribute__((always_inline))

/* With numbers of n bits, row i holds those of lanes i, i + n, and so on, side by side. */
INLINE void pack_group(const uint32_t *codes, uint32_t n_planes, uint32_t *planes, size_t stride,
                       unsigned n) {
    group rows[LANES];
    uint32_t merged[UNIT_GROUP][LANES];
    for (size_t k = 0; k < UNIT_GROUP; k++) {
        for (unsigned i = 0; i < n; i++) {
            merged[k][i] = 0;
            for (unsigned shift = 0; shift < LANES; shift += n)
                merged[k][i] |= (codes[k * LANES + shift + i] & low_bits(n)) << shift;
        }
    }
    for (unsigned i = 0; i < n; i++)
        rows[i] = (group){merged[0][i], merged[1][i], merged[2][i], merged[3][i]};
    TRANSPOSE_BITS(rows, n);
    for (size_t plane = 0; plane < n_planes; plane++)
        memcpy(planes + plane * stride, &rows[plane], sizeof(group));
}

ALSO_FOR_AVX2 static void pack(const uint32_t *codes, size_t n_units, uint32_t n_planes,
                               uint32_t *planes, size_t stride) {
    for (size_t unit = 0; unit < n_units; unit += UNIT_GROUP) {
        if (n_planes <= 8)
            pack_group(codes + unit * LANES, n_planes, planes + unit, stride, 8);
        else if (n_planes <= 16)
            pack_group(codes + unit * LANES, n_planes, planes + unit, stride, 16);
        else
            pack_group(codes + unit * LANES, n_planes, planes + unit, stride, LANES);
    }
}

/* Gives the counts their bits from `low` on, from up to n planes. */
INLINE void unpack_group(const uint32_t *planes, size_t stride, uint32_t n_planes, unsigned low,
                         uint64_t *counts, unsigned n) {
    group rows[LANES];
    for (size_t i = 0; i < n; i++) {
        rows[i] = (group){0};
        if (low + i < n_planes)
            memcpy(&rows[i], planes + (low + i) * stride, sizeof(group));
    }
    TRANSPOSE_BITS(rows, n);
    for (size_t k = 0; k < UNIT_GROUP; k++, counts += LANES) {
        uint32_t merged[LANES];
        for (unsigned i = 0; i < n; i++)
            merged[i] = rows[i][k];
        for (unsigned shift = 0; shift < LANES; shift += n)
            for (unsigned i = 0; i < n; i++)
                counts[shift + i] = (low ? counts[shift + i] : 0) |
                                    (uint64_t)(merged[i] >> shift & low_bits(n)) << low;
    }
}

/* A mask's count of one cycle has a single plane, which needs no transposing. */
INLINE void unpack_bits(const uint32_t *plane, size_t n_units, uint64_t *restrict counts) {
    typedef uint64_t four_counts __attribute__((vector_size(4 * sizeof(uint64_t))));
    for (size_t unit = 0; unit < n_units; unit++) {
        four_counts bits = ((four_counts){0} + plane[unit]) >> (four_counts){0, 1, 2, 3};
        for (size_t lane = 0; lane < LANES; lane += 4, bits >>= 4)
            memcpy(counts + unit * LANES + lane, (four_counts[]){bits & 1}, sizeof bits);
    }
}

ALSO_FOR_AVX2 static void unpack(const uint32_t *planes, size_t stride, uint32_t n_planes,
                                 size_t n_units, uint64_t *counts) {
    if (n_planes == 1) {
        unpack_bits(planes, n_units, counts);
        return;
    }
    for (size_t unit = 0; unit < n_units; unit += UNIT_GROUP) {
        if (n_planes <= 8)
            unpack_group(planes + unit, stride, n_planes, 0, counts + unit * LANES, 8);
        else if (n_planes <= 16)
            unpack_group(planes + unit, stride, n_planes, 0, counts + unit * LANES, 16);
        else
            unpack_group(planes + unit, stride, n_planes, 0, counts + unit * LANES, LANES);
        if (n_planes > LANES)
            unpack_group(planes + unit, stride, n_planes, LANES, counts + unit * LANES, LANES);
    }
}

/* A unit alone goes through planes that are a whole group wide. */
static void pack_alone(const uint32_t *codes, uint32_t n_planes, uint32_t *planes, size_t stride) {
    uint32_t wide[LANES * UNIT_GROUP];
    pack(codes, UNIT_GROUP, n_planes, wide, UNIT_GROUP);
    planes_copy(planes, stride, wide, UNIT_GROUP, n_planes, 1);
}

static void unpack_alone(const uint32_t *planes, size_t stride, uint32_t n_planes,
                         uint64_t *counts) {
    uint32_t wide[2 * LANES * UNIT_GROUP] = {0};
    planes_copy(wide, UNIT_GROUP, planes, stride, n_planes, 1);
    unpack(wide, UNIT_GROUP, n_planes, UNIT_GROUP, counts);
}

/* A packed mask is a plane already, so each input's is only shifted into place. */
static void read_masks(const unit_line *line, const section *p, uint32_t *planes, size_t stride) {
    const schedule *program = line->program;
    for (size_t i = 0; i < program->net.n_inputs; i++) {
        uint32_t *plane = planes + (program->input_slots[i] - FIRST_INPUT_SLOT) * stride;
        memset(plane, 0, p->n_units * sizeof *plane);
        for (size_t s = 0; s < p->n_spans; s++)
            pixels_read_plane(line->pixels, p->spans[s], &program->circuit->inputs.items[i],
                              plane + p->offsets[s] / LANES);
    }
}

void planes_read(const unit_line *line, stretch units, uint32_t *planes) {
    const uint32_t *slots = line->program->input_slots;
    uint32_t codes[SECTION_LANES];
    section p;
    for (size_t start = 0; start < units.n_units; start += SECTION_UNITS) {
        find_spans(line, units, start, &p);
        if (line->pixels && line->pixels->masks) {
            read_masks(line, &p, planes + start, units.stride);
            continue;
        }
        memset(codes, 0, MAX(p.n_units, UNIT_GROUP) * LANES * sizeof *codes);
        for (size_t i = 0; i < line->program->net.n_inputs; i++) {
            for (size_t s = 0; s < p.n_spans; s++)
                line->work->read(line->work->context, p.spans[s], i, codes + p.offsets[s]);
            uint32_t *first = planes + (slots[i] - FIRST_INPUT_SLOT) * units.stride + start;
            if (p.n_units == 1)
                pack_alone(codes, slots[i + 1] - slots[i], first, units.stride);
            else
                pack(codes, p.n_units, slots[i + 1] - slots[i], first, units.stride);
        }
    }
}

void planes_write(const unit_line *line, stretch units, size_t length_index,
                  const uint32_t *planes) {
    const uint32_t *first = line->count_planes;
    uint64_t counts[SECTION_LANES];
    section p;
    for (size_t start = 0; start < units.n_units; start += SECTION_UNITS) {
        find_spans(line, units, start, &p);
        for (size_t o = 0; p.n_spans && o < line->program->net.outputs.count; o++) {
            const uint32_t *own = planes + first[o] * units.stride + start;
            if (p.n_units == 1)
                unpack_alone(own, units.stride, first[o + 1] - first[o], counts);
            else
                unpack(own, units.stride, first[o + 1] - first[o], p.n_units, counts);
            for (size_t s = 0; s < p.n_spans; s++)
                line->work->write(line->work->context, p.spans[s], length_index, o,
                                  counts + p.offsets[s]);
        }
    }
}

void planes_copy(uint32_t *to, size_t to_stride, const uint32_t *from, size_t from_stride,
                 size_t n_planes, size_t n_words) {
    for (size_t plane = 0; plane < n_planes; plane++)
        memcpy(to + plane * to_stride, from + plane * from_stride, n_words * sizeof *to);
}
