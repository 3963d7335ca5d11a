#include "apps/lib/footage/frame_stream.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

bool seems_to_be_video(const char *path) {
    struct stat info;
    picture_found found;
    if (is_picture_name(path) || stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    image_load(path, (picture_request){0}, &found, NULL);
    stochsim_picture_free(&found.grey);
    return found.may_be_video;
}

stochsim_status stream_open_video(video_traits traits, picture_request request,
                                  frame_stream *stream, stochsim_error *error) {
    *stream = (frame_stream){
        .name = traits.path, .request = request, .video_traits = traits, .is_video = true};
    TRY(read_video(&traits, request.wants_colours, &stream->video, error));
    for (size_t i = 0; i < traits.n_early_frames; i++) {
        picture_found found;
        image_read(stream->video.pipe, true, (picture_request){0}, &found, NULL);
        stochsim_picture_free(&found.grey);
    }
    return STOCHSIM_OK;
}

/* Adds a frame to those that are held, unless the stream ends. Errors do not name the stream. */
static stochsim_status read_ahead(frame_stream *stream, stochsim_error *error) {
    FILE *file = stream->is_video ? stream->video.pipe : stream->pipe;
    if (!file)
        return INVALID(error, "it was asked for a frame after it had failed");
    picture_found found = {0};
    int c = getc(file);
    while (isspace(c))
        c = getc(file);
    stochsim_status status = STOCHSIM_OK;
    if (ungetc(c, file) != EOF)
        status = image_read(file, true, stream->request, &found, error);
    stream->has_ended = !found.grey.pixels;
    if (!stream->has_ended)
        stream->held[stream->n_held++] = found;
    if (stream->is_video)
        TRY(feof(file) ? ffmpeg_finish(&stream->video, error)
                       : ffmpeg_check(&stream->video, error));
    return status;
}

stochsim_status stream_next(frame_stream *stream, uint32_t position, picture_found *found,
                            stochsim_error *error) {
    const video_traits *traits = &stream->video_traits;
    stochsim_error cause;
    stochsim_status status = STOCHSIM_OK;
    *found = (picture_found){0};
    while (status == STOCHSIM_OK && !stream->has_ended &&
           stream->n_held <= traits->n_stranded_frames)
        status = read_ahead(stream, &cause);
    if (stream->has_ended && traits->is_cut && (status == STOCHSIM_OK || !stream->n_read))
        return INVALID(error,
                       "%s: the file ends inside a frame, after %zu whole one%s; it is truncated",
                       stream->name, stream->n_read, stream->n_read == 1 ? "" : "s");
    if (status != STOCHSIM_OK && stream->is_video && !stream->n_read)
        return FAIL(error, status, "%s: %s", stream->name, cause.message);
    if (status != STOCHSIM_OK)
        return FAIL(error, status, "%s, frame %u%s: %s", stream->name, position,
                    stream->is_video ? " or a little later" : "", cause.message);
    if (stream->has_ended)
        return STOCHSIM_OK;
    *found = stream->held[0];
    memmove(stream->held, stream->held + 1, --stream->n_held * sizeof *stream->held);
    stream->n_read++;
    return STOCHSIM_OK;
}

void stream_close(frame_stream *stream) {
    ffmpeg_abandon(&stream->video);
    for (size_t i = 0; i < stream->n_held; i++) {
        stochsim_picture_free(&stream->held[i].grey);
        stochsim_picture_free(&stream->held[i].colours);
    }
}
