#include "apps/cli/given_frames.h"

#include "apps/cli/base/output.h"
#include "apps/cli/io/file.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

char *picture_path(const char *folder, const char *frame_name) {
    return format_text("%s%s%.*s.png", folder, *base_name(folder) ? "/" : "",
                       stem_length(frame_name), frame_name);
}

/* The library calls the flag --truth by its bare name. */
static void must_read(stochsim_status status, const stochsim_error *error) {
    if (status != STOCHSIM_OK)
        die("%s%s", starts_with(error->message, "truth: ") ? "--" : "", error->message);
}

static void count_pair(given_frames *given, size_t index, const char *frame_name) {
    const char *truth = frame_at(given->frames, index)->truth.name;
    if (truth && !given->footage->n_paired++ && !given->first_pair)
        given->first_pair = KEPT_TEXT("%s with %s", base_name(frame_name), base_name(truth));
}

static void keep_colours(given_frames *given, image colours, size_t index) {
    waiting_colours *added = NEW(waiting_colours, 1);
    *added = (waiting_colours){colours, .index = index};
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
        must(stream_next(stream, given->footage->first_position + (uint32_t)stream->n_read, &found,
                         &error),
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
    stochsim_footage *footage = given->footage;
    size_t index = frames->n_added, n_paired = footage->n_paired;
    bool is_added = false;
    image colours;
    stochsim_status status = add_streamed_frame(footage, frames, &is_added, &colours, error);
    if (colours.pixels)
        keep_colours(given, colours, index);
    TRY(status);
    if (!is_added && given->is_stream && index > given->first_result)
        must_read(stochsim_check_pairing(footage, error), error);
    if (!is_added)
        return STOCHSIM_OK;
    must_read(stochsim_add_listed_truth(footage, frames, error), error);
    footage->n_paired = n_paired;
    if (index >= given->first_result)
        count_pair(given, index, name_of_position(footage->first_position + (uint32_t)index).text);
    return STOCHSIM_OK;
}

static void read_whole_video(given_frames *given, size_t most_megabytes) {
    stochsim_error error;
    for (size_t n_bytes = 0;;) {
        size_t index = given->frames->n_added;
        must(pull_from_stream(given, given->frames, &error), &error);
        if (given->footage->stream.has_ended)
            return;
        const image *picture = &frame_at(given->frames, index)->given.picture;
        n_bytes += picture->width * picture->height;
        if (n_bytes > most_megabytes << 20)
            die("%s: its frames are read many times, and do not fit in --memory %zu; raise that, "
                "or "
                "make files of them: ffmpeg -i FILE -fps_mode passthrough frames/%%06d.png",
                given->footage->video_path, most_megabytes);
        PUSH(given->names,
             KEPT_TEXT("%s",
                       name_of_position(given->footage->first_position + (uint32_t)index).text));
    }
}

/* An overlay must not change a video's grey levels, so its colours come from a second reading. */
static void open_stream(given_frames *given, bool has_overlay, const size_t *most_megabytes) {
    stochsim_error error;
    stochsim_footage *footage = given->footage;
    picture_request request = {footage->rules.levels,
                               .wants_colours = has_overlay || footage->rules.n_planes > 1};
    if (!footage->video_path) {
        guard_input("/dev/stdin");
        footage->stream = (frame_stream){"standard input", request, .pipe = stdin};
    } else if (has_overlay) {
        must(
            stream_open_video(footage->stream.video_traits, request, &given->colour_stream, &error),
            &error);
    }
    given->is_stream = !most_megabytes || !footage->video_path;
    if (given->is_stream)
        must(stochsim_pull_frames(given->frames, pull_from_stream, given, footage->truth_path,
                                  &error),
             &error);
    else
        read_whole_video(given, *most_megabytes);
}

static void list_files(stochsim_footage *footage, const arguments *args, job_kind kind) {
    stochsim_error error;
    size_t n_skipped = kind == JOB_FILTER, n_operands = args->operands.count - n_skipped;
    if (args->operands.count <= n_skipped)
        die("no pictures were given; see stochsim %s --help", JOB_NAMES[kind]);
    const char *const *operands = args->operands.items + n_skipped;
    if (n_operands > 1 || !same(operands[0], "-"))
        must(stochsim_list_frames(footage, operands, n_operands, flag(args, "keep-order"), &error),
             &error);
    if (flag(args, "truth"))
        must_read(stochsim_list_truths(footage, flag(args, "truth"), &error), &error);
    EACH (path, footage->files)
        guard_input(*path);
    EACH (path, footage->truth_files)
        guard_input(*path);
    EACH (text, footage->findings.notes)
        note("note: %s", *text);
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
    given->background_path = flag(args, "background");
    given->reading_digest = digest_optional_settings(c->defaults);
    if (stochsim_footage_new(c->defaults, c->kind == JOB_SEGMENT, &given->footage, &error) !=
        STOCHSIM_OK)
        die("--%s", error.message);
    if (!flag(args, "truth") && (flag(args, "truth-moving") || flag(args, "truth-unscored")))
        note("note: --truth-moving and --truth-unscored have no effect without --truth");
    stochsim_footage *footage = given->footage;
    list_files(footage, args, c->kind);
    if (given->background_path) {
        guard_input(given->background_path);
        must(stochsim_set_background(given->frames, given->background_path, NULL, &error), &error);
    }
    EACH (name, footage->names) {
        PUSH(given->names, *name);
        must(stochsim_add_listed_frame(footage, given->frames, &(bool){false}, &error), &error);
        must_read(stochsim_add_listed_truth(footage, given->frames, &error), &error);
    }
    if (!footage->names.count)
        open_stream(given, flag(args, "overlay"), most_megabytes);
    return given;
}

void given_frames_close(given_frames *given) {
    stream_close(&given->colour_stream);
    while (given->oldest)
        free(take_oldest_colours(given).pixels);
    stochsim_frames_free(given->frames);
    stochsim_footage_free(given->footage);
    free(given->names.items);
    free(given);
}

void given_frames_start_at(given_frames *given, size_t first_result) {
    stochsim_error error;
    given->first_result = first_result;
    given->footage->n_paired = 0;
    for (size_t i = first_result; i < given->names.count; i++)
        count_pair(given, i, given->names.items[i]);
    if (!given->is_stream)
        must_read(stochsim_check_pairing(given->footage, &error), &error);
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
    for (size_t i = 0; !given->footage->video_path && i < given->footage->files.count; i++)
        if (is_jpeg_file(given->footage->files.items[i]))
            return true;
    EACH (path, given->footage->truth_files)
        if (is_jpeg_file(*path))
            return true;
    return is_jpeg_file(given->background_path);
}

uint64_t given_frames_digest(const given_frames *given) {
    uint64_t digest =
        ((uint64_t)given->footage->rules.levels.white << 32 | given->footage->first_position) ^
        given->reading_digest;
    if (given->background_path)
        digest = digest_file(digest_text(digest, "background"), given->background_path);
    const char *last_stack = "";
    for (size_t i = 0; i < given->names.count; i++) {
        const frame *f = frame_at(given->frames, i);
        const char *truth = f->truth.name,
                   *stack = f->given.stack ? f->given.stack : given->footage->video_path;
        if (!stack || !same(stack, last_stack))
            digest = digest_file(digest, stack ? stack : f->given.name);
        last_stack = stack ? stack : "";
        if (truth)
            digest = digest_file(digest_text(digest, "truth"), truth);
    }
    return digest;
}
