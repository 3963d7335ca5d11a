#include "apps/lib/footage/listing.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char DIGITS[] = "0123456789";

int stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

/* Counts the digits after the decimal point that starts this text, or returns 0 if none does. */
static size_t fraction_length(const char *text) {
    return *text == '.' ? strspn(text + 1, DIGITS) : 0;
}

/* In t0.25 and t0.5 the digits after the point are a fraction, but in take1.9 and take1.10 they are
 * a whole number. A trailing 0 shows that they are a whole number, or else a fraction of fixed
 * width, which sorts in the same way. */
static bool has_fractions(const char *const *paths, size_t n_paths) {
    for (size_t i = 0; i < n_paths; i++) {
        for (const char *c = base_name(paths[i]); *c; c++) {
            size_t n_digits = isdigit((unsigned char)*c) ? fraction_length(c + 1) : 0;
            if (n_digits > 1 && c[n_digits + 1] == '0')
                return false;
        }
    }
    return true;
}

typedef struct {
    const char *whole, *fraction;
    size_t n_whole, n_fraction;
} numeral;

static numeral take_numeral(const char **text, bool has_fractions) {
    numeral n = {.whole = *text + strspn(*text, "0")};
    n.n_whole = strspn(n.whole, DIGITS);
    *text = n.whole + n.n_whole;
    n.n_fraction = has_fractions ? fraction_length(*text) : 0;
    n.fraction = *text + (n.n_fraction > 0);
    *text = n.fraction + n.n_fraction;
    return n;
}

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int compare_numerals(numeral a, numeral b) {
    int order = compare_sizes(a.n_whole, b.n_whole);
    order = order ? order : memcmp(a.whole, b.whole, a.n_whole);
    order = order ? order : memcmp(a.fraction, b.fraction, MIN(a.n_fraction, b.n_fraction));
    return order ? order : compare_sizes(a.n_fraction, b.n_fraction);
}

typedef struct {
    const char *path;
    size_t place;
    bool has_fractions;
} listed_path;

/* Orders names by their text apart from numbers and the extension's case, then by the numbers if
 * they count, then by place. */
static int compare_names(const listed_path *left, const listed_path *right, bool numbers_count) {
    const char *a = left->path, *b = right->path;
    const char *extension = base_name(a) + stem_length(base_name(a));
    int by_numbers = 0;
    while (*a || *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            int order = compare_numerals(take_numeral(&a, left->has_fractions),
                                         take_numeral(&b, left->has_fractions));
            by_numbers = by_numbers ? by_numbers : order;
            continue;
        }
        int x = (unsigned char)*a, y = (unsigned char)*b;
        int difference = a >= extension ? tolower(x) - tolower(y) : x - y;
        if (difference)
            return difference;
        a++, b++;
    }
    return numbers_count && by_numbers ? by_numbers : compare_sizes(left->place, right->place);
}

static int by_pattern_then_place(const void *left, const void *right) {
    return compare_names(left, right, false);
}

static int by_pattern_then_number(const void *left, const void *right) {
    return compare_names(left, right, true);
}

static void sort_numerically(const char **paths, size_t n_paths, arena *memory) {
    listed_path *places = ARENA_ARRAY(memory, listed_path, 2 * n_paths + 1);
    if (!places)
        return;
    listed_path *sorted = places + n_paths;
    bool are_fractions = has_fractions(paths, n_paths);
    for (size_t i = 0; i < n_paths; i++)
        places[i] = sorted[i] = (listed_path){paths[i], i, are_fractions};
    qsort(places, n_paths, sizeof *places, by_pattern_then_place);
    qsort(sorted, n_paths, sizeof *sorted, by_pattern_then_number);
    for (size_t i = 0; i < n_paths; i++)
        paths[places[i].place] = sorted[i].path;
    arena_release(memory, places);
}

bool is_picture_name(const char *path) {
    static const char *const EXTENSIONS[] = {".png", ".jpg", ".jpeg", ".tif", ".tiff",
                                             ".bmp", ".pgm", ".ppm",  ".pbm", ".pnm"};
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (has_extension(path, EXTENSIONS[i]))
            return true;
    return false;
}

const char *video_format_named_by(const char *path) {
    static const char *const FORMATS[][2] = {
        {".mp4", "mp4"}, {".mov", "mov"}, {".mkv", "matroska"}, {".webm", "webm"}, {".avi", "avi"}};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (has_extension(path, FORMATS[i][0]))
            return FORMATS[i][1];
    return NULL;
}

