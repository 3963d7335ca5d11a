/* stochsim upsets. */
#include "apps/lib/upsets/upsets.h"

#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/io/canvas.h"
#include "apps/cli/io/saving.h"
#include "apps/cli/report.h"
#include "apps/cli/workload.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PRINTED = 50, MOST_DRAWN = 400, MAP_WIDTH = 512, MARGIN = 8 };

typedef struct {
    size_t row;
    double error;
} ranked_row;

static int by_row(const void *left, const void *right) {
    const ranked_row *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

static int by_falling_error(const void *left, const void *right) {
    const ranked_row *a = left, *b = right;
    return a->error != b->error ? (a->error < b->error) - (a->error > b->error) : by_row(a, b);
}

/* The result is kept. */
static ranked_row *rank_rows(const stochsim_table *rows) {
    ranked_row *ranked = keep(NEW(ranked_row, stochsim_count_rows(rows)));
    for (size_t i = 0; i < stochsim_count_rows(rows); i++)
        ranked[i] = (ranked_row){i, fmax(stochsim_number_at(rows, i, "mean_error"), -1)};
    qsort(ranked, stochsim_count_rows(rows), sizeof *ranked, by_falling_error);
    return ranked;
}

static const char *label_of(const stochsim_table *rows, size_t row) {
    const char *model = text_at(rows, row, "fault_model"), *site = text_at(rows, row, "site");
    return starts_with(model, "stuck") ? KEPT_TEXT("%s at %s", site, model + sizeof "stuck" - 1)
                                       : site;
}

static void print_outcomes(const stochsim_table *table, size_t row, const char *label, FILE *file) {
    fprintf(file, "%-24s %9.0f %7.2f%%  %-22s %.4g\n", label,
            stochsim_number_at(table, row, "upsets"),
            100 * stochsim_number_at(table, row, "masked_share"),
            mean_at(table, row, "mean_error", "mean_error_interval").text,
            stochsim_number_at(table, row, "max_error"));
}

static void print_coverage(const stochsim_table *rows, double coverage, FILE *file) {
    size_t n_rows = stochsim_count_rows(rows);
    bool is_lower_bound = false;
    for (size_t i = 0; i < n_rows; i++)
        is_lower_bound |= isnan(stochsim_number_at(rows, i, "detected"));
    fprintf(file, "coverage %s%.2f%%: %.0f of %zu stuck-at faults changed an output bit\n",
            is_lower_bound ? "at least " : "", 100 * coverage, coverage * (double)n_rows, n_rows);
    const char *vectors = text_at(rows, 0, "vectors");
    double n_points = stochsim_number_at(rows, 0, "points");
    if (!vectors)
        return;
    if (same(vectors, "all"))
        fprintf(file, "tried all %.0f input vectors (exhaustive)\n", n_points);
    else
        fprintf(file, "tried %.0f random input vectors, which --seed chooses\n", n_points);
}

static void print_report(const stochsim_result *result, FILE *file) {
    const stochsim_table *rows = stochsim_result_rows(result),
                         *totals = stochsim_result_totals(result);
    const ranked_row *ranked = rank_rows(rows);
    size_t n_rows = stochsim_count_rows(rows);
    fprintf(file, "%-24s %9s %8s  %-22s %s\n", "site", "upsets", "masked", "mean error", "worst");
    for (size_t i = 0; i < MIN(n_rows, MOST_PRINTED) && ranked[i].error >= 0; i++)
        print_outcomes(rows, ranked[i].row, label_of(rows, ranked[i].row), file);
    if (n_rows > MOST_PRINTED)
        fprintf(file, "(and %zu more; --csv has them all)\n", n_rows - MOST_PRINTED);
    print_outcomes(totals, 0, "(all)", file);
    double n_changed = stochsim_number_at(totals, 0, "changed_masks"),
           coverage = stochsim_number_at(totals, 0, "coverage");
    if (!isnan(n_changed))
        fprintf(file, "%.0f of them changed a mask\n", n_changed);
    double n_cancelled = stochsim_number_at(totals, 0, "cancelled");
    if (n_cancelled > 0)
        fprintf(file, "%.0f of the masked ones gave wrong bits, which cancelled in the count\n",
                n_cancelled);
    if (!isnan(coverage))
        print_coverage(rows, coverage, file);
}

/* From white for no error to black for the worst, in equal steps over four decades. */
static uint8_t shade_of(double error, double worst) {
    if (!(error > 0))
        return isnan(error) ? PAPER : UINT8_MAX;
    return (uint8_t)fmin(-log10(error / worst) / 4 * 200, 200);
}

static void draw_map(const stochsim_result *result, const char *path) {
    const stochsim_table *rows = stochsim_result_rows(result);
    size_t n_columns = 0, n_drawn = MIN(stochsim_count_rows(rows), MOST_DRAWN), left = 0;
    const double *map = stochsim_result_upset_map(result, &n_columns);
    ranked_row *drawn = rank_rows(rows);
    qsort(drawn, n_drawn, sizeof *drawn, by_row);
    double worst = 0;
    for (size_t i = 0; i < n_drawn; i++) {
        left = MAX(left, text_width(label_of(rows, drawn[i].row)) + 2 * (size_t)MARGIN);
        for (size_t column = 0; column < n_columns; column++)
            worst = fmax(worst, map[drawn[i].row * n_columns + column]);
    }
    image page =
        canvas_new(left + MAP_WIDTH + MARGIN, (n_drawn + 3) * LINE_HEIGHT + 2 * (size_t)MARGIN);
    for (size_t i = 0; i < n_drawn; i++) {
        size_t top = MARGIN + i * LINE_HEIGHT;
        canvas_write(&page, MARGIN, top + 2, label_of(rows, drawn[i].row));
        for (size_t y = top; y + 1 < top + LINE_HEIGHT; y++)
            for (size_t x = 0; x < MAP_WIDTH; x++)
                page.pixels[y * page.width + left + x] =
                    shade_of(map[drawn[i].row * n_columns + x * n_columns / MAP_WIDTH], worst);
    }
    size_t bottom = MARGIN + n_drawn * LINE_HEIGHT + 2;
    const char *last = KEPT_TEXT("%.0f", stochsim_number_at(rows, 0, "upset_cycles") - 1);
    canvas_write(&page, left, bottom, "cycle 0");
    canvas_write(&page, left + MAP_WIDTH - text_width(last), bottom, last);
    canvas_write(
        &page, left, bottom + 3 * LINE_HEIGHT / 2,
        KEPT_TEXT("mean error: black %.3g, pale grey %.3g, white 0; blank if no upset fell there",
                  worst, worst / 1e4));
    image_save(&page, 1, path);
    stochsim_picture_free(&page);
}

void command_upsets(const arguments *args, job_kind kind) {
    stochsim_error error;
    check_flags_of_upsets(args);
    workload w = workload_open(args, kind, true);
    w.is_for_upsets = true;
    workload_apply_flags(&w);
    w.experiment->keeps_rows = true;
    stochsim_engine *engine = engine_from(args, (named_list){0});
    output *csv = output_claim(flag(args, "csv"));
    const char *map = flag(args, "map");
    if (map) {
        claim_output(map);
        check_folder_of(map);
    }
    stochsim_result *result = NULL;
    must(study_upsets(w.job, engine, &result, &error), &error);
    progress_clear();
    if (csv) {
        output_rows(csv, stochsim_result_rows(result));
        output_finish(csv);
    }
    if (map)
        draw_map(result, map);
    print_settings(&w.choices, summary_stream(args));
    print_report(result, summary_stream(args));
    stochsim_result_free(result);
    stochsim_engine_free(engine);
    workload_close(&w);
}
