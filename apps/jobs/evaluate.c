/* The engine fills a buffer of counts, a chunk of samples at a time. One thread then adds them up
 * in order, so that the sums of floating-point errors never depend on the engine. */
#include "apps/jobs/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_COUNTS = 1 << 23, MOST_BLOCKS = 1 << 16, LANES = STOCHSIM_UNIT_LANES };

const char *const ROW_KINDS[] = {"point", "trial", "summary", NULL};

/* One point's counts over the trials, as differences from the first, which keeps them small. */
typedef struct {
    double first, sum, sum_squared;
} moments;

typedef struct {
    const evaluation *e;
    const stochsim_circuit *circuit;
    size_t n_points, n_outputs, n_series; /* A series is one output at one length. */
    uint64_t first, n_samples;            /* Of the chunk, counted from point 0 of trial 0. */
    stochsim_block *blocks;
    uint64_t *counts; /* By series, then sample. */
    moments *moments; /* By series, then point. */
    error_sums *sums; /* By trial (unless pooled), then series. */
    progress_part progress;
} state;

void check_trials_fit(const point_set *points, uint64_t end_trial) {
    if (end_trial > (uint64_t)UINT32_MAX + 1 || end_trial * points->n_points > STOCHSIM_MAX_LANES)
        die("--trials: the limits are 2^32 trials, and 2^37 for trials times points");
}

static uint64_t sample_of(const state *s, stochsim_span span) {
    const stochsim_block *block = &s->blocks[span.block];
    return block->trial * s->n_points + block->first_lane + span.lane;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const state *s = context;
    for (size_t i = 0, point = sample_of(s, span) % s->n_points; i < span.n_lanes; i++) {
        codes[i] = point_code(s->e->points, input, point);
        point = point + 1 < s->n_points ? point + 1 : 0;
    }
}

/* A block starts on a whole unit, so its first few lanes may belong to the chunk before. */
static void store_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    const state *s = context;
    uint64_t sample = sample_of(s, span), n_early = s->first - MIN(s->first, sample);
    uint64_t *series = s->counts + (length_index * s->n_outputs + output) * s->n_samples;
    memcpy(series + (sample + n_early - s->first), counts + n_early,
           (span.n_lanes - n_early) * sizeof *counts);
}

static bool show_progress(void *context, double share) {
    progress_show(((state *)context)->progress, share);
    return true;
}

static void simulate_chunk(state *s) {
    const task *t = &s->e->task;
    bool by_trial = t->setup->design.summary->numbers_per_trial;
    size_t n_blocks = 0;
    for (uint64_t sample = s->first, end = s->first + s->n_samples; sample < end; n_blocks++) {
        uint64_t trial = by_trial ? sample / s->n_points : 0, lane = sample - trial * s->n_points;
        uint64_t n_lanes = by_trial ? MIN(end - sample, s->n_points - lane) : s->n_samples;
        s->blocks[n_blocks] =
            (stochsim_block){(uint32_t)trial, 0, lane - lane % LANES, n_lanes + lane % LANES};
        sample += n_lanes;
    }
    stochsim_work work = {s->blocks,  n_blocks,     t->lengths,    t->n_lengths,
                          read_codes, store_counts, show_progress, s};
    run_work(t->engine, t->setup, &work);
}

static void add_error(error_sums *sums, double value, double exact) {
    double error = value - exact;
    sums->samples++;
    sums->sum_values += value;
    if (isnan(error))
        return;
    sums->scored++;
    sums->sum += error;
    sums->sum_absolute += fabs(error);
    sums->sum_squared += error * error;
    sums->largest = MAX(sums->largest, fabs(error));
}

static void describe_point(const stochsim_circuit *circuit, const point_set *points, size_t point,
                           stochsim_table *w) {
    for (size_t i = 0; i < points->n_inputs; i++)
        set_number(w, points->inputs[i].column,
                   stochsim_decode(stochsim_input_at(circuit, i), point_code(points, i, point)));
}

