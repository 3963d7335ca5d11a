#include "apps/cli/pictures/claims.h"

#include "apps/cli/base/output.h"
#include "apps/lib/pictures/plain_png.h"
#include "sim/support/digest.h"
#include "sim/support/name_set.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The row files are read only when a picture without the mark turns up. */
static text_list unread_row_files;
static name_set stored_digests;
static arena memory;

void trust_rows_in(const char *path) {
    PUSH(unread_row_files, path);
}

/* Returns the names that match a pattern, which are kept. Free the list's items. */
static text_list names_in(const char *folder, const char *pattern) {
    text_list names = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            PUSH(names, KEPT_TEXT("%s", entry->d_name));
    if (listing)
        closedir(listing);
    return names;
}

void trust_hidden_rows(const char *folder) {
    text_list names = names_in(folder, ".stochsim-*.csv");
    EACH (name, names)
        trust_rows_in(KEPT_TEXT("%s/%s", folder, *name));
    free(names.items);
}

/* Takes every word that has a digest's form. No other digest of a row will equal a picture's, so
 * the columns and the file's separators do not matter. */
static void read_digests(const char *path) {
    FILE *file = is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    number_text word;
    size_t length = 0, digest_length = strlen(text_of_digest(0).text);
    for (int c = 0; c != EOF;) {
        c = getc(file);
        if (isalnum(c) && length <= digest_length)
            word.text[length++] = (char)c;
        if (isalnum(c))
            continue;
        word.text[length] = '\0';
        if (length == digest_length && name_set_find(&stored_digests, word.text) == SIZE_MAX)
            name_set_add(&stored_digests, &memory, word.text);
        length = 0;
    }
    fclose(file);
    require_memory(&memory);
}

static bool has_stored_digest(const image *picture) {
    if (!picture->pixels)
        return false;
    uint64_t digest = digest_bytes(0, picture->pixels, picture->width * picture->height);
    return name_set_find(&stored_digests, text_of_digest(digest).text) != SIZE_MAX;
}

static bool is_in_stored_row(const char *path) {
    while (unread_row_files.count)
        read_digests(unread_row_files.items[--unread_row_files.count]);
    picture_found found;
    image_load(path, (picture_request){.wants_colours = true}, &found, NULL);
    bool is_stored = has_stored_digest(&found.grey) || has_stored_digest(&found.colours);
    stochsim_picture_free(&found.grey);
    stochsim_picture_free(&found.colours);
    return is_stored;
}

static bool is_our_picture(const char *path) {
    uint8_t start[PNG_MARK_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t n_bytes = fread(start, 1, sizeof start, file);
    fclose(file);
    return has_our_mark(start, n_bytes) || is_in_stored_row(path);
}

static void check_picture(const char *path) {
    check_derived_output(path, is_our_picture);
}

void claim_picture(const char *path) {
    claim_derived_output(path, is_our_picture);
}

static void visit_named_pictures(const given_frames *given, const char *folder,
                                 void (*visit)(const char *path)) {
    for (size_t i = given->first_result; i < given->names.count; i++) {
        char *path = picture_path(folder, base_name(given->names.items[i]));
        visit(path);
        free(path);
    }
}

static void check_streamed_pictures(const given_frames *given, const char *folder) {
    if (!given->is_stream)
        return;
    text_list names = names_in(folder, "frame[0-9]*.png");
    EACH (name, names) {
        uint64_t position = strtoull(*name + strlen("frame"), NULL, 10);
        char *path = picture_path(folder, name_of_position((uint32_t)position).text);
        if (position >= given->footage->first_position + given->first_result &&
            same(base_name(path), *name))
            check_picture(path);
        free(path);
    }
    free(names.items);
}

void check_pictures(const given_frames *given, const char *folder) {
    visit_named_pictures(given, folder, check_picture);
    check_streamed_pictures(given, folder);
}

void claim_pictures(const given_frames *given, const char *folder) {
    visit_named_pictures(given, folder, claim_picture);
    check_streamed_pictures(given, folder);
}
