/* How many pixels of a frame had each count, apart by what the exact and the true mask say of them.
 * The scores at every threshold follow from that. */
#ifndef APPS_HISTOGRAM_H
#define APPS_HISTOGRAM_H

#include "apps/lib/jobs/score.h"

#include <stdatomic.h>

/* A count's rank rises with the output's value. Where there are more than 65,536 counts, 2^shift
 * of them share a rank. */
typedef struct {
    uint64_t most_count;
    bool falls; /* The value falls as the count rises. */
    unsigned shift;
    size_t n_ranks;
    size_t own_rank; /* The circuit's own mask is set above this one. */
} count_ranking;

count_ranking ranking_of(const reading *r);
/* Returns the count that is the threshold between a rank and the next. */
uint64_t threshold_above(const count_ranking *ranking, size_t rank);

typedef enum { EXACT_MASK, TRUE_MASK, N_REFERENCES } mask_reference;

/* The pixels of one rank. */
typedef struct {
    uint64_t still[N_REFERENCES], moving[N_REFERENCES];
} rank_pixels;

/* A frame's histogram while threads add to it. Each takes a sheet that no other is using.
 * It is empty when it is all zeros. */
typedef struct {
    struct histogram_sheet *_Atomic sheets;
    atomic_bool has_failed;
} open_histogram;

/* Returns the bytes that one thread's part of it takes. */
size_t histogram_bytes(const count_ranking *ranking);
/* Adds pixels from `first` on of a frame. Several threads may call it at once. */
void histogram_add(open_histogram *h, const count_ranking *ranking, const frame *f, size_t first,
                   size_t n_pixels, const uint64_t *counts);
/* Sets a rank_pixels for each rank. Returns false if memory ran out while it was filled. */
bool histogram_read(const open_histogram *h, const count_ranking *ranking, const frame *f,
                    rank_pixels *ranks);
void histogram_free(open_histogram *h);

#endif
