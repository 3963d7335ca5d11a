/* The files of a design: where they are found, and the copies of them that Yosys reads. Each is
 * read once, so a design that is edited during a sweep stays as it was. */
#ifndef SCE_MODULES_DESIGN_FILES_H
#define SCE_MODULES_DESIGN_FILES_H

#include "sce/modules/module.h"
#include "sim/support/work_folder.h"

enum { MOST_SOURCE_MEGABYTES = 64, MOST_DESIGN_FILES = 4096 };

/* Reads a file without its byte order mark. Only AIGER may hold a null byte. Errors do not name the
 * file. */
stochsim_status read_design_text(const char *path, size_t most_megabytes, file_contents *contents,
                                 stochsim_error *error);
/* Gives the path from the root, in the module's memory. */
const char *absolute_path(stochsim_module *m, const char *path);
/* Adds the design's own file. Unless it is JSON, this reads it too. */
stochsim_status add_own_file(stochsim_module *m, stochsim_error *error);
/* Takes the files and folders of `--include`, and then the design's own Verilog. */
stochsim_status add_sources(stochsim_module *m, const char *const *includes, size_t n_includes,
                            stochsim_error *error);
bool has_cell_library(const stochsim_module *m);
/* Gives `to` the files and the origin of `from`. Check its memory afterwards. */
void copy_design(const stochsim_module *from, stochsim_module *to);

/* Each seeks what the copy with the index `asker` lacks, and adds a copy of it. If it finds
 * nothing new, it succeeds and adds none. The first is for the role AS_INCLUDED or AS_MEMORY, and
 * the second for a module, an interface or a package. */
stochsim_status seek_file(stochsim_module *m, size_t asker, const char *name, file_role role,
                          stochsim_error *error);
stochsim_status seek_declaration(stochsim_module *m, size_t asker, const char *name,
                                 stochsim_error *error);

/* Yosys's messages name a copy of Verilog by its index. See write_memory_file for the flag. */
stochsim_status write_copy(const stochsim_module *m, size_t index, work_folder *folder,
                           bool *has_reordered_memory, stochsim_error *error);
/* A name from one of Yosys's messages as the design spells it. */
const char *name_as_written(arena *memory, const char *name);

#endif
