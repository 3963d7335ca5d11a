#include "apps/cli/given_frames.h"

#include "apps/cli/base/output.h"
#include "apps/cli/io/file.h"
#include "apps/lib/footage/listing.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

char *picture_path(const char *folder, const char *frame_name) {
    return format_text("%s%s%.*s.png", folder, *base_name(folder) ? "/" : "",
                       stem_length(frame_name), frame_name);
}

/* Gives the frame that was added last its truth, and returns the path of that; or NULL. */
static const char *add_truth(given_frames *given, const char *frame_name) {
    stochsim_error error;
    const char *path = given->truth_path;
    if (path && !given->has_one_truth)
        path = truth_for(&given->truths, frame_name);
    if (path)
        must(stochsim_add_truth(given->frames, path, NULL, &error), &error);
    return path;
}

static void count_pair(given_frames *given, const char *frame_name, const char *truth_path) {
    if (truth_path && !given->n_paired++ && !given->first_pair)
        given->first_pair = KEPT_TEXT("%s with %s", base_name(frame_name), base_name(truth_path));
}

static void check_truths(const given_frames *given) {
    if (given->truth_path && !given->n_paired)
        die("--truth: no picture in %s has the name or number of a frame that gets a result%s",
            given->truth_path,
            given->stream.name ? "; the frames of a pipe or a video are numbered from --first-frame"
                               : "");
}

static void keep_colours(given_frames *given, picture_found *found, size_t index) {
    waiting_colours *added = NEW(waiting_colours, 1);
    *added = (waiting_colours){found->colours, .index = index};
    found->colours.pixels = NULL;
    *(given->oldest ? &given->newest->next : &given->oldest) = added;
    given->newest = added;
}

static image take_oldest_colours(given_frames *given) {
    waiting_colours oldest = *given->oldest;
    free(given->oldest);
    given->oldest = oldest.next;
    return oldest.picture;
}

image take_streamed_colours(given_frames *given, size_t index) {
    stochsim_error error;
    image colours = {0};
    while (given->oldest && given->oldest->index <= index) {
        stochsim_picture_free(&colours);
        colours = take_oldest_colours(given);
    }
    frame_stream *stream = &given->colour_stream;
    while (stream->is_video && stream->n_read <= index) {
        picture_found found;
        must(stream_next(stream, given->first_position + (uint32_t)stream->n_read, &found, &error),
             &error);
        if (stream->has_ended)
            die("%s: has changed while it was being read", stream->name);
        stochsim_picture_free(&colours);
        colours = take_wanted_picture(&found);
    }
    return colours;
}

static stochsim_status pull_from_stream(void *context, stochsim_frames *frames,
                                        stochsim_error *error) {
    given_frames *given = context;
    size_t index = frames->n_added;
    uint32_t position = given->first_position + (uint32_t)index;
    picture_found found;
    TRY(stream_next(&given->stream, position, &found, error));
    if (given->stream.has_ended) {
        if (given->is_stream && index > given->first_result)
            check_truths(given);
        return STOCHSIM_OK;
    }
    if (found.colours.pixels && given->rules.n_planes == 1)
        keep_colours(given, &found, index);
    image picture = take_wanted_picture(&found);
    stochsim_status status = stochsim_add_frame(frames, NULL, &picture, error);
    stochsim_picture_free(&picture);
    TRY(status);
    frame_at(frames, index)->given.samples = found.samples;
    const char *truth = add_truth(given, name_of_position(position).text);
    if (index >= given->first_result)
        count_pair(given, name_of_position(position).text, truth);
    return STOCHSIM_OK;
}

static void read_whole_video(given_frames *given, size_t most_megabytes) {
    stochsim_error error;
    for (size_t n_bytes = 0;;) {
        size_t index = given->frames->n_added;
        must(pull_from_stream(given, given->frames, &error), &error);
        if (given->stream.has_ended)
            return;
        const image *picture = &frame_at(given->frames, index)->given.picture;
        n_bytes += picture->width * picture->height;
        if (n_bytes > most_megabytes << 20)
            die("%s: its frames are read many times, and do not fit in --memory %zu; raise that, "
                "or "
                "make files of them: ffmpeg -i FILE -fps_mode passthrough frames/%%06d.png",
                given->video_path, most_megabytes);
        PUSH(given->names,
             KEPT_TEXT("%s", name_of_position(given->first_position + (uint32_t)index).text));
    }
}

