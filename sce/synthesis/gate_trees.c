/* Each stream is read once, so a gate's probability follows from those of its inputs, and a tree's
 * is a polynomial. The trees are listed in order of area, and one is kept for each polynomial. A
 * polynomial is known by its value at one arbitrary point, in the integers modulo a large prime. */
#include "sce/synthesis/gate_trees.h"

#include <math.h>
#include <stdlib.h>

enum { N_PROBES = 16, MOST_TREES = 1 << 20, N_SLOTS = 2 * MOST_TREES, MOST_TRIED = 40000000 };
static const uint64_t PRIME = (UINT64_C(1) << 61) - 1;
/* A tree is tried at every point if its error at the probes is within this factor of the bound.
 */
static const double LEEWAY = 2;

/* The areas are MinSC's. Its AND and OR have the area of a NAND or a NOR and an inverter. */
static const tree_cell CELLS[] = {{"inv", "~%", 1, {1, 0}, false, false},
                                  {"nand2", "~(% & %)", 2, {2, 0}, false, false},
                                  {"nor2", "~(% | %)", 2, {2, 0}, true, false},
                                  {"nand3", "~(% & % & %)", 3, {3, 0}, false, false},
                                  {"nor3", "~(% | % | %)", 3, {3, 0}, true, false},
                                  {"aoi21", "~((% & %) | %)", 3, {2, 1}, false, false},
                                  {"oai21", "~((% | %) & %)", 3, {2, 1}, true, false},
                                  {"nand4", "~(% & % & % & %)", 4, {4, 0}, false, false},
                                  {"nor4", "~(% | % | % | %)", 4, {4, 0}, true, false},
                                  {"aoi22", "~((% & %) | (% & %))", 4, {2, 2}, false, false},
                                  {"oai22", "~((% | %) & (% | %))", 4, {2, 2}, true, false},
                                  {"xor", "% ~ %", 5, {2, 0}, false, true},
                                  {"xnor", "~(% ~ %)", 5, {2, 0}, true, true}};

typedef struct {
    float probes[N_PROBES]; /* Its probability at a few of the points. */
    uint64_t fingerprint;
    tree_node root; /* Its inputs are earlier trees. */
    unsigned n_input_streams, n_streams;
} gate_tree;

typedef struct {
    const target_function *target;
    tree_request request;
    found_trees *found;
    size_t probed_points[N_PROBES];
    float wanted[N_PROBES];
    gate_tree *trees;
    uint32_t *slots; /* A hash table of 1 + each tree's index. */
    unsigned n_trees, area;
    unsigned firsts[MOST_TREE_AREA + 2]; /* By area, the index of its first tree. */
    size_t n_tried;                      /* A tree that is tried at every point counts as many. */
    float least_sum;                     /* Of any tree's squared errors at the probes. */
    bool has_met_bound;
    fitted_circuit trial;
} tree_search;

static unsigned count_cell_inputs(const tree_cell *cell) {
    return cell->group_sizes[0] + cell->group_sizes[1];
}

static uint64_t complement_of(uint64_t p) {
    return p <= 1 ? 1 - p : PRIME + 1 - p;
}

static uint64_t product_of(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 whole = (unsigned __int128)a * b;
    uint64_t folded = ((uint64_t)whole & PRIME) + (uint64_t)(whole >> 61);
    return folded >= PRIME ? folded - PRIME : folded;
}

/* This and the next function do the same sums, in integers and in real numbers. */
static uint64_t fingerprint_of(const tree_cell *cell, const uint64_t *in) {
    uint64_t value = 1;
    if (cell->is_exclusive)
        value =
            (product_of(in[0], complement_of(in[1])) + product_of(in[1], complement_of(in[0]))) %
            PRIME;
    for (unsigned group = 0; !cell->is_exclusive && group < 2 && cell->group_sizes[group];
         group++) {
        uint64_t all = 1;
        for (unsigned i = 0; i < cell->group_sizes[group]; i++, in++)
            all = product_of(all, cell->is_dual ? complement_of(*in) : *in);
        value = product_of(value, complement_of(all));
    }
    return cell->is_dual ? complement_of(value) : value;
}

