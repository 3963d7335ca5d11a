#include "apps/lib/jobs/histogram.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { RANK_BITS = 16, PIECE_PIXELS = 2048 };

/* A rank has a cell for each sum of these. In a frame with no truth, neighbouring pixels take turns
 * among the last two, so that one addition need not wait for the one before. */
enum { EXACTLY_MOVING = 1, TRULY_STILL = 2, TRULY_MOVING = 4, CELLS_A_RANK = 8 };

/* Every thread reads the first two members of every sheet, so the gap keeps them off the cache
 * lines that the sheet's user writes. */
typedef struct histogram_sheet {
    struct histogram_sheet *next;
    _Atomic pthread_t last_user;
    char gap[64];
    atomic_bool is_taken;
    uint32_t cells[];
} histogram_sheet;

count_ranking ranking_of(const reading *r) {
    uint64_t most_count = (uint64_t)r->length * low_bits(r->output->n_bits);
    count_ranking ranking = {.most_count = most_count,
                             .falls = r->output->scale < 0,
                             .shift = MAX(bits_for(most_count), RANK_BITS) - RANK_BITS};
    uint64_t n_still = ranking.falls ? most_count + 1 - MIN(r->n_moving, most_count)
                                     : MIN(r->first_moving, most_count + 1);
    ranking.n_ranks = (size_t)(most_count >> ranking.shift) + 1;
    ranking.own_rank = (size_t)((MAX(n_still, 1) - 1) >> ranking.shift);
    return ranking;
}

uint64_t threshold_above(const count_ranking *ranking, size_t rank) {
    uint64_t last = MIN((((uint64_t)rank + 1) << ranking->shift) - 1, ranking->most_count);
    return ranking->falls ? ranking->most_count - last : last;
}

size_t histogram_bytes(const count_ranking *ranking) {
    return sizeof(histogram_sheet) + ranking->n_ranks * CELLS_A_RANK * sizeof(uint32_t);
}

ALSO_FOR_AVX2 static void add_piece(count_ranking ranking, const uint8_t *exact,
                                    const uint8_t *truth, size_t n_pixels, const uint64_t *counts,
                                    uint32_t *restrict cells) {
    uint32_t places[PIECE_PIXELS], last = (uint32_t)ranking.n_ranks - 1;
    uint64_t flipped = ranking.falls ? UINT64_MAX : 0, added = flipped & (ranking.most_count + 1);
    for (size_t i = 0; i < n_pixels; i++) {
        uint32_t rank = (uint32_t)(((counts[i] ^ flipped) + added) >> ranking.shift);
        places[i] = MIN(rank, last) * CELLS_A_RANK + (exact[i] & EXACTLY_MOVING);
    }
    if (truth)
        for (size_t i = 0; i < n_pixels; i++)
            places[i] += (truth[i] == MOVING ? TRULY_MOVING : 0U) +
                         (truth[i] <= TRUTH_SHADOW ? TRULY_STILL : 0U);
    else
        for (uint32_t i = 0; i < n_pixels; i++)
            places[i] += i % 4 * TRULY_STILL;
    for (size_t i = 0; i < n_pixels; i++)
        cells[places[i]]++;
}

/* Returns a sheet that no thread is using, or NULL if there is no memory for one. A thread prefers
 * the one that it used last, which is in its cache. */
static histogram_sheet *take_sheet(open_histogram *h, const count_ranking *ranking) {
    pthread_t self = pthread_self();
    for (histogram_sheet *sheet = h->sheets; sheet; sheet = sheet->next)
        if (pthread_equal(sheet->last_user, self) && !atomic_exchange(&sheet->is_taken, true))
            return sheet;
    for (histogram_sheet *sheet = h->sheets; sheet; sheet = sheet->next)
        if (!sheet->is_taken && !atomic_exchange(&sheet->is_taken, true)) {
            sheet->last_user = self;
            return sheet;
        }
    histogram_sheet *sheet = calloc(1, histogram_bytes(ranking));
    if (!sheet)
        return NULL;
    sheet->last_user = self;
    sheet->is_taken = true;
    do
        sheet->next = h->sheets;
    while (!atomic_compare_exchange_weak(&h->sheets, &sheet->next, sheet));
    return sheet;
}

void histogram_add(open_histogram *h, const count_ranking *ranking, const frame *f, size_t first,
                   size_t n_pixels, const uint64_t *counts) {
    const uint8_t *truth = truth_of(f)->pixels;
    histogram_sheet *sheet = take_sheet(h, ranking);
    if (!sheet) {
        h->has_failed = true;
        return;
    }
    for (size_t done = 0; done < n_pixels; done += PIECE_PIXELS)
        add_piece(*ranking, f->exact.pixels + first + done, truth ? truth + first + done : NULL,
                  MIN(n_pixels - done, PIECE_PIXELS), counts + done, sheet->cells);
    sheet->is_taken = false;
}

ALSO_FOR_AVX2 static void add_sheet(const uint32_t *from, size_t n_cells, uint32_t *restrict to) {
    for (size_t i = 0; i < n_cells; i++)
        to[i] += from[i];
}

bool histogram_read(const open_histogram *h, const count_ranking *ranking, const frame *f,
                    rank_pixels *ranks) {
    enum { PIECE_RANKS = 256 };
    bool has_truth = truth_of(f)->pixels;
    for (size_t first = 0; first < ranking->n_ranks; first += PIECE_RANKS) {
        uint32_t cells[PIECE_RANKS][CELLS_A_RANK];
        size_t n_ranks = MIN(ranking->n_ranks - first, PIECE_RANKS);
        memset(cells, 0, n_ranks * sizeof *cells);
        for (const histogram_sheet *sheet = h->sheets; sheet; sheet = sheet->next)
            add_sheet(sheet->cells + first * CELLS_A_RANK, n_ranks * CELLS_A_RANK, *cells);
        for (size_t i = 0; i < n_ranks; i++) {
            const uint32_t *c = cells[i];
            uint32_t n_still = c[TRULY_STILL] + c[TRULY_STILL + EXACTLY_MOVING];
            uint32_t n_moving = c[TRULY_MOVING] + c[TRULY_MOVING + EXACTLY_MOVING];
            ranks[first + i] =
                (rank_pixels){.still = {c[0] + c[2] + c[4] + c[6], has_truth ? n_still : 0},
                              .moving = {c[1] + c[3] + c[5] + c[7], has_truth ? n_moving : 0}};
        }
    }
    return !h->has_failed;
}

void histogram_free(open_histogram *h) {
    while (h->sheets) {
        histogram_sheet *sheet = h->sheets;
        h->sheets = sheet->next;
        free(sheet);
    }
}
