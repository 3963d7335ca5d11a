#include "apps/cli/frame_stream.h"

#include "apps/cli/base/output.h"
#include "apps/cli/io/listing.h"

#include <ctype.h>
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

frame_stream stream_open(const char *path, picture_request request) {
    if (same(path, "-")) {
        guard_input("/dev/stdin");
        return (frame_stream){"standard input", .request = request};
    }
    return (frame_stream){path, request, ffmpeg_read_video(path, request.wants_colours),
                          .is_video = true};
}

stochsim_status stream_next(frame_stream *stream, uint32_t position, picture_found *found,
                            stochsim_error *error) {
    FILE *file = stream->is_video ? stream->video.pipe : stdin;
    *found = (picture_found){0};
    if (stream->has_ended)
        return STOCHSIM_OK;
    int c = getc(file);
    while (isspace(c))
        c = getc(file);
    stochsim_error cause;
    stochsim_status status = STOCHSIM_OK;
    if (ungetc(c, file) != EOF)
        status = image_read(file, true, stream->request, found, &cause);
    stream->has_ended = !found->grey.pixels;
    if (stream->is_video) {
        stochsim_status verdict = feof(file) ? ffmpeg_finish(&stream->video, &cause)
                                             : ffmpeg_check(&stream->video, &cause);
        status = verdict == STOCHSIM_OK ? status : verdict;
    }
    if (status == STOCHSIM_OK) {
        stream->n_read += !stream->has_ended;
        return status;
    }
    stochsim_picture_free(&found->grey);
    stochsim_picture_free(&found->colours);
    if (stream->is_video && !stream->n_read)
        return FAIL(error, status, "%s: %s", stream->name, cause.message);
    return FAIL(error, status, "%s, frame %u%s: %s", stream->name, position,
                stream->is_video ? " or a little later" : "", cause.message);
}

void stream_close(frame_stream *stream) {
    ffmpeg_abandon(&stream->video);
}
