#include "sce/modules/memory_files.h"

#include "sce/modules/tokens.h"
#include "sim/support/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char SPACES[] = " \t\r\n\f\v", DIGITS[] = "0123456789abcdefABCDEFxXzZ?_";

typedef struct {
    span text;
    uint64_t address;
    bool follows_address; /* An address stands right before it. */
} memory_word;

typedef struct {
    arena memory;
    LIST(memory_word) words;
    size_t n_leading; /* The words before the first address. The memory decides where they go. */
    bool goes_back;
} memory_file;

static stochsim_status read_words(memory_file *file, const char *text, stochsim_error *error) {
    memory_word next = {0};
    bool has_address = false;
    for (span item = {text, 0}; *(item.bytes += strspn(item.bytes, SPACES));
         item.bytes += item.n_bytes) {
        item.n_bytes = length_of_comment(item.bytes);
        if (item.n_bytes)
            continue;
        size_t n_signs = *item.bytes == '@';
        item.n_bytes = n_signs + strspn(item.bytes + n_signs, DIGITS);
        if (item.n_bytes == n_signs)
            return INVALID(error,
                           "line %zu: a memory's file may hold only digits, spaces, comments and "
                           "addresses such as @1f",
                           line_of(text, item.bytes));
        if (!n_signs) {
            next.text = item;
            APPEND(&file->memory, file->words, next);
            next = (memory_word){.address = next.address + 1};
            file->n_leading += !has_address;
            continue;
        }
        uint64_t address = 0;
        for (size_t i = 1; i < item.n_bytes; i++)
            if (item.bytes[i] != '_')
                address = address << 4U | strtoul((char[]){item.bytes[i], '\0'}, NULL, 16);
        if (address < file->n_leading)
            return INVALID(error,
                           "line %zu: this address goes back into words that have none; start the "
                           "file with an address, such as @0",
                           line_of(text, item.bytes));
        file->goes_back |= address < next.address;
        next = (memory_word){.address = address, .follows_address = true};
        has_address = true;
    }
    return arena_status(&file->memory, error);
}

static int compare_words(const void *left, const void *right) {
    const memory_word *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->text.bytes > b->text.bytes) - (a->text.bytes < b->text.bytes);
}

static void write_words(const memory_file *from, FILE *file) {
    for (size_t i = 0; i < from->words.count; i++) {
        const memory_word *word = &from->words.items[i];
        bool is_overwritten = i + 1 < from->words.count && word[1].address == word->address;
        if (is_overwritten)
            continue;
        if (word->follows_address || (from->goes_back && i >= from->n_leading))
            fprintf(file, "@%" PRIx64 "\n", word->address);
        fprintf(file, "%.*s\n", (int)word->text.n_bytes, word->text.bytes);
    }
}

stochsim_status write_memory_file(const char *text, FILE *file, bool *is_reordered,
                                  stochsim_error *error) {
    memory_file read = {0};
    stochsim_status status = read_words(&read, text, error);
    if (status == STOCHSIM_OK && read.goes_back && read.words.count)
        qsort(read.words.items, read.words.count, sizeof *read.words.items, compare_words);
    if (status == STOCHSIM_OK)
        write_words(&read, file);
    *is_reordered |= read.goes_back;
    arena_free(&read.memory);
    return status;
}
