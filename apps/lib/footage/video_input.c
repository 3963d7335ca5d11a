#include "apps/lib/footage/video_input.h"

#include "apps/lib/footage/video_ending.h"

#include <inttypes.h>
#include <string.h>

/* Playlists and patterns are left out, as they would have FFmpeg open other files, or URLs. */
static const char VIDEO_FORMATS[] = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,"
                                    "ivf,rm,dhav,h264,hevc,m4v,mjpeg,jpeg_pipe,mpjpeg,gif,apng,"
                                    "yuv4mpegpipe,ser,cine";
#define ONLY_THIS_FILE "-protocol_whitelist", "file,subfile", "-format_whitelist", VIDEO_FORMATS

/* Returns the word that follows `key` in a line of the log, or "". */
static const char *word_after(const char *line, const char *key, arena *memory) {
    const char *word = strstr(line, key) ? strstr(line, key) + strlen(key) : "";
    return arena_printf(memory, "%.*s", (int)strcspn(word, " ,\n"), word);
}

/* What FFmpeg's log has told so far. */
typedef struct {
    const char *format;
    const char *pixel_format, *matrix, *pixel_aspect; /* Of the first frame. */
    bool starts_late, has_key_frame;
    size_t n_complaints, n_frames; /* Before the first key frame. */
} probe_report;

static void read_log_line(probe_report *report, const char *line, arena *memory) {
    static const char *const SIGNS_OF_LATE_START[] = {"non-existing PPS", "PPS id out of range",
                                                      "Invalid frame dimensions 0x0"};
    bool is_of_frame = starts_with(line, "[Parsed_showinfo");
    if (starts_with(line, "[info] Input #0, "))
        report->format = word_after(line, "#0, ", memory);
    if (is_of_frame && strstr(line, " iskey:")) {
        report->pixel_format = word_after(line, " fmt:", memory);
        report->pixel_aspect = word_after(line, " sar:", memory);
        report->has_key_frame |= strstr(line, " iskey:1") != NULL;
        report->n_frames += !report->has_key_frame;
    }
    if (is_of_frame && strstr(line, "color_space:"))
        report->matrix = word_after(line, "color_space:", memory);
    if (report->has_key_frame || !ffmpeg_is_complaint(line))
        return;
    report->n_complaints++;
    if (!report->n_frames)
        report->starts_late |=
            contains_any(line, SIGNS_OF_LATE_START, COUNT_OF(SIGNS_OF_LATE_START));
}

/* Decodes up to the first frame that can be used. With one thread, the log keeps the frames' order.
 */
static stochsim_status run_probe(const video_traits *video, arena *memory, probe_report *found,
                                 stochsim_error *error) {
    /* clang-format off */
    const char *const words[] = {
        "ffmpeg", "-nostdin", "-nostats", "-hide_banner", "-v", "repeat+level+info", "-threads", "1",
        ONLY_THIS_FILE, "-i", video->url, "-map", "0:V:0", video->timing_option, "passthrough",
        "-vf", "showinfo", "-f", "null", "-", NULL};
    /* clang-format on */
    ffmpeg_run run;
    TRY(ffmpeg_start(video->path, words, FROM_LOG, NULL, &run, error));
    probe_report report = {.format = "", .pixel_format = "", .matrix = "", .pixel_aspect = ""};
    char line[1024];
    while (fgets(line, sizeof line, run.pipe)) {
        bool is_at_usable_frame = report.has_key_frame || (report.n_frames && !report.starts_late);
        if (is_at_usable_frame && strstr(line, " iskey:"))
            break;
        read_log_line(&report, line, memory);
        if (is_at_usable_frame && strstr(line, "color_space:"))
            break;
    }
    ffmpeg_abandon(&run);
    *found = report;
    return arena_status(memory, error);
}

/* Grey samples and BT.601's luma are our grey already, and FFmpeg takes a video that names no
 * matrix to be BT.601. Most of its versions would pass on any other luma unchanged too. */
static bool stores_our_grey(const probe_report *report) {
    static const char *const GREY[] = {"gray", "ya8", "ya16", "mono"};
    static const char *const NOT_YUV[] = {"rgb", "bgr", "gbr", "pal", "bayer", "xyz"};
    static const char *const BT601[] = {"unknown", "bt470bg", "smpte170m"};
    return contains_any(report->pixel_format, GREY, COUNT_OF(GREY)) ||
           (!contains_any(report->pixel_format, NOT_YUV, COUNT_OF(NOT_YUV)) &&
            is_one_of(report->matrix, BT601, COUNT_OF(BT601)));
}

/* The options of every whole reading. If FFmpeg may set its filters up again, it scales frames of a
 * new size without a word. */
#define READ_STRICTLY(video)                                                                \
    "ffmpeg", "-nostdin", "-v", "repeat+level+warning", "-xerror", ONLY_THIS_FILE,          \
        "-reinit_filter", "0", "-i", (video)->url, "-map", "0:V:0", (video)->timing_option, \
        "passthrough"

