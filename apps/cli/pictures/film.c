#include "apps/cli/pictures/film.h"

static const char *choose_frame_rate(const arguments *args, const given_frames *given) {
    const char *typed = flag(args, "video-rate");
    double rate = 0;
    if (typed && (!parse_number(typed, &rate) || rate < 0.01 || rate > 1000))
        die("--video-rate must be a number from 0.01 to 1000, not '%s'", typed);
    if (typed)
        return KEPT_TEXT("%s", text_of_number(rate).text);
    stochsim_error error;
    stochsim_footage *footage = given->footage;
    const char *own = NULL;
    if (footage->video_path)
        must(video_frame_rate(&footage->stream.video_traits, &footage->findings.memory, &own,
                              &error),
             &error);
    return own ? own : "25";
}

/* The encoder takes PNG pictures. Players need yuv420p, which needs an even width and height. */
static ffmpeg_run start_encoder(const char *path, FILE *file, const char *frame_rate,
                                const char *pixel_aspect) {
    const char *filters = "format=yuv444p,pad=ceil(iw/2)*2:ceil(ih/2)*2";
    if (pixel_aspect)
        filters = KEPT_TEXT("%s,setsar=%s:max=65535", filters, pixel_aspect);
    /* clang-format off */
    const char *const words[] = {
        "ffmpeg", "-nostdin", "-v", "level+error", "-xerror",
        "-f", "image2pipe", "-framerate", frame_rate, "-c:v", "png", "-i", "pipe:0",
        "-vf", filters, "-pix_fmt", "yuv420p", "-q:v", "2",
        "-fflags", "+bitexact", "-f", video_format_named_by(path), "-y", "file:/dev/fd/3", NULL};
    /* clang-format on */
    stochsim_error error;
    ffmpeg_run run;
    must(ffmpeg_start(path, words, TO_INPUT, file, &run, &error), &error);
    return run;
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
    return (film){out, .encoder = start_encoder(path, out->file, rate,
                                                given->footage->stream.video_traits.pixel_aspect)};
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
