/* Turns the names of files and folders into a list of picture files, in order. */
#ifndef APPS_LISTING_H
#define APPS_LISTING_H

#include "sim/support/arena.h"
#include "sim/support/files.h"

/* Holds what is found out about some files, and the notes that the user should see. */
typedef struct {
    arena memory;
    text_list notes;
} file_findings;

#define ADD_NOTE(findings, ...) \
    APPEND(&(findings)->memory, (findings)->notes, arena_printf(&(findings)->memory, __VA_ARGS__))

/* A folder stands for its pictures. Unless `keeps_order`, files whose paths differ only in numbers
 * are put in numeric order, in the places that they had. Fails on a missing file or an empty
 * folder. Start `pictures` from {0}. */
stochsim_status list_pictures(text_list paths, bool keeps_order, file_findings *findings,
                              text_list *pictures, stochsim_error *error);

/* Adds a note if a few files are named unlike the rest, since they may be true masks or a
 * background that lie among the frames. */
void note_odd_names(text_list paths, file_findings *findings);

/* These judge by the extension. The last gives FFmpeg's name for the format, or NULL. */
bool is_picture_name(const char *path);
bool is_video_name(const char *path);
const char *video_format_named_by(const char *path);
/* The length of a file's name without its extension. */
int stem_length(const char *name);

#endif
