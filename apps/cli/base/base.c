#include "apps/cli/base/base.h"

#include "apps/cli/base/progress.h"
#include "sim/support/name_set.h"
#include "sim/support/utf8.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8192 };

/* A message is one line of UTF-8, even if a file's name is not. */
static void show_message(char *message) {
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    progress_clear();
    char *valid = as_utf8(message);
    fprintf(stderr, "stochsim: %s\n", valid ? valid : message);
    free(valid);
}

static void (*clean_up)(void);

void before_dying(void (*action)(void)) {
    clean_up = action;
}

void die(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (clean_up)
        clean_up();
    fflush(stdout);
    show_message(message);
    _exit(EXIT_FAILURE); /* Exit handlers are skipped, as other threads may still run. */
}

void must(stochsim_status status, const stochsim_error *error) {
    if (status != STOCHSIM_OK)
        die("%s", error->message);
}

static bool notes_are_muted;

void mute_notes(bool are_muted) {
    notes_are_muted = are_muted;
}

bool note(const char *format, ...) {
    static arena memory;
    static name_set shown;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (name_set_find(&shown, message) != SIZE_MAX)
        return false;
    name_set_add(&shown, &memory, message);
    require_memory(&memory);
    if (!notes_are_muted)
        show_message(message);
    return true;
}

void *present(void *pointer) {
    if (!pointer)
        die("out of memory");
    return pointer;
}

void require_memory(const arena *memory) {
    if (memory->failed)
        die("out of memory");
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
    static LIST(void *) kept;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    PUSH(kept, pointer);
    pthread_mutex_unlock(&lock);
    return present(pointer);
}

void *with_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = MAX(2 * count, 1);
    return present(reallocarray(items, *capacity, item_size));
}

const char *suggestion(const char *typed, const char *const *known, size_t n_known) {
    stochsim_error text = {""};
    name_search search = {.typed = typed};
    for (size_t i = 0; i < n_known; i++)
        offer_name(&search, known[i]);
    suggest_name(&text, &search);
    return KEPT_TEXT("%s", text.message);
}