/* An overlay must not change a video's grey levels, so its colours come from a second reading. */
static void open_stream(given_frames *given, bool has_overlay, const size_t *most_megabytes) {
    stochsim_error error;
    picture_request request = {given->rules.levels, .wants_colours = given->rules.n_planes > 1};
    request.wants_colours |= has_overlay && !given->video_path;
    given->stream = stream_open(given->video_path ? given->video_path : "-", request);
    if (has_overlay && given->video_path)
        given->colour_stream = stream_open_colours(&given->stream);
    given->is_stream = !most_megabytes || !given->video_path;
    if (given->is_stream)
        must(
            stochsim_pull_frames(given->frames, pull_from_stream, given, given->truth_path, &error),
            &error);
    else
        read_whole_video(given, *most_megabytes);
}

/* Says which page of which TIFF file a frame is. `stack` is NULL for a file of one picture. */
typedef struct {
    const char *stack;
    uint64_t page;
} page_place;

typedef LIST(page_place) page_list;

static void add_page(void *context, uint64_t page) {
    PUSH(*(page_list *)context, (page_place){.page = page});
}

/* A file that cannot be listed counts as one frame, which fails when its turn comes. */
static void name_frames_in(given_frames *given, const char *path, page_list *places) {
    const char *name = base_name(path), *extension = name + stem_length(name);
    size_t first = places->count;
    FILE *file = strncasecmp(extension, ".tif", 4) == 0 ? fopen(path, "re") : NULL;
    bool is_stack =
        file && tiff_each_page(file, add_page, places, NULL) && places->count > first + 1;
    if (file)
        fclose(file);
    if (!is_stack) {
        places->count = first;
        PUSH(*places, (page_place){0});
        PUSH(given->names, path);
    }
    for (size_t i = first; is_stack && i < places->count; i++) {
        places->items[i].stack = path;
        PUSH(given->names,
             KEPT_TEXT("%.*s_%06zu%s", (int)(extension - path), path, i - first, extension));
    }
}

static void list_files(given_frames *given, const arguments *args, job_kind kind) {
    size_t n_skipped = kind == JOB_FILTER, n_operands = args->operands.count - n_skipped;
    if (args->operands.count <= n_skipped)
        die("no pictures were given; see stochsim %s --help", JOB_NAMES[kind]);
    const char *const *operands = args->operands.items + n_skipped;
    if (n_operands == 1 && same(operands[0], "-"))
        return;
    given->files = list_pictures(operands, n_operands, flag(args, "keep-order"));
    EACH (path, given->files) {
        guard_input(*path);
        if (given->files.count > 1 && is_video_name(*path) && seems_to_be_video(*path))
            die("%s: a video must be the only input; give each a run of its own", *path);
    }
    if (given->files.count == 1 && seems_to_be_video(given->files.items[0]))
        given->video_path = given->files.items[0];
    if (kind == JOB_SEGMENT)
        note_odd_names(given->files);
}

/* Frames that lie among the truths are left out. If that leaves none, a filter's inputs serve as
 * its clean pictures. */
static void list_truths(given_frames *given, job_kind kind) {
    text_list listed = list_pictures(&given->truth_path, 1, true), truths = {0};
    EACH (path, listed)
        if (!is_input(*path))
            PUSH(truths, *path);
    if (!truths.count && kind == JOB_SEGMENT)
        die("--truth: %s has no picture but the frames, and a frame is not its own truth; name the "
            "frames alone, as in clip/b*.bmp",
            given->truth_path);
    EACH (path, listed)
        guard_input(*path);
    given->has_one_truth = kind == JOB_FILTER && listed.items[0] == given->truth_path;
    given->truths = truths_new(truths.count ? truths : listed, given->names);
    free(truths.items);
}

