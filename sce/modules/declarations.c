/* The tree gives a type as text, such as `logic signed[3:0]$[0:1][0:2]`, where the ranges after the
 * $ are an array's. A typedef is given as its address and its name. */
#include "sce/modules/syntax_tree.h"

#include "sce/builder/builder.h"
#include "sce/modules/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIMENSIONS = 8, MOST_TYPEDEFS_IN_A_ROW = 64, UNKNOWN_BITS = 64 };

typedef struct {
    long left, right;
} index_range;

typedef struct {
    index_range dimensions[MOST_DIMENSIONS]; /* Those of an array. */
    size_t n_dimensions;
    /* The rest describe an element. */
    bool is_signed;
    size_t n_bits;    /* It is UNKNOWN_BITS for a type such as a struct or a real. */
    index_range bits; /* It is {0} unless the element is a plain vector. */
} declared_type;

typedef struct {
    stochsim_module *m;
    cJSON *modules;
    arena scratch;
    name_set typedef_addresses;
    LIST(const char *) typedef_targets;
} annotator;

static size_t count_indices(index_range range) {
    return (size_t)labs(range.left - range.right) + 1;
}

/* Reads `[LEFT:RIGHT]`, and moves past it. */
static bool read_range(const char **text, index_range *range) {
    char *end = NULL;
    if (**text != '[')
        return false;
    range->left = (int32_t)strtol(*text + 1, &end, 10);
    if (*end != ':')
        return false;
    range->right = (int32_t)strtol(end + 1, &end, 10);
    *text = end + (*end == ']');
    return true;
}

static size_t bits_of_keyword(span word) {
    static const struct {
        const char *words;
        size_t n_bits;
    } KEYWORDS[] = {{" logic reg bit ", 1},
                    {" byte ", 8},
                    {" shortint ", 16},
                    {" int integer ", 32},
                    {" longint ", 64}};
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (is_among(word, KEYWORDS[i].words))
            return KEYWORDS[i].n_bits;
    return 0;
}

static void read_element_type(const char *text, declared_type *type) {
    span word = {text, strcspn(text, " [${")};
    size_t n_bits = bits_of_keyword(word), n_ranges = 0;
    text += word.n_bytes;
    type->is_signed = starts_with(text, " signed") || starts_with(text, " packed signed") ||
                      (n_bits > 1 && !starts_with(text, " unsigned"));
    text += strcspn(text, "[$");
    for (index_range range; n_bits && read_range(&text, &range); n_ranges++) {
        n_bits = MIN(n_bits * count_indices(range), MAX_NETS);
        type->bits = n_ranges ? (index_range){0} : range;
    }
    type->n_bits = n_bits ? n_bits : UNKNOWN_BITS;
}

static declared_type type_of(annotator *a, const cJSON *declaration) {
    declared_type type = {.n_bits = UNKNOWN_BITS};
    const char *text = text_of(declaration, "type");
    for (size_t i = 0; i < MOST_TYPEDEFS_IN_A_ROW; i++) {
        const char *dollar = strrchr(text, '$'), *ranges = dollar ? dollar + 1 : "";
        bool is_array = *ranges == '[' && !strchr(ranges, '}');
        while (is_array && type.n_dimensions < MOST_DIMENSIONS &&
               read_range(&ranges, &type.dimensions[type.n_dimensions]))
            type.n_dimensions++;
        if (!isdigit((unsigned char)*text)) {
            read_element_type(text, &type);
            break;
        }
        const char *address = arena_printf(&a->scratch, "%.*s", (int)strcspn(text, " "), text);
        const char *end = is_array ? dollar : text + strlen(text);
        size_t index = name_set_find(&a->typedef_addresses, address);
        /* A packed array of a typedef is one unsigned vector. */
        if (index >= a->typedef_targets.count || end <= text || end[-1] == ']')
            break;
        text = a->typedef_targets.items[index];
    }
    return type;
}

static size_t count_elements(const declared_type *type) {
    size_t n_elements = 1;
    for (size_t i = 0; i < type->n_dimensions; i++)
        n_elements = MIN(n_elements * count_indices(type->dimensions[i]), MAX_NETS);
    return n_elements;
}

/* Names the element that is `rank` from the first, where the indices ascend. Gives its place in the
 * array's bits, whose highest element is the leftmost. */
