/* stochsim_read_picture, on files whose pixels are known. */
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char COLOURS[] =
    "P3 3 2 255  255 0 0  0 255 0  0 0 255  0 0 0  255 255 255  10 20 30\n";

static stochsim_status read_text(const char *contents, const stochsim_options *options,
                                 stochsim_picture *picture, stochsim_error *error) {
    char path[] = P_tmpdir "/stochsim-picture-XXXXXX";
    int descriptor = mkstemp(path);
    cr_assert_geq(descriptor, 0);
    cr_assert_eq(write(descriptor, contents, strlen(contents)), (ssize_t)strlen(contents));
    close(descriptor);
    stochsim_status status = stochsim_read_picture(path, options, picture, error);
    unlink(path);
    return status;
}

static void expect_pixels(const stochsim_options *options, size_t height, const uint8_t *wanted) {
    stochsim_picture picture;
    stochsim_error error;
    cr_assert_eq(read_text(COLOURS, options, &picture, &error), STOCHSIM_OK, "%s", error.message);
    cr_assert(picture.width == 3 && picture.height == height);
    cr_expect_arr_eq(picture.pixels, wanted, 3 * height);
    stochsim_picture_free(&picture);
    cr_expect(!picture.pixels && picture.width == 3);
}

/* 0.299 R + 0.587 G + 0.114 B gives 76.2, 149.7, 29.1, 0, 255 and 18.2. */
Test(pictures, colours_are_read_as_grey) {
    expect_pixels(NULL, 2, (const uint8_t[]){76, 150, 29, 0, 255, 18});
}

Test(pictures, colour_gives_three_planes) {
    expect_pixels(
        options_of("colour=true"), 6,
        (const uint8_t[]){255, 0, 0, 0, 255, 10, 0, 255, 0, 0, 255, 20, 0, 0, 255, 0, 255, 30});
}

Test(pictures, a_bad_file_is_named_and_leaves_no_pixels) {
    stochsim_picture picture;
    stochsim_error error;
    cr_expect_eq(read_text("P3 3 2 255  1 2", NULL, &picture, &error), STOCHSIM_INVALID);
    cr_expect(!picture.pixels && strstr(error.message, "stochsim-picture-"));
    cr_expect_eq(stochsim_read_picture("absent.png", NULL, &picture, &error), STOCHSIM_INVALID);
    cr_expect(!picture.pixels && strstr(error.message, "absent.png"));
}