bool is_video_name(const char *path) {
    return video_format_named_by(path);
}

static int is_picture(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR && is_picture_name(entry->d_name);
}

static const char *path_in(const char *folder, const char *name, arena *memory) {
    return arena_printf(memory, "%s%s%s", folder, *base_name(folder) ? "/" : "", name);
}

static size_t count_pictures_in(const char *folder) {
    size_t n_pictures = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        n_pictures += (size_t)is_picture(entry);
    if (listing)
        closedir(listing);
    return n_pictures;
}

/* Returns the end of a message that names the inner folders with more pictures than this one, or ""
 * if there are none. */
static const char *hint_at_inner_folders(const char *folder, size_t n_own, arena *memory) {
    enum { MOST_NAMED = 4 };
    struct dirent **entries = NULL;
    const char *hint = "";
    int n_entries = scandir(folder, &entries, NULL, alphasort), n_named = 0;
    for (int i = 0; i < n_entries; i++) {
        bool is_candidate =
            entries[i]->d_name[0] != '.' && entries[i]->d_type != DT_REG && n_named < MOST_NAMED;
        const char *path = is_candidate ? path_in(folder, entries[i]->d_name, memory) : "";
        size_t n_pictures = is_candidate ? count_pictures_in(path) : 0;
        if (n_pictures > n_own)
            hint = arena_printf(memory, "%s%s%s has %zu", hint,
                                n_named++ ? ", " : "; the frames may be one folder down: ", path,
                                n_pictures);
        free(entries[i]);
    }
    free(entries);
    return hint;
}

static stochsim_status add_folder(const char *folder, file_findings *findings, text_list *pictures,
                                  stochsim_error *error) {
    arena *memory = &findings->memory;
    struct dirent **entries = NULL;
    size_t first = pictures->count;
    int n_entries = scandir(folder, &entries, is_picture, alphasort);
    if (n_entries < 0)
        return INVALID(error, "%s: %s", folder, strerror(errno));
    for (int i = 0; i < n_entries; i++) {
        APPEND(memory, *pictures, path_in(folder, entries[i]->d_name, memory));
        free(entries[i]);
    }
    free(entries);
    const char *hint = hint_at_inner_folders(folder, (size_t)n_entries, memory);
    if (!n_entries)
        return INVALID(error, "%s: this folder has no pictures%s", folder, hint);
    if (*hint)
        ADD_NOTE(findings, "%s has only %d picture%s of its own%s", folder, n_entries,
                 n_entries == 1 ? "" : "s", hint);
    TRY(arena_status(memory, error));
    sort_numerically(pictures->items + first, (size_t)n_entries, memory);
    return STOCHSIM_OK;
}

stochsim_status list_pictures(text_list paths, bool keeps_order, file_findings *findings,
                              text_list *pictures, stochsim_error *error) {
    arena *memory = &findings->memory;
    EACH (path, paths) {
        struct stat info;
        if (stat(*path, &info) != 0)
            return INVALID(error, "%s: %s", *path, strerror(errno));
        if (S_ISDIR(info.st_mode))
            TRY(add_folder(*path, findings, pictures, error));
        else
            APPEND(memory, *pictures, arena_text(memory, *path));
    }
    if (!keeps_order)
        sort_numerically(pictures->items, pictures->count, memory);
    return arena_status(memory, error);
}

/* Whether two files' names differ only in their numbers, and in their extensions' case. */
static bool are_named_alike(const char *a, const char *b) {
    return compare_names(&(listed_path){.path = base_name(a)}, &(listed_path){.path = base_name(b)},
                         false) == 0;
}

void note_odd_names(text_list paths, file_findings *findings) {
    /* Boyer and Moore's majority vote finds the pattern that more than half of the names share. */
    const char *usual = NULL, *first_odd = NULL;
    size_t majority_lead = 0, n_odd = 0;
    EACH (path, paths) {
        usual = majority_lead ? usual : *path;
        majority_lead = are_named_alike(usual, *path) ? majority_lead + 1 : majority_lead - 1;
    }
    EACH (path, paths)
        if (usual && !are_named_alike(usual, *path) && !n_odd++)
            first_odd = *path;
    if (!n_odd || 2 * n_odd > paths.count || paths.count <= 2)
        return;
    const char *others =
        n_odd > 1 ? arena_printf(&findings->memory, ", like %zu more,", n_odd - 1) : "";
    ADD_NOTE(findings, "%s%s is named unlike the other frames, such as %s, but is taken as one",
             first_odd, others, base_name(usual));
}
