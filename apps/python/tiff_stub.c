/* Debian's libtiff needs libjbig, which is under the GPL. In the wheel it gets these functions
 * instead, so a TIFF file with JBIG compression is refused, and every other is read. We write no
 * TIFF files, so the encoder's functions are never called. */

int jbg_dec_in(void) {
    return -1;
}

const char *jbg_strerror(void) {
    return "this build reads no JBIG compression; save the file with another";
}

#define UNUSED(name)  \
    void name(void) { \
    }
UNUSED(jbg_dec_init)
UNUSED(jbg_dec_free)
UNUSED(jbg_dec_getimage)
UNUSED(jbg_dec_getsize)
UNUSED(jbg_newlen)
UNUSED(jbg_enc_init)
UNUSED(jbg_enc_out)
UNUSED(jbg_enc_free)
