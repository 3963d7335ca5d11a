#include "sim/settings/options.h"

#include "sim/support/digest.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Bytes that never change, freed with their last holder. A block holds the one before it. */
typedef struct shared_block {
    atomic_size_t n_holders;
    struct shared_block *older;
    data_table table; /* Of data. */
    _Alignas(double) char bytes[];
} shared_block;

static shared_block *block_new(size_t n_bytes) {
    shared_block *block = malloc(sizeof *block + n_bytes);
    if (block) {
        atomic_init(&block->n_holders, 1);
        block->older = NULL;
    }
    return block;
}

static void hold(shared_block *block) {
    if (block)
        block->n_holders++;
}

static void release(shared_block *block) {
    while (block && --block->n_holders == 0) {
        shared_block *older = block->older;
        free(block);
        block = older;
    }
}

stochsim_options *stochsim_options_new(void) {
    stochsim_options *options = calloc(1, sizeof *options);
    for (size_t i = 0; options && i < N_SETTINGS; i++)
        setting_parse(i, stochsim_setting_at(i)->usual, &options->values,
                      &options->spellings[i].number, NULL);
    return options;
}

static void each_block(const stochsim_options *options, void (*visit)(shared_block *block)) {
    for (size_t i = 0; i < N_SETTINGS; i++)
        visit(options->spellings[i].text);
    visit(options->params);
    visit(options->data);
}

stochsim_options *stochsim_options_copy(const stochsim_options *options) {
    if (!options)
        return stochsim_options_new();
    stochsim_options *copy = malloc(sizeof *copy);
    if (copy) {
        *copy = *options;
        each_block(copy, hold);
    }
    return copy;
}

void stochsim_options_free(stochsim_options *options) {
    if (options)
        each_block(options, release);
    free(options);
}

