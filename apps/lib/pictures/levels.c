#include "apps/lib/pictures/levels.h"

enum { FEWEST_LEVELS = 64 };

stochsim_status levels_from(const stochsim_options *options, sample_levels *levels,
                            stochsim_error *error) {
    *levels = (sample_levels){0};
    if (options)
        *levels = (sample_levels){(uint32_t)stochsim_options_whole(options, "black-level"),
                                  (uint32_t)stochsim_options_whole(options, "white-level")};
    if (levels->white && levels->black >= levels->white)
        return INVALID(error, "black-level must be below white-level, but they are %u and %u",
                       levels->black, levels->white);
    return STOCHSIM_OK;
}

void range_add(sample_range *total, sample_range part) {
    if (!total->full_scale)
        *total = part;
    else if (part.full_scale)
        *total = (sample_range){MAX(total->full_scale, part.full_scale),
                                MIN(total->darkest, part.darkest),
                                MAX(total->brightest, part.brightest)};
}

static bool is_dim(sample_range range, sample_levels levels) {
    return range.full_scale == UINT16_MAX && !levels.white && range.brightest &&
           range.brightest < 1U << 12;
}

bool note_dim_picture(sample_range range, sample_levels levels, const char *name,
                      stochsim_error *note) {
    if (is_dim(range, levels))
        describe_error(note,
                       "%.800s is 16-bit but uses 12 bits or fewer, so it reads as nearly black; "
                       "--white-level 4095 rescales 12-bit data",
                       name);
    return is_dim(range, levels);
}

static uint32_t grey_level_of(uint32_t sample, uint32_t black, uint32_t white) {
    uint32_t span = white - black;
    return ((MIN(MAX(sample, black), white) - black) * UINT8_MAX + span / 2) / span;
}

bool note_few_levels(sample_range range, sample_levels levels, stochsim_error *note) {
    if (!range.full_scale && levels.black)
        describe_error(note, "--black-level has no effect, as no frame is deeper than 8 bits");
    if (!range.full_scale)
        return levels.black;
    uint32_t white = levels.white ? levels.white : range.full_scale;
    uint32_t n_levels = grey_level_of(range.brightest, levels.black, white) -
                        grey_level_of(range.darkest, levels.black, white) + 1;
    if (n_levels >= MIN(FEWEST_LEVELS, range.brightest - range.darkest + 1))
        return false;
    describe_error(note,
                   "the frames span only %u of 256 grey levels; --black-level %u --white-level %u "
                   "spreads their samples over all",
                   n_levels, range.darkest, range.brightest);
    return true;
}
