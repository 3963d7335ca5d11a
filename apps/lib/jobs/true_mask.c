#include "apps/lib/jobs/true_mask.h"

#include <stdlib.h>
#include <string.h>

/* A pixel's paint is its grey level, or one of these. */
enum { PAINT_COLOUR = UINT8_MAX + 1, PAINT_UNSCORED, N_PAINTS };
enum { RIM = 128, LEAST_TINT = 33, PIXELS_FOR_A_STRAY = 50 };
/* A paint that reaches this far to every side of a pixel fills an area. */
enum { STRAY_REACH = 2, RIM_REACH = 3 };

static bool add_paint(paint_set *set, char *item) {
    uint64_t first = 0, last = 0;
    char *dots = strstr(item, ".."), *digits = item + (*item == '#');
    if (same(item, "colours") || same(item, "none")) {
        set->has_all_colours |= same(item, "colours");
        return true;
    }
    if (strlen(digits) == 6 && strspn(digits, "0123456789abcdefABCDEF") == 6 &&
        set->n_colours < MOST_NAMED_COLOURS) {
        set->colours[set->n_colours++] = (uint32_t)strtoul(digits, NULL, 16);
        return true;
    }
    if (dots)
        *dots = '\0';
    if (!parse_unsigned(item, &first) || !parse_unsigned(dots ? dots + 2 : item, &last) ||
        first > last || last > UINT8_MAX)
        return false;
    set->has_all_colours |= first <= 1 && last == UINT8_MAX;
    while (first <= last)
        set->greys[first++] = true;
    return true;
}

static stochsim_status parse_paints(const stochsim_options *options, const char *name,
                                    paint_set *set, stochsim_error *error) {
    const char *text = stochsim_options_get(options, name);
    *set = (paint_set){.is_given = !same(text, "auto")};
    for (const char *rest = text; set->is_given; rest++) {
        char item[16];
        int n_bytes = (int)strcspn(rest, "+,");
        if (snprintf(item, sizeof item, "%.*s", n_bytes, rest) >= (int)sizeof item ||
            !add_paint(set, item))
            return INVALID(error,
                           "%s must be grey levels (255, 1..255), up to %d colours (ff0000) or the "
                           "word colours, joined by +, not '%s'",
                           name, MOST_NAMED_COLOURS, text);
        rest += n_bytes;
        if (!*rest)
            break;
    }
    return STOCHSIM_OK;
}

stochsim_status truth_rules_from(const stochsim_options *options, truth_rules *rules,
                                 stochsim_error *error) {
    TRY(parse_paints(options, "truth-moving", &rules->moving, error));
    return parse_paints(options, "truth-unscored", &rules->unscored, error);
}

typedef struct {
    const truth_rules *rules;
    const image *grey, *colours;
    size_t n_pixels;
    size_t counts[N_PAINTS];
    uint8_t meanings[N_PAINTS];
    bool is_stray[N_PAINTS];
} painting;

static uint32_t colour_at(const painting *p, size_t i) {
    const uint8_t *planes = p->colours->pixels;
    if (!planes)
        return p->grey->pixels[i] * 0x010101U;
    return (uint32_t)planes[i] << 16 | (uint32_t)planes[p->n_pixels + i] << 8 |
           planes[2 * p->n_pixels + i];
}

/* A faint tint is grey that a lossy format has touched. */
static bool is_coloured(uint32_t colour) {
    uint32_t red = colour >> 16, green = colour >> 8 & UINT8_MAX, blue = colour & UINT8_MAX;
    return MAX(red, MAX(green, blue)) - MIN(red, MIN(green, blue)) >= LEAST_TINT;
}

static bool is_in(const paint_set *set, const painting *p, size_t i) {
    uint32_t colour = colour_at(p, i);
    for (size_t k = 0; k < set->n_colours; k++)
        if (set->colours[k] == colour)
            return true;
    return is_coloured(colour) ? set->has_all_colours : set->greys[p->grey->pixels[i]];
}

static size_t paint_at(const painting *p, size_t i) {
    if (p->rules->unscored.is_given && is_in(&p->rules->unscored, p, i))
        return PAINT_UNSCORED;
    return is_coloured(colour_at(p, i)) ? PAINT_COLOUR : p->grey->pixels[i];
}

static size_t count_inner_pixels(const painting *p, const bool *is_wanted, size_t reach) {
    size_t width = p->grey->width, n_inner = 0;
    for (size_t y = reach; y + reach < p->grey->height; y++) {
        for (size_t i = y * width + reach; i + reach < (y + 1) * width; i++) {
            size_t paint = paint_at(p, i);
            n_inner += is_wanted[paint] && paint_at(p, i - reach) == paint &&
                       paint_at(p, i + reach) == paint && paint_at(p, i - reach * width) == paint &&
                       paint_at(p, i + reach * width) == paint;
        }
    }
    return n_inner;
}

static bool is_usual_level(size_t level) {
    return !level || level == MOVING || level == TRUTH_SHADOW || level == TRUTH_OUTSIDE ||
           level == TRUTH_UNKNOWN;
}