static uint64_t digest_optional_settings(const stochsim_options *options) {
    uint64_t digest = 0;
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++) {
        const char *value = stochsim_options_get(options, setting->name);
        if (setting->scope >= STOCHSIM_FOR_FRAMES && setting->is_column_optional &&
            !same(value, setting->usual))
            digest = digest_text(digest_text(digest, setting->name), value);
    }
    return digest;
}

given_frames *given_frames_open(const arguments *args, const run_choices *c,
                                const size_t *most_megabytes) {
    stochsim_error error;
    given_frames *given = NEW(given_frames, 1);
    given->frames = present(stochsim_frames_new());
    given->first_position = (uint32_t)stochsim_options_whole(c->defaults, "first-frame");
    given->background_path = flag(args, "background");
    given->truth_path = flag(args, "truth");
    given->reading_digest = digest_optional_settings(c->defaults);
    if (frame_rules_from(c->defaults, c->kind == JOB_SEGMENT, &given->rules, &error) != STOCHSIM_OK)
        die("--%s", error.message);
    if (!given->truth_path && (flag(args, "truth-moving") || flag(args, "truth-unscored")))
        note("note: --truth-moving and --truth-unscored have no effect without --truth");
    list_files(given, args, c->kind);
    page_list places = {0};
    for (size_t i = 0; !given->video_path && i < given->files.count; i++)
        name_frames_in(given, given->files.items[i], &places);
    if (given->truth_path)
        list_truths(given, c->kind);
    if (given->background_path) {
        guard_input(given->background_path);
        must(stochsim_set_background(given->frames, given->background_path, NULL, &error), &error);
    }
    for (size_t i = 0; i < places.count; i++) {
        const char *name = given->names.items[i];
        page_place place = places.items[i];
        must(place.stack ? frames_add_page(given->frames, name, place.stack, place.page, &error)
                         : stochsim_add_frame(given->frames, name, NULL, &error),
             &error);
        add_truth(given, name);
    }
    if (!places.count)
        open_stream(given, flag(args, "overlay"), most_megabytes);
    free(places.items);
    return given;
}

void given_frames_close(given_frames *given) {
    stream_close(&given->stream);
    stream_close(&given->colour_stream);
    while (given->oldest)
        free(take_oldest_colours(given).pixels);
    stochsim_frames_free(given->frames);
    truths_free(&given->truths);
    free(given->names.items);
    free(given);
}

void given_frames_start_at(given_frames *given, size_t first_result) {
    given->first_result = first_result;
    given->n_paired = 0;
    for (size_t i = first_result; given->truth_path && i < given->names.count; i++)
        count_pair(given, given->names.items[i], frame_at(given->frames, i)->truth.name);
    if (!given->is_stream)
        check_truths(given);
}

static bool is_jpeg_file(const char *path) {
    FILE *file = path && is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    int first = getc(file), second = getc(file);
    fclose(file);
    return first == 0xff && second == 0xd8;
}

bool given_frames_include_jpeg(const given_frames *given) {
    for (size_t i = 0; !given->video_path && i < given->files.count; i++)
        if (is_jpeg_file(given->files.items[i]))
            return true;
    for (size_t i = 0; i < given->truths.n_files; i++)
        if (is_jpeg_file(truth_path_at(&given->truths, i)))
            return true;
    return is_jpeg_file(given->background_path);
}

uint64_t given_frames_digest(const given_frames *given) {
    uint64_t digest =
        ((uint64_t)given->rules.levels.white << 32 | given->first_position) ^ given->reading_digest;
    if (given->background_path)
        digest = digest_file(digest_text(digest, "background"), given->background_path);
    const char *last_stack = "";
    for (size_t i = 0; i < given->names.count; i++) {
        const frame *f = frame_at(given->frames, i);
        const char *truth = f->truth.name,
                   *stack = f->given.stack ? f->given.stack : given->video_path;
        if (!stack || !same(stack, last_stack))
            digest = digest_file(digest, stack ? stack : f->given.name);
        last_stack = stack ? stack : "";
        if (truth)
            digest = digest_file(digest_text(digest, "truth"), truth);
    }
    return digest;
}
