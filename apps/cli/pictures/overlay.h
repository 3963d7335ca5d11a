/* Draws a mask over its frame, in colours that say where it is right and wrong. */
#ifndef APPS_OVERLAY_H
#define APPS_OVERLAY_H

#include "apps/lib/jobs/true_mask.h"

/* `reference` has a true mask's values; with no pixels, nothing is scored. */
void draw_overlay(image *colours, const image *mask, const image *reference);

#endif
