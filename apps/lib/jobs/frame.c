#include "apps/lib/jobs/frame.h"

#include "sim/support/digest.h"

#include <stdlib.h>

stochsim_status frame_rules_from(const stochsim_options *options, bool has_masks_as_truths,
                                 frame_rules *rules, stochsim_error *error) {
    bool is_colour = !has_masks_as_truths && stochsim_options_whole(options, "colour");
    *rules = (frame_rules){.n_planes = is_colour ? N_COLOURS : 1,
                           .has_masks_as_truths = has_masks_as_truths,
                           .digest = has_masks_as_truths};
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        if (setting->scope >= STOCHSIM_FOR_FRAMES && setting->scope <= STOCHSIM_FOR_FILTERS &&
            !same(setting->name, "clean"))
            rules->digest =
                digest_text(rules->digest, stochsim_options_get(options, setting->name));
    TRY(levels_from(options, &rules->levels, error));
    return truth_rules_from(options, &rules->truths, error);
}

static stochsim_status read_file(const given_picture *given, picture_request request,
                                 picture_found *found, stochsim_error *error) {
    request.page = given->page;
    if (!given->encoded.bytes)
        return image_load(given->stack ? given->stack : given->name, request, found, error);
    FILE *file = fmemopen(given->encoded.bytes, given->encoded.n_bytes, "r");
    if (!file)
        return NO_MEMORY(error);
    stochsim_error cause;
    stochsim_status status = image_read(file, false, request, found, &cause);
    fclose(file);
    return status == STOCHSIM_OK ? status
                                 : FAIL(error, status, "%s: %s", given->name, cause.message);
}

stochsim_status load_picture(given_picture *given, const frame_rules *rules,
                             stochsim_error *error) {
    const image *picture = &given->picture;
    if (given->where == IN_FILE && !picture->pixels) {
        picture_request request = {rules->levels, .wants_colours = rules->n_planes > 1};
        picture_found found;
        TRY(read_file(given, request, &found, error));
        given->picture = take_wanted_picture(&found);
        given->samples = found.samples;
        given->has_companions = found.has_companions;
        given->digest = 0;
    }
    if (picture->pixels && picture->height % rules->n_planes)
        return INVALID(error, "a picture in colour is three planes, one below the other");
    if (picture->pixels && !given->digest)
        given->digest =
            digest_bytes(picture->width, picture->pixels, picture->width * picture->height);
    return STOCHSIM_OK;
}

static const char *name_of_truth(const frame *f) {
    return f->truth.name ? f->truth.name : "a truth";
}

static void free_found(picture_found *found) {
    stochsim_picture_free(&found->grey);
    stochsim_picture_free(&found->colours);
}

/* Small numbers in a deep file are labels, and not shades of black. */
static stochsim_status load_painting(const given_picture *truth, picture_found *found,
                                     stochsim_error *error) {
    picture_request request = {.wants_colours = true};
    TRY(read_file(truth, request, found, error));
    if (!found->samples.brightest || found->samples.brightest > UINT8_MAX)
        return STOCHSIM_OK;
    free_found(found);
    request.levels.white = UINT8_MAX;
    return read_file(truth, request, found, error);
}

static stochsim_status load_true_mask(frame *f, stochsim_error *error) {
    picture_found found = {0};
    if (f->truth.where == IN_FILE)
        TRY(load_painting(&f->truth, &found, error));
    const image *grey = f->truth.where == IN_FILE ? &found.grey : &f->truth.picture;
    stochsim_status status =
        read_true_mask(&f->rules->truths, grey, &found.colours, &f->true_mask, &f->reading, error);
    free_found(&found);
    return status == STOCHSIM_INVALID ? INVALID(error, "%s: %s", name_of_truth(f), error->message)
                                      : status;
}

static stochsim_status load_with_truth(frame *f, stochsim_error *error) {
    const frame_rules *rules = f->rules;
    TRY(load_picture(&f->given, rules, error));
    if (f->truth.where == NOT_GIVEN)
        return STOCHSIM_OK;
    TRY(rules->has_masks_as_truths ? load_true_mask(f, error)
                                   : load_picture(&f->truth, rules, error));
    const image *truth = truth_of(f), *picture = &f->given.picture;
    if (truth->width != picture->width || truth->height != picture->height)
        return INVALID(error, "%s: is %zu x %zu, but its frame is %zu x %zu", name_of_truth(f),
                       truth->width, truth->height / rules->n_planes, picture->width,
                       picture->height / rules->n_planes);
    return STOCHSIM_OK;
}

void load_frame(void *context) {
    stochsim_error error;
    frame *f = context;
    f->status = load_with_truth(f, &error);
    f->failure = f->status == STOCHSIM_OK ? NULL : malloc(sizeof error);
    if (f->failure)
        *f->failure = error;
}

/* NULL unless the note is due, and is the first of its kind. */
static stochsim_error *new_note(frame_findings *findings, int kind, bool is_due) {
    return is_due && !*findings->notes[kind].message ? &findings->notes[kind] : NULL;
}

void take_note_of_picture(frame_findings *findings, const frame_rules *rules,
                          const given_picture *given) {
    range_add(&findings->samples, given->samples);
    note_dim_picture(given->samples, rules->levels, given->name ? given->name : "a frame",
                     new_note(findings, NOTE_DIM, true));
    describe_error(new_note(findings, NOTE_COMPANIONS, given->has_companions),
                   "%.800s holds further pictures, such as previews; only its main one is read",
                   given->name);
}

stochsim_status take_note_of_frame(frame_findings *findings, const frame *f,
                                   stochsim_error *error) {
    const truth_reading *reading = &f->reading;
    const char *name = name_of_truth(f);
    if (reading->moves_white && !*findings->first_white_truth.message)
        describe_error(&findings->first_white_truth, "%s", name);
    if (*findings->first_white_truth.message &&
        (reading->moves_colours || *findings->notes[NOTE_COLOURS].message))
        return INVALID(error,
                       "%.800s: has white where other true masks have colours, so white may be "
                       "what has stopped; " STATE_THE_TRUTH,
                       findings->first_white_truth.message);
    take_note_of_picture(findings, f->rules, &f->given);
    describe_error(new_note(findings, NOTE_ONES, reading->moves_ones),
                   "in true masks of 0 and 1, such as %.800s, 1 is read as moving", name);
    describe_error(new_note(findings, NOTE_COLOURS, reading->moves_colours),
                   "in true masks such as %.800s, every colour is read as moving", name);
    describe_error(new_note(findings, NOTE_RIM, reading->has_rim),
                   "in true masks such as %.800s, grey 128 is read as an uncertain rim, and is not "
                   "scored",
                   name);
    describe_error(new_note(findings, NOTE_STRAYS, reading->n_strays),
                   "stray pixels in true masks, such as %zu in %.800s, are read as moving if they "
                   "are coloured or from grey 128 up, and otherwise as still",
                   reading->n_strays, name);
    return STOCHSIM_OK;
}
