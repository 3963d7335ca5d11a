/* Slang's tree of an elaborated design, as its option --dump-ast gives it. It has what the netlist
 * loses: the order of the ports, signs, the shapes of arrays, parameters and sensitivity lists. */
#ifndef SCE_MODULES_SYNTAX_TREE_H
#define SCE_MODULES_SYNTAX_TREE_H

#include "sce/modules/json.h"
#include "sce/modules/module.h"

/* Free the result with cJSON_Delete. */
stochsim_status read_syntax_tree(FILE *file, cJSON **tree, stochsim_error *error);
/* Finds the instance of the module with this name, or with NULL, the only one that is a top. */
stochsim_status find_top(const cJSON *tree, const char *name, const cJSON **top,
                         stochsim_error *error);

static inline bool is_kind(const cJSON *node, const char *kind) {
    return same(text_of(node, "kind"), kind);
}

static inline const cJSON *first_member(const cJSON *scope) {
    return first_item(member(scope, "members"));
}

/* Gives the module the top's parameters. In the netlist, it puts the top's ports in their order,
 * marks the signed ones, and parts each array into its elements. declarations.c has this. */
stochsim_status apply_declarations(stochsim_module *m, const cJSON *tree, const cJSON *top,
                                   cJSON *netlist, stochsim_error *error);

/* Refuses the blocks that a simulator would run otherwise than the netlist does, and warns of a
 * sensitivity list that is only short. blocks.c has this. */
stochsim_status check_blocks(stochsim_module *m, const cJSON *top, const cJSON *diagnostics,
                             bool has_reordered_memory, stochsim_error *error);

#endif