static stochsim_status start_reading(const video_traits *video, const char *const *words,
                                     ffmpeg_run *run, stochsim_error *error) {
    TRY(ffmpeg_start(video->path, words, FROM_OUTPUT, NULL, run, error));
    run->n_expected_complaints = video->n_early_complaints;
    return STOCHSIM_OK;
}

static bool decodes_to_end(const video_traits *video) {
    const char *const words[] = {READ_STRICTLY(video), "-f", "null", "-", NULL};
    ffmpeg_run run;
    return start_reading(video, words, &run, NULL) == STOCHSIM_OK &&
           ffmpeg_finish(&run, NULL) == STOCHSIM_OK;
}

static void leave_out_cut_frame(video_traits *video, arena *memory) {
    video_ending ending = examine_ending(video->path, video->format);
    video->is_cut = ending.kind == IS_CUT || (ending.kind == MAY_BE_CUT && !decodes_to_end(video));
    video->n_stranded_frames = video->is_cut ? ending.n_stranded_frames : 0;
    if (video->is_cut && ending.n_whole_bytes)
        video->url =
            arena_printf(memory, "subfile,,start,0,end,%zu,,:%s", ending.n_whole_bytes, video->url);
}

static bool knows_fps_mode(const char *path) {
    const char *const words[] = {"ffmpeg", "-fps_mode", "passthrough", "-version", NULL};
    ffmpeg_run run;
    return ffmpeg_start(path, words, TO_INPUT, NULL, &run, NULL) == STOCHSIM_OK &&
           ffmpeg_finish(&run, NULL) == STOCHSIM_OK;
}

stochsim_status probe_video(const char *path, bool wants_colours, file_findings *findings,
                            video_traits *video, stochsim_error *error) {
    arena *memory = &findings->memory;
    probe_report report;
    *video = (video_traits){
        .path = path, .url = arena_printf(memory, "file:%s", path), .timing_option = "-fps_mode"};
    TRY(run_probe(video, memory, &report, error));
    if (!*report.format && !knows_fps_mode(path)) {
        video->timing_option = "-vsync";
        TRY(run_probe(video, memory, &report, error));
    }
    video->format = report.format;
    video->needs_rgb = !wants_colours && !stores_our_grey(&report);
    const char *aspect = report.pixel_aspect;
    if (*aspect > '0' && !same(aspect, "1/1") && !aspect[strspn(aspect, "0123456789/")])
        video->pixel_aspect = aspect;
    if (report.starts_late && report.has_key_frame) {
        video->n_early_complaints = report.n_complaints;
        video->n_early_frames = report.n_frames;
        ADD_NOTE(findings,
                 "%s starts between key frames; what comes before the first of them cannot be "
                 "decoded, and is left out",
                 path);
    }
    leave_out_cut_frame(video, memory);
    return arena_status(memory, error);
}

/* FFmpeg's usual conversion to RGB is up to two levels too dark, and depends on the processor. */
stochsim_status read_video(const video_traits *video, bool wants_colours, ffmpeg_run *run,
                           stochsim_error *error) {
    /* clang-format off */
    const char *const words[] = {
        READ_STRICTLY(video), "-sws_flags",
        video->needs_rgb && !wants_colours ? "neighbor+accurate_rnd+full_chroma_int+bitexact" : "bicubic",
        "-f", "image2pipe", "-c:v", wants_colours || video->needs_rgb ? "ppm" : "pgm", "pipe:1", NULL};
    /* clang-format on */
    return start_reading(video, words, run, error);
}

/* This is the average rate, which keeps the length of a video whose rate varies. AVI pads a copied
 * stream with empty frames, which count in its average, so its real frames are counted. */
stochsim_status video_frame_rate(const video_traits *video, arena *memory, const char **rate,
                                 stochsim_error *error) {
    /* clang-format off */
    const char *const words[] = {
        "ffprobe", "-v", "error", ONLY_THIS_FILE, "-i", video->url, "-select_streams", "V:0",
        "-show_entries", "stream=avg_frame_rate,nb_frames,nb_read_packets", "-of", "default",
        same(video->format, "avi") ? "-count_packets" : NULL, NULL};
    /* clang-format on */
    char text[1024];
    ffmpeg_run run;
    TRY(ffmpeg_start(video->path, words, FROM_OUTPUT, NULL, &run, error));
    text[fread(text, 1, sizeof text - 1, run.pipe)] = '\0';
    ffmpeg_abandon(&run);
    const char *average = word_after(text, "avg_frame_rate=", memory);
    *rate = *average > '0' && *average <= '9' ? average : NULL;
    uint64_t n_stated = 0, n_real = 0;
    if (*rate && parse_unsigned(word_after(text, "nb_frames=", memory), &n_stated) &&
        parse_unsigned(word_after(text, "nb_read_packets=", memory), &n_real) && n_real &&
        n_real < n_stated)
        *rate = arena_printf(memory, "%s*%" PRIu64 "/%" PRIu64, average, n_real, n_stated);
    return arena_status(memory, error);
}
