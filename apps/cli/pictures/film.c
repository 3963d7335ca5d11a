#include "apps/cli/pictures/film.h"

static const char *choose_frame_rate(const arguments *args, const given_frames *given) {
    const char *typed = flag(args, "video-rate");
    double rate = 0;
    if (typed && (!parse_number(typed, &rate) || rate < 0.01 || rate > 1000))
        die("--video-rate must be a number from 0.01 to 1000, not '%s'", typed);
    if (typed)
        return KEPT_TEXT("%s", text_of_number(rate).text);
    const char *own = given->video_path ? ffmpeg_frame_rate(given->video_path) : NULL;
    return own ? own : "25";
}

film film_open(const arguments *args, const given_frames *given) {
    const char *path = flag(args, "video");
    if (!path && flag(args, "video-rate"))
        note("note: --video-rate has no effect without --video");
    if (!path)
        return (film){0};
    if (!is_video_name(path))
        die("--video: the name must end in .mp4, .mov, .mkv, .webm or .avi, which '%s' does not",
            path);
    const char *rate = choose_frame_rate(args, given);
    output *out = output_claim(path);
    return (film){out, .encoder = ffmpeg_write_video(path, out->file, rate)};
}

static void await_encoder(film *f) {
    stochsim_error error;
    if (ffmpeg_finish(&f->encoder, &error) != STOCHSIM_OK)
        die("%s: %s", f->out->path, error.message);
}

void film_add(film *f, file_contents png, size_t width, size_t height) {
    if (f->width && (width != f->width || height != f->height))
        die("--video: a picture is %zu x %zu, but the first was %zu x %zu", width, height, f->width,
            f->height);
    f->width = width;
    f->height = height;
    if (fwrite(png.bytes, 1, png.n_bytes, f->encoder.pipe) == png.n_bytes)
        return;
    await_encoder(f);
    die("%s: FFmpeg stopped early", f->out->path);
}

void film_finish(film *f) {
    if (!f->out)
        return;
    await_encoder(f);
    output_finish(f->out);
}