static void describe_exact(const point_set *points, size_t point, double value, double exact,
                           stochsim_table *w) {
    set_number(w, "exact", exact);
    set_number(w, "error", value - exact);
    for (size_t column = 0; column < points->file.n_columns; column++)
        if (points->extra_columns[column])
            set_text(w, points->extra_columns[column], csv_cell(&points->file, point, column));
}

static void describe_sums(const error_sums *sums, size_t n_points, stochsim_table *w) {
    double n_scored = sums->scored ? (double)sums->scored : NAN;
    set_whole(w, "points", n_points);
    set_whole(w, "samples", sums->scored);
    set_number(w, "sum_error", sums->sum);
    set_number(w, "sum_abs_error", sums->sum_absolute);
    set_number(w, "sum_squared_error", sums->sum_squared);
    set_number(w, "mae", sums->sum_absolute / n_scored);
    set_number(w, "rmse", sqrt(sums->sum_squared / n_scored));
    set_number(w, "bias", sums->sum / n_scored);
    set_number(w, "max_error", sums->scored ? sums->largest : NAN);
}

void declare_eval_columns(const setup *s, const point_set *points, row_kind rows,
                          stochsim_table *w) {
    if (rows != ROWS_SUMMARY)
        describe_point(s->design.circuit, points, 0, w);
    set_text(w, "output", "");
    if (rows == ROWS_SUMMARY) {
        describe_sums(&(error_sums){0}, 0, w);
        return;
    }
    set_text(w, rows == ROWS_POINT ? "mean" : "count", "");
    set_text(w, rows == ROWS_POINT ? "std" : "value", "");
    describe_exact(points, 0, NAN, NAN, w);
}

static void add_chunk(state *s) {
    const evaluation *e = s->e;
    for (size_t series = 0; series < s->n_series; series++) {
        size_t o = series % s->n_outputs, point = s->first % s->n_points;
        size_t trial = s->first / s->n_points - e->task.first_trial;
        const stochsim_output *output = stochsim_output_at(s->circuit, o);
        uint32_t length = e->task.lengths[series / s->n_outputs];
        for (size_t i = 0; i < s->n_samples; i++) {
            double count = (double)s->counts[series * s->n_samples + i];
            add_error(&s->sums[(e->pools_trials ? 0 : trial) * s->n_series + series],
                      stochsim_output_value(output, count, length),
                      e->points->exact[point * s->n_outputs + o]);
            if (s->moments) {
                moments *m = &s->moments[series * s->n_points + point];
                m->first = trial ? m->first : count;
                m->sum += count - m->first;
                m->sum_squared += (count - m->first) * (count - m->first);
            }
            if (++point == s->n_points)
                point = 0, trial++;
        }
    }
}

/* Here and below, `seconds` is for one cycle of one trial. */
static void write_trial_rows(const state *s, double seconds) {
    const evaluation *e = s->e;
    stochsim_table *w = e->sink.writer;
    for (size_t l = 0; l < e->task.n_lengths; l++) {
        double share =
            seconds * e->task.lengths[l] * e->task.n_trials / (double)(s->n_samples * s->n_outputs);
        for (size_t i = 0; i < s->n_samples * s->n_outputs; i++) {
            size_t o = i % s->n_outputs, sample = i / s->n_outputs,
                   point = (s->first + sample) % s->n_points;
            const stochsim_output *output = stochsim_output_at(s->circuit, o);
            uint64_t count = s->counts[(l * s->n_outputs + o) * s->n_samples + sample];
            double value = stochsim_output_value(output, (double)count, e->task.lengths[l]);
            describe_point(s->circuit, e->points, point, w);
            set_text(w, "output", output->name);
            set_whole(w, "count", count);
            set_number(w, "value", value);
            describe_exact(e->points, point, value, e->points->exact[point * s->n_outputs + o], w);
            e->sink.take(e->sink.context, (uint32_t)((s->first + sample) / s->n_points), l, share);
        }
    }
}

