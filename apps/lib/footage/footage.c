#include "apps/lib/footage/footage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

stochsim_status stochsim_footage_new(const stochsim_options *options, bool has_masks_as_truths,
                                     stochsim_footage **footage, stochsim_error *error) {
    frame_rules rules;
    *footage = NULL;
    TRY(frame_rules_from(options, has_masks_as_truths, &rules, error));
    *footage = calloc(1, sizeof **footage);
    if (!*footage)
        return NO_MEMORY(error);
    (*footage)->rules = rules;
    (*footage)->first_position = (uint32_t)stochsim_options_whole(options, "first-frame");
    return STOCHSIM_OK;
}

void stochsim_footage_free(stochsim_footage *footage) {
    if (!footage)
        return;
    stream_close(&footage->stream);
    arena_free(&footage->findings.memory);
    free(footage);
}

static void add_page(void *context, uint64_t page) {
    stochsim_footage *footage = context;
    APPEND(&footage->findings.memory, footage->places, (page_place){.page = page});
}

/* A file that cannot be listed counts as one frame, which fails when its turn comes. */
static void name_frames_in(stochsim_footage *footage, const char *path) {
    arena *memory = &footage->findings.memory;
    const char *name = base_name(path), *extension = name + stem_length(name);
    size_t first = footage->places.count;
    FILE *file = strncasecmp(extension, ".tif", 4) == 0 ? fopen(path, "re") : NULL;
    bool is_stack =
        file && tiff_each_page(file, add_page, footage, NULL) && footage->places.count > first + 1;
    if (file)
        fclose(file);
    if (!is_stack) {
        footage->places.count = first;
        APPEND(memory, footage->places, (page_place){0});
        APPEND(memory, footage->names, path);
    }
    for (size_t i = first; is_stack && i < footage->places.count; i++) {
        footage->places.items[i].stack = path;
        APPEND(memory, footage->names,
               arena_printf(memory, "%.*s_%06zu%s", (int)(extension - path), path, i - first,
                            extension));
    }
}

static stochsim_status open_video(stochsim_footage *footage, stochsim_error *error) {
    picture_request request = {footage->rules.levels, .wants_colours = footage->rules.n_planes > 1};
    video_traits traits;
    footage->video_path = footage->files.items[0];
    TRY(probe_video(footage->video_path, request.wants_colours, &footage->findings, &traits,
                    error));
    return stream_open_video(traits, request, &footage->stream, error);
}

stochsim_status stochsim_list_frames(stochsim_footage *footage, const char *const *paths,
                                     size_t n_paths, bool keeps_order, stochsim_error *error) {
    text_list *files = &footage->files;
    if (files->count || footage->truth_path)
        return INVALID(error, "frames are listed once, and before their truths");
    TRY(list_pictures((text_list){(const char **)paths, .count = n_paths}, keeps_order,
                      &footage->findings, files, error));
    if (files->count == 1 && seems_to_be_video(files->items[0]))
        return open_video(footage, error);
    EACH (path, *files) {
        if (is_video_name(*path) && seems_to_be_video(*path))
            return INVALID(error, "%s: a video must be the only input; give each a run of its own",
                           *path);
        name_frames_in(footage, *path);
    }
    if (footage->rules.has_masks_as_truths)
        note_odd_names(*files, &footage->findings);
    return arena_status(&footage->findings.memory, error);
}

/* Returns a text that is the same for all names of one file. */
static const char *identity_of_file(const char *path, arena *memory) {
    struct stat info;
    if (stat(path, &info) != 0)
        return path;
    return arena_printf(memory, "%" PRIuMAX ":%" PRIuMAX, (uintmax_t)info.st_dev,
                        (uintmax_t)info.st_ino);
}

/* Returns those of the files that are no frames. */
static text_list without_frames(stochsim_footage *footage, text_list files) {
    arena *memory = &footage->findings.memory, scratch = {0};
    name_set frames = {0};
    text_list others = {0};
    EACH (path, footage->files) {
        const char *identity = identity_of_file(*path, &scratch);
        if (name_set_find(&frames, identity) == SIZE_MAX)
            name_set_add(&frames, &scratch, identity);
    }
    EACH (path, files)
        if (name_set_find(&frames, identity_of_file(*path, &scratch)) == SIZE_MAX)
            APPEND(memory, others, *path);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return others;
}