/* Gives the cell's probability at N_PROBES points. */
static inline void apply_cell(const tree_cell *cell, const float *const *in,
                              float *restrict values) {
    float flip = cell->is_dual, sign = 1 - 2 * flip;
    for (size_t k = 0; k < N_PROBES; k++)
        values[k] = cell->is_exclusive ? in[0][k] + in[1][k] - 2 * in[0][k] * in[1][k] : 1;
    for (unsigned group = 0; !cell->is_exclusive && group < 2 && cell->group_sizes[group];
         group++) {
        float all[N_PROBES];
        for (size_t k = 0; k < N_PROBES; k++)
            all[k] = 1;
        for (unsigned i = 0; i < cell->group_sizes[group]; i++, in++)
            for (size_t k = 0; k < N_PROBES; k++)
                all[k] *= flip + sign * (*in)[k];
        for (size_t k = 0; k < N_PROBES; k++)
            values[k] *= 1 - all[k];
    }
    for (size_t k = 0; k < N_PROBES; k++)
        values[k] = flip + sign * values[k];
}

static float leaf_value(const target_function *target, unsigned variable, size_t point) {
    return variable < target->head.n_variables ? (float)target->places[variable][point] : 0.5F;
}

/* Adds the tree's nodes to the trial, and returns the index of its root. */
// NOLINTNEXTLINE(misc-no-recursion)
static unsigned unfold(tree_search *s, tree_node node) {
    for (unsigned i = 0; node.cell && i < count_cell_inputs(node.cell); i++)
        node.inputs[i] = unfold(s, s->trees[node.inputs[i]].root);
    s->trial.nodes[s->trial.n_nodes] = node;
    return s->trial.n_nodes++;
}

static void evaluate_trial(tree_search *s) {
    fitted_circuit *trial = &s->trial;
    for (size_t first = 0; first < s->target->n_points; first += N_PROBES) {
        float values[MOST_TREE_NODES][N_PROBES];
        for (unsigned n = 0; n < trial->n_nodes; n++) {
            const tree_node *node = &trial->nodes[n];
            const float *in[MOST_CELL_INPUTS];
            for (unsigned i = 0; i < MOST_CELL_INPUTS; i++)
                in[i] = values[node->inputs[i]];
            for (size_t k = 0; !node->cell && k < N_PROBES; k++)
                values[n][k] = leaf_value(s->target, node->variable, first + k);
            if (node->cell)
                apply_cell(node->cell, in, values[n]);
            for (size_t k = 0; n + 1 == trial->n_nodes && k < N_PROBES; k++)
                trial->probabilities[first + k] = values[n][k];
        }
    }
    trial->error = relative_distance(s->target, trial->probabilities, s->target->wanted);
}

/* Of two trees with equal areas and equally many streams of the variables, the closer is better. */
static void consider(tree_search *s, const gate_tree *tree) {
    fitted_circuit *best = &s->found->meeting[MIN(tree->n_input_streams, MOST_INPUT_STREAMS)];
    fitted_circuit *closest = &s->found->closest;
    if (best->n_nodes && best->size < s->area)
        return;
    float sum = 0;
    for (size_t k = 0; k < N_PROBES; k++)
        sum += (tree->probes[k] - s->wanted[k]) * (tree->probes[k] - s->wanted[k]);
    double limit =
        LEEWAY * (best->n_nodes ? best->error : s->request.bound) * s->target->norm + 1e-6;
    bool may_be_closest = !closest->n_nodes || (!s->has_met_bound && sum < s->least_sum);
    if (sum > N_PROBES * limit * limit && !may_be_closest)
        return;
    s->least_sum = closest->n_nodes ? fminf(s->least_sum, sum) : sum;
    s->n_tried += s->target->n_points / N_PROBES;
    s->trial.n_nodes = 0;
    s->trial.size = s->area;
    unfold(s, tree->root);
    evaluate_trial(s);
    if (s->trial.error < closest->error)
        *closest = s->trial;
    if (s->trial.error <= s->request.bound && (!best->n_nodes || s->trial.error < best->error)) {
        *best = s->trial;
        s->has_met_bound = true;
    }
}

static uint32_t *slot_of(const tree_search *s, uint64_t fingerprint) {
    size_t place = scatter(fingerprint, fingerprint >> 32) % N_SLOTS;
    while (s->slots[place] && s->trees[s->slots[place] - 1].fingerprint != fingerprint)
        place = (place + 1) % N_SLOTS;
    return &s->slots[place];
}

