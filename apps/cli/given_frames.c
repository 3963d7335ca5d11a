#include "apps/cli/given_frames.h"

#include "apps/base/output.h"
#include "apps/io/file.h"
#include "apps/io/listing.h"
#include "sim/support/digest.h"

#include <ctype.h>
#include <stdlib.h>

char *picture_path(const char *folder, const char *frame_name) {
    return format_text("%s%s%.*s.png", folder, *base_name(folder) ? "/" : "",
                       stem_length(frame_name), frame_name);
}

void claim_pictures(const given_frames *given, const char *folder) {
    for (size_t i = given->first_result; i < given->paths.count; i++) {
        char *path = picture_path(folder, base_name(given->paths.items[i]));
        claim_output(path);
        free(path);
    }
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

static stochsim_status pull_from_stdin(void *context, stochsim_frames *frames,
                                       stochsim_error *error) {
    given_frames *given = context;
    int c = getchar();
    while (isspace(c))
        c = getchar();
    if (ungetc(c, stdin) == EOF)
        return STOCHSIM_OK;
    size_t index = frames->n_added;
    uint32_t position = given->first_position + (uint32_t)index;
    image picture;
    sample_levels levels = {.white_level = given->white_level};
    stochsim_status status = image_read(stdin, true, &levels, &picture, error);
    if (status != STOCHSIM_OK)
        return FAIL(error, status, "standard input, frame %u: %s", position, error->message);
    if (levels.is_dim) {
        describe_dim_picture("standard input", error);
        note("note: %s", error->message);
    }
    status = stochsim_add_frame(frames, NULL, &picture, error);
    stochsim_picture_free(&picture);
    TRY(status);
    const char *truth = add_truth(given, name_of_position(position).text);
    if (index >= given->first_result)
        count_pair(given, name_of_position(position).text, truth);
    return STOCHSIM_OK;
}

static void list_frames(given_frames *given, const arguments *args, job_kind kind) {
    size_t n_skipped = kind == JOB_FILTER, n_operands = args->operands.count - n_skipped;
    if (args->operands.count <= n_skipped)
        die("no pictures were given; see stochsim %s --help", JOB_NAMES[kind]);
    const char *const *operands = args->operands.items + n_skipped;
    given->is_stream = n_operands == 1 && same(operands[0], "-");
    if (!given->is_stream)
        given->paths = list_pictures(operands, n_operands, flag(args, "keep-order"));
    if (given->truth_path) {
        text_list truths = list_pictures(&given->truth_path, 1, true);
        given->has_one_truth = kind == JOB_FILTER && truths.items[0] == given->truth_path;
        given->truths = truths_new(truths, given->paths);
    }
}

given_frames *given_frames_open(const arguments *args, const run_choices *c) {
    stochsim_error error;
    given_frames *given = NEW(given_frames, 1);
    given->frames = present(stochsim_frames_new());
    given->first_position = (uint32_t)stochsim_options_whole(c->defaults, "first-frame");
    given->white_level = (uint32_t)stochsim_options_whole(c->defaults, "white-level");
    given->background_path = flag(args, "background");
    given->truth_path = flag(args, "truth");
    list_frames(given, args, c->kind);
    if (given->is_stream)
        must(stochsim_pull_frames(given->frames, pull_from_stdin, given, given->truth_path, &error),
             &error);
    EACH (path, given->paths) {
        must(stochsim_add_frame(given->frames, *path, NULL, &error), &error);
        add_truth(given, *path);
    }
    if (given->background_path) {
        guard_input(given->background_path);
        must(stochsim_set_background(given->frames, given->background_path, NULL, &error), &error);
    }
    return given;
}

void given_frames_close(given_frames *given) {
    stochsim_frames_free(given->frames);
    truths_free(&given->truths);
    free(given);
}

void given_frames_check_truths(const given_frames *given) {
    if (given->truth_path && !given->n_paired)
        die("--truth: no picture in %s has the name or number of a frame that gets a result%s",
            given->truth_path,
            given->is_stream ? "; a pipe's frames are numbered from --first-frame" : "");
}

void given_frames_start_at(given_frames *given, size_t first_result) {
    given->first_result = first_result;
    given->n_paired = 0;
    for (size_t i = first_result; given->truth_path && i < given->paths.count; i++)
        count_pair(given, given->paths.items[i], frame_at(given->frames, i)->truth.name);
    if (!given->is_stream)
        given_frames_check_truths(given);
}

uint64_t given_frames_digest(const given_frames *given) {
    uint64_t digest = (uint64_t)given->white_level << 32 | given->first_position;
    if (given->background_path)
        digest = digest_file(digest_text(digest, "background"), given->background_path);
    for (size_t i = 0; i < given->paths.count; i++) {
        const char *truth = frame_at(given->frames, i)->truth.name;
        digest = digest_file(digest, given->paths.items[i]);
        if (truth)
            digest = digest_file(digest_text(digest, "truth"), truth);
    }
    return digest;
}