/* Frames that lie among the truths are left out. If that leaves none, a filter's inputs serve as
 * its clean pictures. */
stochsim_status stochsim_list_truths(stochsim_footage *footage, const char *path,
                                     stochsim_error *error) {
    arena *memory = &footage->findings.memory;
    text_list listed = {0};
    if (footage->truth_path)
        return INVALID(error, "truths are listed once");
    TRY(list_pictures((text_list){&path, .count = 1}, true, &footage->findings, &listed, error));
    text_list others = without_frames(footage, listed);
    TRY(arena_status(memory, error));
    if (!others.count && footage->rules.has_masks_as_truths)
        return INVALID(error,
                       "truth: %s has no picture but the frames, and a frame is not its own truth; "
                       "name the frames alone, as in clip/b*.bmp",
                       path);
    footage->truth_files = others.count ? others : listed;
    footage->has_one_truth = !footage->rules.has_masks_as_truths && same(listed.items[0], path);
    footage->truths = truths_new(footage->truth_files, footage->names, memory);
    TRY(arena_status(memory, error));
    footage->truth_path = arena_text(memory, path);
    return arena_status(memory, error);
}

size_t stochsim_count_listed_frames(const stochsim_footage *footage) {
    return footage->names.count;
}

const char *stochsim_listed_truth_at(const stochsim_footage *footage, size_t index) {
    return index < footage->truth_files.count ? footage->truth_files.items[index] : NULL;
}

const char *stochsim_footage_note_at(const stochsim_footage *footage, size_t index) {
    return index < footage->findings.notes.count ? footage->findings.notes.items[index] : NULL;
}

stochsim_status add_streamed_frame(stochsim_footage *footage, stochsim_frames *frames,
                                   bool *is_added, image *colours, stochsim_error *error) {
    picture_found found;
    *is_added = false;
    *colours = (image){0};
    TRY(stream_next(&footage->stream, footage->first_position + (uint32_t)frames->n_added, &found,
                    error));
    if (footage->stream.has_ended)
        return STOCHSIM_OK;
    if (footage->rules.n_planes == 1) {
        *colours = found.colours;
        found.colours.pixels = NULL;
    }
    image picture = take_wanted_picture(&found);
    stochsim_status status = stochsim_add_frame(frames, NULL, &picture, error);
    stochsim_picture_free(&picture);
    *is_added = status == STOCHSIM_OK;
    if (*is_added)
        frame_at(frames, frames->n_added - 1)->given.samples = found.samples;
    return status;
}

stochsim_status stochsim_add_listed_frame(stochsim_footage *footage, stochsim_frames *frames,
                                          bool *is_added, stochsim_error *error) {
    if (footage->stream.name)
        return add_streamed_frame(footage, frames, is_added, &(image){0}, error);
    *is_added = footage->n_added < footage->names.count;
    if (!*is_added)
        return STOCHSIM_OK;
    const char *name = footage->names.items[footage->n_added];
    page_place place = footage->places.items[footage->n_added++];
    return place.stack ? frames_add_page(frames, name, place.stack, place.page, error)
                       : stochsim_add_frame(frames, name, NULL, error);
}

stochsim_status stochsim_add_listed_truth(stochsim_footage *footage, stochsim_frames *frames,
                                          stochsim_error *error) {
    const char *path = footage->truth_path;
    if (!path || !frames->n_added)
        return STOCHSIM_OK;
    size_t index = frames->n_added - 1;
    const char *name = frame_at(frames, index)->given.name;
    number_text unnamed = name_of_position(footage->first_position + (uint32_t)index);
    if (!footage->has_one_truth)
        TRY(truth_for(&footage->truths, name ? name : unnamed.text, &path, error));
    footage->n_paired += path != NULL;
    return path ? stochsim_add_truth(frames, path, NULL, error) : STOCHSIM_OK;
}

stochsim_status stochsim_check_pairing(const stochsim_footage *footage, stochsim_error *error) {
    if (!footage->truth_path || footage->n_paired)
        return STOCHSIM_OK;
    return INVALID(
        error, "truth: no picture in %s has the name or number of a frame that gets a result%s",
        footage->truth_path,
        footage->names.count ? ""
                             : "; the frames of a pipe or a video are numbered from first-frame");
}
