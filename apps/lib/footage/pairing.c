#include "apps/lib/footage/pairing.h"

#include "apps/lib/footage/listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t NO_NUMBER = UINT64_MAX;

typedef struct truth_file {
    uint64_t number;
    const char *path;
    char *frame; /* The frame that was paired with it by number, or NULL. */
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

truth_index truths_new(text_list truths, text_list frames) {
    size_t place = changing_place(truths), n_files = truths.count;
    truth_index index = {NEW(truth_file, n_files), NEW(truth_file, n_files), n_files,
                         changing_place(frames)};
    for (size_t i = 0; i < n_files; i++)
        index.by_number[i] = index.by_stem[i] =
            (truth_file){number_in_name(truths.items[i], place), truths.items[i], NULL};
    qsort(index.by_number, n_files, sizeof(truth_file), by_number);
    qsort(index.by_stem, n_files, sizeof(truth_file), by_stem);
    return index;
}

static truth_file *find_only(const truth_file *frame, truth_file *files, size_t n_files,
                             int (*compare)(const void *, const void *)) {
    truth_file *found = bsearch(frame, files, n_files, sizeof *files, compare);
    if (!found)
        return NULL;
    truth_file *other = found > files && !compare(found - 1, frame) ? found - 1 : found + 1;
    if (other < files + n_files && !compare(other, frame))
        die("--truth: both %s and %s could go with %s", MIN(found, other)->path,
            MAX(found, other)->path, frame->path);
    return found;
}

const char *truth_for(truth_index *index, const char *frame) {
    truth_file wanted = {number_in_name(frame, index->frame_place), frame, NULL};
    truth_file *found = find_only(&wanted, index->by_stem, index->n_files, by_stem);
    if (found)
        return found->path;
    if (wanted.number != NO_NUMBER)
        found = find_only(&wanted, index->by_number, index->n_files, by_number);
    if (!found)
        return NULL;
    if (found->frame && !same(found->frame, frame))
        die("--truth: both %s and %s have the number of %s; give each frame's truth its name",
            found->frame, frame, found->path);
    if (!found->frame)
        found->frame = format_text("%s", frame);
    return found->path;
}

const char *truth_path_at(const truth_index *index, size_t place) {
    return index->by_stem[place].path;
}

void truths_free(truth_index *index) {
    for (size_t i = 0; i < index->n_files; i++)
        free(index->by_number[i].frame);
    free(index->by_number);
    free(index->by_stem);
}
