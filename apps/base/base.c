#include "apps/base/base.h"

#include "apps/base/output.h"
#include "apps/base/progress.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8192 };

/* A message is one line, even if a file's name is not. */
static void show_message(char *message) {
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    progress_clear();
    fprintf(stderr, "stochsim: %s\n", message);
}

void die(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    outputs_abandon();
    fflush(stdout);
    show_message(message);
    _exit(EXIT_FAILURE); /* Other threads may still be running, so no exit handlers. */
}

void must(stochsim_status status, const stochsim_error *error) {
    if (status != STOCHSIM_OK)
        die("%s", error->message);
}

int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool notes_are_muted;

void mute_notes(bool are_muted) {
    notes_are_muted = are_muted;
}

bool note(const char *format, ...) {
    static void *shown;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (tfind(message, &shown, compare_texts))
        return false;
    present(tsearch(KEPT_TEXT("%s", message), &shown, compare_texts));
    if (!notes_are_muted)
        show_message(message);
    return true;
}

void set_message(stochsim_error *error, const char *format, ...) {
    stochsim_error written; /* The old message may be an argument. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.message, sizeof written.message, format, arguments);
    va_end(arguments);
    *error = written;
}

void *present(void *pointer) {
    if (!pointer)
        die("out of memory");
    return pointer;
}

void *allocate(size_t n_items, size_t item_size) {
    return present(calloc(MAX(n_items, 1), item_size));
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int n_bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    return present(n_bytes < 0 ? NULL : text);
}

void *keep(void *pointer) {
    static VECTOR(void *) kept;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    PUSH(kept, pointer);
    pthread_mutex_unlock(&lock);
    return present(pointer);
}

void *with_room(void *items, size_t count, size_t item_size) {
    bool is_full = (count & (count - 1)) == 0;
    return present(is_full ? reallocarray(items, MAX(2 * count, 1), item_size) : items);
}

number_text text_of_number(double value) {
    number_text result = {""};
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value + 0.0); /* -0 + 0 is 0. */
        if (strtod(result.text, NULL) == value)
            break;
    }
    return result;
}

bool read_number(const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

bool read_whole(const char *text, uint64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && !*end && errno == 0;
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

const char *suggestion(const char *typed, const char *const *known, size_t n_known) {
    const char *nearest = NULL;
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < n_known; i++) {
        size_t distance = stochsim_name_distance(typed, known[i]);
        if (distance < shortest) {
            shortest = distance;
            nearest = known[i];
        }
    }
    return nearest ? KEPT_TEXT("; did you mean '%s'?", nearest) : "";
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