static stochsim_status refuse_unknown(const char *name, stochsim_error *error) {
    name_search search = {.typed = name};
    for (size_t i = 0; i < N_SETTINGS; i++)
        offer_name(&search, stochsim_setting_at(i)->name);
    describe_error(error, "unknown option '%s'", name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}

stochsim_status stochsim_options_set(stochsim_options *options, const char *name, const char *value,
                                     stochsim_error *error) {
    size_t index = setting_index(name);
    if (index == N_SETTINGS)
        return refuse_unknown(name, error);
    shared_block *text = NULL;
    if (stochsim_setting_at(index)->type == STOCHSIM_TEXT) {
        text = block_new(strlen(value) + 1);
        if (!text)
            return NO_MEMORY(error);
        value = memcpy(text->bytes, value, strlen(value) + 1);
    }
    settings values = options->values;
    number_text number;
    stochsim_status status = setting_parse(index, value, &values, &number, error);
    if (status != STOCHSIM_OK) {
        release(text);
        return status;
    }
    release(options->spellings[index].text);
    options->spellings[index].text = text;
    options->spellings[index].number = number;
    options->spellings[index].is_set = true;
    options->values = values;
    return STOCHSIM_OK;
}

stochsim_status stochsim_options_set_whole(stochsim_options *options, const char *name,
                                           uint64_t value, stochsim_error *error) {
    return stochsim_options_set(options, name, text_of_whole(value).text, error);
}

static const char *spelling_of(const stochsim_options *options, size_t index) {
    const char *number = options->spellings[index].number.text;
    if (options->spellings[index].text)
        return options->spellings[index].text->bytes;
    return *number ? number : stochsim_setting_at(index)->usual;
}

const char *stochsim_options_get(const stochsim_options *options, const char *name) {
    size_t index = setting_index(name);
    return index < N_SETTINGS ? spelling_of(options, index) : NULL;
}

stochsim_cell stochsim_options_cell(const stochsim_options *options, const char *name) {
    size_t index = setting_index(name);
    stochsim_type type = index < N_SETTINGS ? stochsim_setting_at(index)->type : STOCHSIM_EMPTY;
    if (type == STOCHSIM_TEXT)
        return (stochsim_cell){type, {.text = spelling_of(options, index)}};
    if (type == STOCHSIM_NUMBER)
        return (stochsim_cell){type, {.number = setting_number(index, &options->values)}};
    if (type == STOCHSIM_WHOLE && *options->spellings[index].number.text)
        return (stochsim_cell){type, {.whole = setting_whole(index, &options->values)}};
    return (stochsim_cell){.type = STOCHSIM_EMPTY};
}

uint64_t stochsim_options_whole(const stochsim_options *options, const char *name) {
    size_t index = setting_index(name);
    const stochsim_setting *setting = stochsim_setting_at(index);
    bool has_one = setting && (setting->type == STOCHSIM_WHOLE || setting->choices);
    return has_one ? setting_whole(index, &options->values) : 0;
}

bool stochsim_options_is_set(const stochsim_options *options, const char *name) {
    size_t index = setting_index(name);
    return index < N_SETTINGS && options->spellings[index].is_set;
}

/* A parameter's bytes are its name and then its value. */
stochsim_status stochsim_options_set_param(stochsim_options *options, const char *name,
                                           const char *value, stochsim_error *error) {
    shared_block *param = block_new(strlen(name) + strlen(value) + 2);
    if (!param)
        return NO_MEMORY(error);
    stpcpy(stpcpy(param->bytes, name) + 1, value);
    param->older = options->params;
    options->params = param;
    return STOCHSIM_OK;
}

const char *stochsim_options_get_param(const stochsim_options *options, const char *name) {
    for (const shared_block *param = options->params; param; param = param->older)
        if (same(name, param->bytes))
            return param->bytes + strlen(name) + 1;
    return NULL;
}

stochsim_status stochsim_options_set_data(stochsim_options *options, const char *name,
                                          const double *values, size_t n_rows, size_t n_columns,
                                          stochsim_error *error) {
    if (!n_rows || !n_columns || n_rows > MAX_DATA_VALUES / n_columns)
        return INVALID(error, "data '%s' must hold 1 to %d numbers", name, MAX_DATA_VALUES);
    size_t n_bytes = n_rows * n_columns * sizeof *values;
    shared_block *data = block_new(n_bytes + strlen(name) + 1);
    if (!data)
        return NO_MEMORY(error);
    data->table = (data_table){memcpy(data->bytes + n_bytes, name, strlen(name) + 1),
                               memcpy(data->bytes, values, n_bytes), n_rows, n_columns,
                               digest_bytes(digest_text(n_columns, name), values, n_bytes)};
    data->older = options->data;
    options->data = data;
    return STOCHSIM_OK;
}

const data_table *options_data(const stochsim_options *options, const char *name) {
    for (const shared_block *data = options->data; data; data = data->older)
        if (same(name, data->table.name))
            return &data->table;
    return NULL;
}

stochsim_status make_run_source(const stochsim_options *options, size_t index, arena *memory,
                                number_source *source, stochsim_error *error) {
    source->is_of_run = true;
    if (index && !source->is_listed)
        source_forget_identity(source);
    if (!source->kind->takes_numbers)
        return STOCHSIM_OK;
    const data_table *table = options_data(options, "table");
    if (!table)
        return INVALID(error, "source table needs its numbers: --data table=FILE.csv");
    if (index >= table->n_columns)
        return INVALID(error,
                       "source table needs a column for each source, but data 'table' has only %zu",
                       table->n_columns);
    return source_set_table(source, memory, table->values + index, table->n_rows, table->n_columns,
                            error);
}

uint64_t options_data_digest(const stochsim_options *options) {
    uint64_t digest = 0;
    for (const shared_block *data = options->data; data; data = data->older)
        if (options_data(options, data->table.name) == &data->table)
            digest += data->table.digest;
    return digest;
}
