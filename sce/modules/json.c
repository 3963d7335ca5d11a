#include "sce/modules/json.h"

#include <errno.h>

stochsim_status parse_json(const char *text, size_t n_bytes, cJSON **json, stochsim_error *error) {
    const char *end = text;
    locale_t hosts_locale = enter_c_locale();
    errno = 0;
    *json = cJSON_ParseWithLengthOpts(text, n_bytes, &end, false);
    bool has_run_out = !*json && errno == ENOMEM;
    leave_c_locale(hosts_locale);
    if (has_run_out)
        return NO_MEMORY(error);
    return *json ? STOCHSIM_OK
                 : INVALID(error, "this cannot be read as JSON beyond byte %zu",
                           (size_t)(end - text));
}