static size_t locate_element(annotator *a, const declared_type *type, size_t rank,
                             const char **name) {
    size_t n_below = count_elements(type), from_left = 0;
    for (size_t i = 0; i < type->n_dimensions; i++) {
        index_range range = type->dimensions[i];
        n_below = MAX(n_below / count_indices(range), 1);
        long index = MIN(range.left, range.right) + (long)(rank / n_below % count_indices(range));
        from_left += n_below * (size_t)labs(index - range.left);
        *name = arena_printf(&a->scratch, "%s[%ld]", *name, index);
    }
    return count_elements(type) - 1 - from_left;
}

/* Each of these notes a failure in the scratch memory. */
static void add_member(annotator *a, cJSON *object, const char *name, cJSON *item) {
    if (cJSON_AddItemToObject(object, name, item))
        return;
    cJSON_Delete(item);
    a->scratch.failed = true;
}

static void add_number(annotator *a, cJSON *object, const char *name, long number) {
    add_member(a, object, name, cJSON_CreateNumber((double)number));
}

static cJSON *make_element(annotator *a, const cJSON *whole, const declared_type *type,
                           const cJSON *first_bit, size_t n_bits) {
    cJSON *element = cJSON_CreateObject(), *bits = cJSON_CreateArray();
    for (size_t i = 0; bits && i < n_bits; i++, first_bit = first_bit->next)
        a->scratch.failed |= !cJSON_AddItemToArray(bits, cJSON_Duplicate(first_bit, false));
    add_member(a, element, "bits", bits);
    add_member(a, element, "direction", cJSON_CreateString(text_of(whole, "direction")));
    add_number(a, element, "signed", type->is_signed);
    add_number(a, element, "offset", MIN(type->bits.left, type->bits.right));
    add_number(a, element, "upto", type->bits.left < type->bits.right);
    return element;
}

/* Adds a port or a net's name for each element. Returns false if `whole` is no such array. */
static bool add_elements(annotator *a, const cJSON *whole, const declared_type *type, cJSON *to) {
    size_t n_elements = count_elements(type), i = 0;
    size_t n_bits = (size_t)cJSON_GetArraySize(member(whole, "bits")), width = n_bits / n_elements;
    if (!type->n_dimensions || !width || n_bits % n_elements)
        return false;
    const cJSON **firsts = ARENA_ARRAY(&a->scratch, const cJSON *, n_elements);
    for (const cJSON *bit = first_item(member(whole, "bits")); firsts && bit; bit = bit->next, i++)
        if (i % width == 0)
            firsts[i / width] = bit;
    for (size_t rank = 0; firsts && rank < n_elements; rank++) {
        const char *name = whole->string;
        size_t place = locate_element(a, type, rank, &name);
        add_member(a, to, name, make_element(a, whole, type, firsts[place], width));
    }
    return true;
}

static cJSON *entry_named(annotator *a, const cJSON *object, const char *name) {
    cJSON *entry = member(object, name);
    return entry ? entry : member(object, arena_printf(&a->scratch, "\\%s", name));
}

/* Each port in turn moves to the end. */
static void arrange_ports(annotator *a, const cJSON *body, cJSON *ports) {
    for (const cJSON *each = first_member(body); each; each = each->next) {
        cJSON *port = is_kind(each, "Port") ? entry_named(a, ports, text_of(each, "name")) : NULL;
        if (!port)
            continue;
        declared_type type = type_of(a, each);
        cJSON_DetachItemViaPointer(ports, port);
        if (add_elements(a, port, &type, ports)) {
            cJSON_Delete(port);
            continue;
        }
        cJSON_DeleteItemFromObjectCaseSensitive(port, "signed");
        add_number(a, port, "signed", type.is_signed);
        add_member(a, ports, arena_text(&a->scratch, port->string), port);
    }
}

/* Where a scope is in the design. */
typedef struct {
    const char *module;                 /* The netlist's name for the instance that it is in. */
    const char *instance_path, *prefix; /* The prefix leads from that instance to the scope. */
} scope_place;

/* The whole array stays under a hidden name, as it has the initial value. */
static void name_elements(annotator *a, const cJSON *declaration, scope_place place) {
    declared_type type = type_of(a, declaration);
    if (!type.n_dimensions)
        return;
    cJSON *names = member(entry_named(a, a->modules, place.module), "netnames");
    cJSON *whole = entry_named(
        a, names, arena_printf(&a->scratch, "%s%s", place.prefix, text_of(declaration, "name")));
    if (!whole || !add_elements(a, whole, &type, names))
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(whole, "hide_name");
    add_number(a, whole, "hide_name", 1);
}

