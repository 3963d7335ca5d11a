#include "apps/jobs/frames.h"

#include "apps/base/output.h"
#include "apps/io/file.h"
#include "apps/io/listing.h"
#include "sim/support/digest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* More than the longest history and a batch. */
enum { RING_FRAMES = 2048 };

char *frame_name(const frame *f) {
    return f->path ? format_text("%s", base_name(f->path)) : format_text("frame%06u", f->position);
}

char *frame_output_path(const frame *f, const char *folder) {
    char *name = frame_name(f);
    char *path =
        format_text("%s%s%.*s.png", folder, *base_name(folder) ? "/" : "", stem_length(name), name);
    free(name);
    return path;
}

void describe_frames(const frame_sequence *s, stochsim_table *w) {
    if (s->kind == JOB_SEGMENT)
        set_text(w, "background", s->background_path ? base_name(s->background_path) : "");
    set_whole(w, "first_frame", s->first_position);
    set_text(w, "white_level", s->white_level ? text_of_number(s->white_level).text : "");
}

void claim_pictures(const frame_sequence *s, size_t first, const char *folder) {
    for (size_t i = first; !s->is_stream && i < s->n_frames; i++) {
        char *path = frame_output_path(&s->frames[i], folder);
        claim_output(path);
        free(path);
    }
}

static const char *find_truth(frame_sequence *s, const frame *f) {
    if (s->has_one_truth)
        return s->truth_path;
    char *name = frame_name(f);
    const char *found = truth_for(&s->truths, f->path ? f->path : name);
    free(name);
    return found;
}

static frame new_frame(frame_sequence *s, size_t index, const char *path) {
    if (index > UINT32_MAX - s->first_position)
        die("--first-frame: a frame's position must be below 2^32");
    frame f = {s, path, .position = s->first_position + (uint32_t)index};
    f.truth_path = s->truth_path ? find_truth(s, &f) : NULL;
    return f;
}

static void note_if_dim(bool is_dim, const char *path) {
    static bool is_noted;
    if (is_dim && !is_noted)
        note("note: %s is 16-bit but uses 12 bits or fewer, so it reads as nearly black; "
             "--white-level 4095 rescales 12-bit data",
             path);
    is_noted |= is_dim;
}

static void list_frames(frame_sequence *s, const arguments *args) {
    size_t n_skipped = s->kind == JOB_FILTER, n_paths = args->operands.count - n_skipped;
    if (args->operands.count <= n_skipped)
        die("no pictures were given; see stochsim %s --help", JOB_NAMES[s->kind]);
    const char *const *paths = args->operands.items + n_skipped;
    s->is_stream = n_paths == 1 && same(paths[0], "-");
    text_list files =
        s->is_stream ? (text_list){0} : list_pictures(paths, n_paths, flag(args, "keep-order"));
    s->n_frames = s->is_stream ? SIZE_MAX : files.count;
    s->frames = NEW(frame, s->is_stream ? RING_FRAMES : files.count);
    if (s->truth_path) {
        text_list truths = list_pictures(&s->truth_path, 1, true);
        s->has_one_truth = s->kind == JOB_FILTER && truths.items[0] == s->truth_path;
        s->truths = truths_new(truths, files);
    }
    for (size_t i = 0; i < files.count; i++)
        s->frames[i] = new_frame(s, i, files.items[i]);
}

void refuse_for_lack_of_truth(const frame_sequence *s) {
    die("--truth: no picture in %s has the name or number of a frame that gets a result%s",
        s->truth_path, s->is_stream ? "; a pipe's frames are numbered from --first-frame" : "");
}

frame_sequence *frames_open(const arguments *args, job_kind kind, size_t kept_bytes) {
    stochsim_error error;
    frame_sequence *s = NEW(frame_sequence, 1);
    *s = (frame_sequence){kind, IDLE_POOL, .spare_bytes = kept_bytes,
                          .background_path = flag(args, "background"),
                          .truth_path = flag(args, "truth")};
    s->first_position = (uint32_t)whole_flag(args, "first-frame", 0, 0, UINT32_MAX);
    s->white_level = (uint32_t)whole_flag(args, "white-level", 0, 1, UINT16_MAX);
    list_frames(s, args);
    if (s->background_path) {
        guard_input(s->background_path);
        sample_levels levels = {s->white_level, false};
        must(image_load(s->background_path, &levels, &s->background, &error), &error);
        note_if_dim(levels.is_dim, s->background_path);
    }
    return s;
}

