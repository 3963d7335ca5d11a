/* Reads what Yosys writes as JSON. Every function takes NULL, or a value of another kind, as empty.
 */
#ifndef SCE_MODULES_JSON_H
#define SCE_MODULES_JSON_H

#include "sim/support/support.h"

#include <cJSON.h>

enum { MOST_JSON_MEGABYTES = 512 };

/* Free the result with cJSON_Delete. */
stochsim_status parse_json(const char *text, size_t n_bytes, cJSON **json, stochsim_error *error);

static inline cJSON *member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(cJSON_IsObject(object) ? object : NULL, name);
}

/* Returns the first member of the object that has this name. All its members have names. */
static inline cJSON *members(const cJSON *object, const char *name) {
    return cJSON_IsObject(member(object, name)) ? member(object, name)->child : NULL;
}

static inline cJSON *first_item(const cJSON *array) {
    return cJSON_IsArray(array) ? array->child : NULL;
}

static inline const char *text_of(const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

static inline int whole_of(const cJSON *object, const char *name) {
    return cJSON_IsNumber(member(object, name)) ? member(object, name)->valueint : 0;
}

/* Yosys leaves a backslash before a name that starts with a digit, a $ or a backslash. */
static inline const char *without_backslash(const char *name) {
    return name + (name[0] == '\\' && name[1]);
}

#endif
