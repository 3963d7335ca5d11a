/* Turns the names on a command line into a list of picture files, in order. */
#ifndef APPS_LISTING_H
#define APPS_LISTING_H

#include "apps/cli/base/base.h"

/* A folder stands for its pictures. Unless `keep_order`, files whose paths differ only in numbers
 * are put in numeric order, in the places that they had. Dies on a missing file or an empty folder.
 */
text_list list_pictures(const char *const *paths, size_t n_paths, bool keep_order);

/* Shows a note if a few files are named unlike the rest, since they may be true masks or a
 * background that lie among the frames. */
void note_odd_names(text_list paths);

/* These judge by the extension. The last gives FFmpeg's name for the format, or NULL. */
bool is_picture_name(const char *path);
bool is_video_name(const char *path);
const char *video_format_named_by(const char *path);
/* The length of a file's name without its extension. */
int stem_length(const char *name);

#endif
