/* What slang says about a design, as its option --diag-json gives it. */
#ifndef SCE_MODULES_DIAGNOSTICS_H
#define SCE_MODULES_DIAGNOSTICS_H

#include "sce/modules/json.h"
#include "sce/modules/module.h"

/* Adds copies of the files that the errors ask for, as far as they can be found. */
stochsim_status seek_missing_files(stochsim_module *m, const cJSON *diagnostics,
                                   stochsim_error *error);
/* Fails with the first error, if there is one. */
stochsim_status report_first_error(stochsim_module *m, const cJSON *diagnostics,
                                   stochsim_error *error);

/* "line 3: ", with the file's name in front unless it is the design's own; or "" for NULL. */
const char *place_of_diagnostic(stochsim_module *m, const cJSON *diagnostic);
/* The design's text from where the diagnostic points, or "" if that is not known. */
const char *text_at_diagnostic(const stochsim_module *m, const cJSON *diagnostic);

#endif