static void write_point_rows(const state *s, double seconds) {
    const evaluation *e = s->e;
    stochsim_table *w = e->sink.writer;
    double n_trials = e->task.n_trials;
    for (size_t l = 0; l < e->task.n_lengths; l++) {
        uint32_t length = e->task.lengths[l];
        double share =
            seconds * e->task.lengths[l] * n_trials / (double)(s->n_points * s->n_outputs);
        for (size_t i = 0; i < s->n_points * s->n_outputs; i++) {
            size_t o = i % s->n_outputs, point = i / s->n_outputs;
            const stochsim_output *output = stochsim_output_at(s->circuit, o);
            moments m = s->moments[(l * s->n_outputs + o) * s->n_points + point];
            double mean =
                stochsim_output_value(output, (m.first * n_trials + m.sum) / n_trials, length);
            double spread =
                sqrt(fmax(m.sum_squared - m.sum * m.sum / n_trials, 0) / (n_trials - 1));
            describe_point(s->circuit, e->points, point, w);
            set_text(w, "output", output->name);
            set_number(w, "mean", mean);
            set_number(w, "std", spread * fabs(output->scale) * (output->bipolar ? 2 : 1) / length);
            describe_exact(e->points, point, mean, e->points->exact[i], w);
            e->sink.take(e->sink.context, e->task.first_trial, l, share);
        }
    }
}

static void write_summary_rows(const state *s, double seconds) {
    const evaluation *e = s->e;
    size_t n_groups = e->pools_trials ? 1 : e->task.n_trials;
    for (size_t i = 0; i < n_groups * s->n_series; i++) {
        size_t l = i % s->n_series / s->n_outputs;
        set_text(e->sink.writer, "output", stochsim_output_at(s->circuit, i % s->n_outputs)->name);
        describe_sums(&s->sums[i], s->n_points, e->sink.writer);
        double share =
            seconds * e->task.lengths[l] * e->task.n_trials / (double)(n_groups * s->n_outputs);
        e->sink.take(e->sink.context, e->task.first_trial + (uint32_t)(i / s->n_series), l, share);
    }
}

void evaluate(const evaluation *e) {
    const task *t = &e->task;
    const design *d = &t->setup->design;
    state s = {e, d->circuit, e->points->n_points, d->summary->n_outputs,
               .n_series = t->n_lengths * d->summary->n_outputs};
    uint64_t start = (uint64_t)t->first_trial * s.n_points,
             total = (uint64_t)t->n_trials * s.n_points;
    uint64_t chunk = MIN(MAX(CHUNK_COUNTS / s.n_series, LANES), total);
    if (d->summary->numbers_per_trial)
        chunk = MIN(chunk, MOST_BLOCKS * s.n_points);
    points_find_exact(e->points, t->setup);
    s.blocks = NEW(stochsim_block, MIN(chunk / s.n_points, MOST_BLOCKS) + 2);
    s.counts = NEW(uint64_t, chunk * s.n_series);
    s.sums = NEW(error_sums, (e->pools_trials ? 1 : t->n_trials) * s.n_series);
    s.moments =
        e->sink.writer && e->rows == ROWS_POINT ? NEW(moments, s.n_points * s.n_series) : NULL;
    double seconds = 0;
    for (s.first = start; s.first < start + total; s.first += s.n_samples) {
        s.n_samples = MIN(chunk, start + total - s.first);
        s.progress = progress_within(t->progress, (double)(s.first - start) / (double)total,
                                     (double)s.n_samples / (double)total);
        double began = seconds_now();
        simulate_chunk(&s);
        add_chunk(&s);
        seconds += seconds_now() - began;
        if (e->sink.writer && e->rows == ROWS_TRIAL)
            write_trial_rows(&s, seconds_for_a_cycle(t, seconds_now() - began));
    }
    if (s.moments)
        write_point_rows(&s, seconds_for_a_cycle(t, seconds));
    if (e->sink.writer && e->rows == ROWS_SUMMARY)
        write_summary_rows(&s, seconds_for_a_cycle(t, seconds));
    if (e->totals)
        memcpy(e->totals, s.sums, s.n_outputs * sizeof *s.sums);
    free(s.blocks);
    free(s.counts);
    free(s.sums);
    free(s.moments);
}
