/* Reads pictures of any format. */
#ifndef APPS_IMAGE_H
#define APPS_IMAGE_H

#include "apps/lib/pictures/decoder.h"

#define PIPE_FROM_FFMPEG "ffmpeg -i clip.mp4 -fps_mode passthrough -f image2pipe -c:v ppm -"

/* Reads the picture that starts here. From a pipe, only PNM and PNG can be read. Errors do not name
 * the file. */
stochsim_status image_read(FILE *file, bool is_pipe, picture_request request, picture_found *found,
                           stochsim_error *error);
/* Reads the picture in a file. Errors name the file. */
stochsim_status image_load(const char *path, picture_request request, picture_found *found,
                           stochsim_error *error);
/* Gives the colours if they were wanted, or else the grey, and frees the other. */
image take_wanted_picture(picture_found *found);

#endif