static void load_truth(frame *f) {
    stochsim_error error;
    bool is_mask = f->sequence->kind == JOB_SEGMENT;
    image *truth = &f->truth;
    bool is_valid =
        image_load(f->truth_path, &(sample_levels){is_mask ? 0 : f->sequence->white_level, false},
                   truth, &error) == STOCHSIM_OK;
    if (!is_valid) {
        f->failure = format_text("%s", error.message);
        return;
    }
    if (is_valid && (truth->width != f->picture.width || truth->height != f->picture.height))
        is_valid = REFUSE(&error, "is %zu x %zu, but its frame is %zu x %zu", truth->width,
                          truth->height, f->picture.width, f->picture.height);
    for (size_t i = 0; is_valid && is_mask && i < truth->width * truth->height; i++) {
        uint8_t level = truth->pixels[i];
        if (level && level != MOVING && level != TRUTH_SHADOW && level != TRUTH_OUTSIDE &&
            level != TRUTH_UNKNOWN)
            is_valid = REFUSE(&error,
                              "has the grey level %d, but a true mask has 255 for moving, 0 or 50 "
                              "for still, and 85 or 170 for unscored",
                              level);
    }
    if (!is_valid)
        f->failure = format_text("%s: %s", f->truth_path, error.message);
}

static void decode(void *context) {
    stochsim_error error;
    frame *f = context;
    f->levels.white_level = f->sequence->white_level;
    if (f->path && image_load(f->path, &f->levels, &f->picture, &error))
        f->failure = format_text("%s", error.message);
    else if (!f->path && image_read(stdin, true, &f->levels, &f->picture, &error))
        f->failure = format_text("standard input, frame %u: %s", f->position, error.message);
    else if (f->truth_path)
        load_truth(f);
}

void frames_request(frame_sequence *s, size_t first, size_t n_frames) {
    for (size_t i = first; !s->is_stream && i < MIN(first + n_frames, s->n_frames); i++) {
        if (!s->frames[i].is_requested)
            pool_submit(&s->pool, &s->frames[i].decoding, decode, &s->frames[i]);
        s->frames[i].is_requested = true;
    }
}

static frame *frame_at(const frame_sequence *s, size_t index) {
    return &s->frames[s->is_stream ? index % RING_FRAMES : index];
}

static void read_from_stream(frame_sequence *s) {
    int c = getchar();
    while (isspace(c))
        c = getchar();
    if (ungetc(c, stdin) == EOF) {
        s->n_frames = s->n_streamed;
        return;
    }
    frame *f = frame_at(s, s->n_streamed);
    *f = new_frame(s, s->n_streamed++, NULL);
    decode(f);
}

frame *frames_get(frame_sequence *s, size_t index) {
    while (s->is_stream && s->n_streamed <= index && index < s->n_frames)
        read_from_stream(s);
    if (index >= s->n_frames)
        return NULL;
    frames_request(s, index, 1);
    frame *f = frame_at(s, index);
    pool_wait(&s->pool, &f->decoding);
    note_if_dim(f->levels.is_dim, f->path ? f->path : "standard input");
    return f;
}

static void drop(frame_sequence *s, frame *f) {
    pool_withdraw(&s->pool, &f->decoding);
    stochsim_picture_free(&f->picture);
    stochsim_picture_free(&f->truth);
    stochsim_picture_free(&f->exact);
    free(f->failure);
    f->failure = NULL;
    f->is_requested = false;
}

void frames_release(frame_sequence *s, size_t index) {
    frame *f = frame_at(s, index);
    size_t n_bytes = f->picture.width * f->picture.height * (f->truth_path ? 3 : 2);
    if (!f->is_kept && !s->is_stream && n_bytes <= s->spare_bytes) {
        s->spare_bytes -= n_bytes;
        f->is_kept = true;
    }
    if (!f->is_kept)
        drop(s, f);
}

void frames_close(frame_sequence *s) {
    for (size_t i = 0; i < (s->is_stream ? RING_FRAMES : s->n_frames); i++)
        drop(s, &s->frames[i]);
    pool_stop(&s->pool);
    stochsim_picture_free(&s->background);
    truths_free(&s->truths);
    free(s->frames);
    free(s);
}

uint64_t frames_digest(const frame_sequence *s) {
    uint64_t digest = (uint64_t)s->white_level << 32 | s->first_position;
    if (s->background_path)
        digest = digest_file(digest_text(digest, "background"), s->background_path);
    for (size_t i = 0; i < s->n_frames; i++) {
        digest = digest_file(digest, s->frames[i].path);
        if (s->frames[i].truth_path)
            digest = digest_file(digest_text(digest, "truth"), s->frames[i].truth_path);
    }
    return digest;
}
