/* Packs one pixel input into its eight bit planes, which are `stride` words long. A work item is a
 * unit: 32 pixels in a row, each read at an offset that stops at the picture's edge. */
__kernel void pack_pixels(__global const uchar *restrict picture, __global uint *restrict given,
                          uint first_word, uint stride, uint first_pixel, uint n_units, int width,
                          int height, int dx, int dy) {
    const uint unit = get_global_id(0);
    if (unit >= n_units)
        return;
    int x = (first_pixel + 32 * unit) % width, y = (first_pixel + 32 * unit) / width;
    uint planes[8] = {0};
    for (uint lane = 0; lane < 32 && y < height; lane++) {
        uint level = picture[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
        UNROLL
        for (uint bit = 0; bit < 8; bit++)
            planes[bit] |= (level >> bit & 1) << lane;
        if (++x == width)
            x = 0, y++;
    }
    UNROLL
    for (uint bit = 0; bit < 8; bit++)
        given[first_word + bit * stride + unit] = planes[bit];
}