static stochsim_status judge_rim(painting *p, truth_reading *reading, stochsim_error *error) {
    const bool is_rim[N_PAINTS] = {[RIM - 1] = true, [RIM] = true};
    size_t n_rim = p->counts[RIM - 1] + p->counts[RIM];
    if (!n_rim || p->rules->unscored.is_given)
        return STOCHSIM_OK;
    if (10 * count_inner_pixels(p, is_rim, RIM_REACH) > n_rim)
        return INVALID(error, "has areas of the grey level 128, which may move or be unscored; "
                              "say which with --truth-moving or --truth-unscored");
    p->meanings[RIM - 1] = p->meanings[RIM] = TRUTH_UNKNOWN;
    p->is_stray[RIM - 1] = p->is_stray[RIM] = false;
    reading->has_rim = true;
    return STOCHSIM_OK;
}

/* Strays are few, lie beside something that moves, and fill no area. */
static stochsim_status judge_strays(const painting *p, size_t n_moving, truth_reading *reading,
                                    stochsim_error *error) {
    size_t commonest = 0, n_commonest = 0;
    for (size_t paint = 0; paint < N_PAINTS; paint++) {
        size_t n_strays = p->is_stray[paint] ? p->counts[paint] : 0;
        reading->n_strays += n_strays;
        commonest = n_strays > n_commonest ? paint : commonest;
        n_commonest = MAX(n_commonest, n_strays);
    }
    if (!reading->n_strays ||
        (reading->n_strays <= MIN(n_moving, p->n_pixels / PIXELS_FOR_A_STRAY) &&
         !count_inner_pixels(p, p->is_stray, STRAY_REACH)))
        return STOCHSIM_OK;
    if (commonest == PAINT_COLOUR || commonest == MOVING)
        return INVALID(error, "has both white and colours; " STATE_THE_TRUTH);
    return INVALID(error, "has the grey level %zu in %zu pixels; " STATE_THE_TRUTH, commonest,
                   n_commonest);
}

static stochsim_status choose_meanings(painting *p, truth_reading *reading, stochsim_error *error) {
    const size_t *counts = p->counts;
    bool has_own_unscored = p->rules->unscored.is_given;
    size_t n_plain = counts[0] + counts[PAINT_UNSCORED];
    reading->moves_ones = counts[1] && n_plain + counts[1] == p->n_pixels;
    reading->moves_colours = counts[PAINT_COLOUR] > counts[MOVING];
    reading->moves_white = counts[MOVING] && !reading->moves_colours;
    if (counts[PAINT_COLOUR] == p->n_pixels)
        return INVALID(error,
                       "is coloured all over, as by a colour map; name the colour that moves "
                       "with --truth-moving, as in fde724");
    size_t moving = reading->moves_ones ? 1 : reading->moves_colours ? PAINT_COLOUR : MOVING;
    for (size_t paint = 1; paint <= PAINT_COLOUR; paint++) {
        bool is_still_or_unscored = paint != MOVING && is_usual_level(paint) &&
                                    (paint == TRUTH_SHADOW || !has_own_unscored);
        p->is_stray[paint] = paint != moving && !is_still_or_unscored;
        p->meanings[paint] = paint == moving || paint >= RIM ? MOVING : 0;
        if (is_still_or_unscored)
            p->meanings[paint] = (uint8_t)paint;
    }
    p->meanings[PAINT_UNSCORED] = TRUTH_UNKNOWN;
    TRY(judge_rim(p, reading, error));
    return judge_strays(p, counts[moving], reading, error);
}

/* The usual case, and quick to tell. */
static bool has_only_usual_levels(const painting *p, truth_reading *reading) {
    const uint8_t *grey = p->grey->pixels, *colours = p->colours->pixels;
    bool is_usual = true;
    for (size_t i = 0; i < p->n_pixels; i++)
        is_usual &= is_usual_level(grey[i]);
    for (size_t c = 0; colours && c < N_COLOURS; c++)
        is_usual &= memcmp(grey, colours + c * p->n_pixels, p->n_pixels) == 0;
    reading->moves_white = memchr(grey, MOVING, p->n_pixels);
    return is_usual;
}

static void follow_rules(const painting *p, uint8_t *mask) {
    for (size_t i = 0; i < p->n_pixels; i++) {
        bool moves = is_in(&p->rules->moving, p, i);
        mask[i] = paint_at(p, i) == PAINT_UNSCORED ? TRUTH_UNKNOWN : moves ? MOVING : 0;
    }
}

static stochsim_status fill_mask(painting *p, uint8_t *mask, truth_reading *reading,
                                 stochsim_error *error) {
    if (p->rules->moving.is_given) {
        follow_rules(p, mask);
    } else if (!p->rules->unscored.is_given && has_only_usual_levels(p, reading)) {
        memcpy(mask, p->grey->pixels, p->n_pixels);
    } else {
        for (size_t i = 0; i < p->n_pixels; i++)
            p->counts[paint_at(p, i)]++;
        TRY(choose_meanings(p, reading, error));
        for (size_t i = 0; i < p->n_pixels; i++)
            mask[i] = p->meanings[paint_at(p, i)];
    }
    return STOCHSIM_OK;
}

stochsim_status read_true_mask(const truth_rules *rules, const image *grey, const image *colours,
                               image *mask, truth_reading *reading, stochsim_error *error) {
    painting p = {rules, grey, colours, .n_pixels = grey->width * grey->height};
    *reading = (truth_reading){0};
    *mask = image_to_fill(grey->width, grey->height);
    stochsim_status status =
        mask->pixels ? fill_mask(&p, mask->pixels, reading, error) : NO_MEMORY(error);
    if (status != STOCHSIM_OK)
        stochsim_picture_free(mask);
    return status;
}
