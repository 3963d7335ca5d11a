#include "apps/lib/footage/pairing.h"

#include "apps/lib/footage/listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t NO_NUMBER = UINT64_MAX;

typedef struct truth_file {
    uint64_t number;
    const char *path;
    const char *frame; /* The frame that was paired with it by number, or NULL. */
} truth_file;

static uint64_t number_in_name(const char *path, size_t place) {
    const char *name = base_name(path), *start = name + stem_length(name), *end = start;
    for (size_t i = 0; i <= place; i++) {
        for (end = start; end > name && !isdigit((unsigned char)end[-1]);)
            end--;
        for (start = end; start > name && isdigit((unsigned char)start[-1]);)
            start--;
    }
    return start < end ? strtoull(start, NULL, 10) : NO_NUMBER;
}

/* Finds the last of the numbers in the names that differs between files. Places count from the end.
 */
static size_t changing_place(text_list paths) {
    for (size_t place = 0;; place++) {
        uint64_t seen = NO_NUMBER;
        for (size_t i = 0; i < paths.count; i++) {
            uint64_t number = number_in_name(paths.items[i], place);
            if (number != NO_NUMBER && seen != NO_NUMBER && number != seen)
                return place;
            seen = MIN(seen, number);
        }
        if (seen == NO_NUMBER)
            return 0;
    }
}

static int by_number(const void *left, const void *right) {
    const truth_file *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_stem(const void *left, const void *right) {
    const char *a = base_name(((const truth_file *)left)->path),
               *b = base_name(((const truth_file *)right)->path);
    int difference = stem_length(a) - stem_length(b);
    return difference ? difference : strncmp(a, b, (size_t)stem_length(a));
}

truth_index truths_new(text_list truths, text_list frames, arena *memory) {
    size_t place = changing_place(truths), n_files = truths.count;
    truth_index index = {.memory = memory,
                         .by_number = ARENA_ARRAY(memory, truth_file, n_files),
                         .by_stem = ARENA_ARRAY(memory, truth_file, n_files),
                         .n_files = n_files,
                         .frame_place = changing_place(frames)};
    if (!index.by_number || !index.by_stem)
        return (truth_index){0};
    for (size_t i = 0; i < n_files; i++)
        index.by_number[i] = index.by_stem[i] =
            (truth_file){number_in_name(truths.items[i], place), truths.items[i], NULL};
    qsort(index.by_number, n_files, sizeof(truth_file), by_number);
    qsort(index.by_stem, n_files, sizeof(truth_file), by_stem);
    return index;
}

static stochsim_status find_only(const truth_file *frame, truth_file *files, size_t n_files,
                                 int (*compare)(const void *, const void *), truth_file **only,
                                 stochsim_error *error) {
    truth_file *found = *only = bsearch(frame, files, n_files, sizeof *files, compare);
    if (!found)
        return STOCHSIM_OK;
    truth_file *other = found > files && !compare(found - 1, frame) ? found - 1 : found + 1;
    if (other < files + n_files && !compare(other, frame))
        return INVALID(error, "truth: both %s and %s could go with %s", MIN(found, other)->path,
                       MAX(found, other)->path, frame->path);
    return STOCHSIM_OK;
}

static stochsim_status pair_by_number(truth_index *index, const truth_file *frame,
                                      truth_file **found, stochsim_error *error) {
    TRY(find_only(frame, index->by_number, index->n_files, by_number, found, error));
    truth_file *truth = *found;
    if (truth && truth->frame && !same(truth->frame, frame->path))
        return INVALID(error,
                       "truth: both %s and %s have the number of %s; give each frame's truth its "
                       "name",
                       truth->frame, frame->path, truth->path);
    if (truth && !truth->frame)
        truth->frame = arena_text(index->memory, frame->path);
    return arena_status(index->memory, error);
}

stochsim_status truth_for(truth_index *index, const char *frame, const char **path,
                          stochsim_error *error) {
    truth_file wanted = {number_in_name(frame, index->frame_place), frame, NULL}, *found = NULL;
    TRY(find_only(&wanted, index->by_stem, index->n_files, by_stem, &found, error));
    if (!found && wanted.number != NO_NUMBER)
        TRY(pair_by_number(index, &wanted, &found, error));
    *path = found ? found->path : NULL;
    return STOCHSIM_OK;
}