/* Once the list is full, trees are still tried, but none is built on. */
static void try_tree(tree_search *s, tree_node root) {
    gate_tree tree = {.root = root};
    uint64_t fingerprints[MOST_CELL_INPUTS] = {0};
    const float *probes[MOST_CELL_INPUTS] = {tree.probes, tree.probes, tree.probes, tree.probes};
    for (unsigned i = 0; i < count_cell_inputs(root.cell); i++) {
        const gate_tree *input = &s->trees[root.inputs[i]];
        fingerprints[i] = input->fingerprint;
        probes[i] = input->probes;
        tree.n_input_streams += input->n_input_streams;
        tree.n_streams += input->n_streams;
    }
    s->n_tried++;
    uint32_t *slot = NULL;
    if (s->n_trees < MOST_TREES) {
        tree.fingerprint = fingerprint_of(root.cell, fingerprints);
        slot = slot_of(s, tree.fingerprint);
        if (*slot &&
            (*slot <= s->firsts[s->area] || s->trees[*slot - 1].n_streams <= tree.n_streams))
            return;
    }
    apply_cell(root.cell, probes, tree.probes);
    consider(s, &tree);
    if (slot && !*slot)
        *slot = ++s->n_trees;
    if (slot)
        s->trees[*slot - 1] = tree;
}

/* Chooses the inputs from `next` on, whose areas must add up to `area_left`. The inputs of a group
 * are interchangeable, and so are equal groups, so they are taken in one order. */
// NOLINTNEXTLINE(misc-no-recursion)
static void choose_inputs(tree_search *s, tree_node *root, unsigned next, unsigned area_left) {
    const unsigned *sizes = root->cell->group_sizes;
    if (next >= MIN(count_cell_inputs(root->cell), MOST_CELL_INPUTS)) {
        try_tree(s, *root);
        return;
    }
    unsigned least = next == sizes[0] ? (sizes[0] == sizes[1] ? root->inputs[0] : 0)
                     : next           ? root->inputs[next - 1]
                                      : 0;
    bool is_last = next + 1 == count_cell_inputs(root->cell);
    for (unsigned area = is_last ? area_left : 0; area <= area_left; area++) {
        for (unsigned i = MAX(least, s->firsts[area]);
             i < s->firsts[area + 1] && s->n_tried < MOST_TRIED; i++) {
            root->inputs[next] = i;
            choose_inputs(s, root, next + 1, area_left - area);
        }
    }
}

static void add_leaves(tree_search *s) {
    for (unsigned variable = 0; variable <= s->target->head.n_variables; variable++) {
        bool is_fair = variable == s->target->head.n_variables;
        gate_tree *leaf = &s->trees[s->n_trees];
        uint64_t arbitrary = ((uint64_t)scatter(variable, 1) << 32 | scatter(variable, 2)) % PRIME;
        *leaf = (gate_tree){.fingerprint = is_fair ? (PRIME + 1) / 2 : arbitrary,
                            .root.variable = variable,
                            .n_input_streams = !is_fair,
                            .n_streams = 1};
        for (size_t k = 0; k < N_PROBES; k++)
            leaf->probes[k] = leaf_value(s->target, variable, s->probed_points[k]);
        *slot_of(s, leaf->fingerprint) = ++s->n_trees;
        consider(s, leaf);
    }
}

/* The probes are spread evenly over the points, and a little shifted, so that they miss a grid's
 * rhythm. */
static void choose_probes(tree_search *s) {
    size_t n_points = s->target->n_points;
    for (size_t k = 0; k < N_PROBES; k++) {
        size_t shift = s->target->head.n_variables > 1 ? k * 13 % 32 : n_points / N_PROBES / 2;
        s->probed_points[k] = k * n_points / N_PROBES + shift;
        s->wanted[k] = (float)s->target->wanted[s->probed_points[k]];
    }
}

static void list_trees(tree_search *s) {
    choose_probes(s);
    add_leaves(s);
    for (s->area = 1; s->area <= MIN(s->request.most_area, MOST_TREE_AREA); s->area++) {
        if ((s->has_met_bound && !s->request.wants_few_streams) || s->n_tried >= MOST_TRIED)
            return;
        s->firsts[s->area] = s->n_trees;
        for (const tree_cell *cell = CELLS; cell < CELLS + COUNT_OF(CELLS); cell++)
            if (cell->area <= s->area)
                choose_inputs(s, &(tree_node){.cell = cell}, 0, s->area - cell->area);
    }
}

stochsim_status find_gate_trees(const target_function *target, tree_request request,
                                found_trees *found, stochsim_error *error) {
    tree_search *s = calloc(1, sizeof *s);
    gate_tree *trees = calloc(MOST_TREES, sizeof *trees);
    uint32_t *slots = calloc(N_SLOTS, sizeof *slots);
    bool has_memory = s && trees && slots;
    found->closest.error = INFINITY;
    if (has_memory) {
        *s = (tree_search){
            .target = target, .request = request, .found = found, .trees = trees, .slots = slots};
        list_trees(s);
    }
    free(s);
    free(trees);
    free(slots);
    return has_memory ? STOCHSIM_OK : NO_MEMORY(error);
}