/* NOLINTBEGIN(misc-no-recursion): the tree's depth is limited. */
static void gather_typedefs(annotator *a, const cJSON *scope) {
    for (const cJSON *each = first_member(scope); each; each = each->next) {
        bool is_alias = is_kind(each, "TypeAlias");
        const char *address =
            is_alias ? arena_printf(&a->scratch, "%.0f", cJSON_GetNumberValue(member(each, "addr")))
                     : NULL;
        if (address && name_set_find(&a->typedef_addresses, address) == SIZE_MAX) {
            name_set_add(&a->typedef_addresses, &a->scratch, address);
            APPEND(&a->scratch, a->typedef_targets, text_of(each, "target"));
        }
        gather_typedefs(a, is_kind(each, "Instance") ? member(each, "body") : each);
    }
}

static void name_arrays(annotator *a, const cJSON *scope, scope_place place);

static void name_arrays_of_member(annotator *a, const cJSON *each, const char *name,
                                  scope_place place) {
    if (is_kind(each, "Net") || is_kind(each, "Variable")) {
        name_elements(a, each, place);
    } else if (is_kind(each, "GenerateBlock")) {
        place.prefix = arena_printf(&a->scratch, "%s%s.", place.prefix, name);
        name_arrays(a, each, place);
    } else if (is_kind(each, "Instance")) {
        const cJSON *body = member(each, "body");
        const char *path =
            arena_printf(&a->scratch, "%s.%s%s", place.instance_path, place.prefix, name);
        const char *module = arena_printf(&a->scratch, "%s$%s", text_of(body, "name"), path);
        name_arrays(a, body, (scope_place){.module = module, .instance_path = path, .prefix = ""});
    } else if (is_kind(each, "GenerateBlockArray")) {
        /* A block's first member is its value of the genvar. */
        for (const cJSON *block = first_member(each); block; block = block->next)
            name_arrays_of_member(
                a, block,
                arena_printf(&a->scratch, "%s[%s]", name, text_of(first_member(block), "value")),
                place);
    } else if (is_kind(each, "InstanceArray")) {
        index_range range = {0};
        read_range(&(const char *){text_of(each, "range")}, &range);
        long index = MIN(range.left, range.right);
        for (const cJSON *instance = first_member(each); instance; instance = instance->next)
            name_arrays_of_member(a, instance, arena_printf(&a->scratch, "%s[%ld]", name, index++),
                                  place);
    }
}

static void name_arrays(annotator *a, const cJSON *scope, scope_place place) {
    for (const cJSON *each = first_member(scope); each; each = each->next)
        name_arrays_of_member(a, each, text_of(each, "name"), place);
}
/* NOLINTEND(misc-no-recursion) */

static int compare_params(const void *left, const void *right) {
    return strcmp(((const module_param *)left)->name, ((const module_param *)right)->name);
}

static void read_params(annotator *a, const cJSON *body) {
    stochsim_module *m = a->m;
    for (const cJSON *each = first_member(body); each && m->params.count < MAX_CIRCUIT_PARAMS;
         each = each->next) {
        const char *name = text_of(each, "name");
        if (!is_kind(each, "Parameter") || cJSON_IsTrue(member(each, "isLocal")) ||
            !is_plain_identifier(name, MAX_NAME_BYTES))
            continue;
        module_param param = {.name = arena_text(&m->memory, name),
                              .n_bits = type_of(a, each).n_bits};
        APPEND(&m->memory, m->params, param);
    }
    if (m->params.count)
        qsort(m->params.items, m->params.count, sizeof *m->params.items, compare_params);
}

stochsim_status apply_declarations(stochsim_module *m, const cJSON *tree, const cJSON *top,
                                   cJSON *netlist, stochsim_error *error) {
    annotator a = {.m = m, .modules = member(netlist, "modules")};
    const char *name = text_of(top, "name");
    const cJSON *body = member(top, "body");
    gather_typedefs(&a, tree);
    read_params(&a, body);
    arrange_ports(&a, body, member(entry_named(&a, a.modules, name), "ports"));
    name_arrays(&a, body, (scope_place){.module = name, .instance_path = name, .prefix = ""});
    stochsim_status status = arena_status(&a.scratch, error);
    arena_free(&a.scratch);
    return status;
}
