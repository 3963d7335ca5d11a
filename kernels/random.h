/* Random words: RomuTrio32 (Overton, 2020), one generator in each unit, started from
 * Philox4x32-10 (Salmon and others, 2011). Seeded results depend on every line here.
 * C11 and OpenCL C; include logic.h first. */
#ifndef KERNELS_RANDOM_H
#define KERNELS_RANDOM_H

typedef struct {
    word x, y, z;
} generator;

KERNEL word draw(generator *g) {
    generator old = *g;
    g->x = old.z * 3323815723U;
    g->y = rotate_left(old.y - old.x, 6);
    g->z = rotate_left(old.z - old.y, 22);
    return old.x;
}

/* Advances only the units that `wanted` covers, so that no unit depends on its neighbours. */
KERNEL word draw_where(generator *g, word wanted) {
    generator next = *g;
    word drawn = draw(&next);
    g->x = LOGIC3(0xca, g->x, next.x, wanted, g->x ^ ((g->x ^ next.x) & wanted));
    g->y = LOGIC3(0xca, g->y, next.y, wanted, g->y ^ ((g->y ^ next.y) & wanted));
    g->z = LOGIC3(0xca, g->z, next.z, wanted, g->z ^ ((g->z ^ next.z) & wanted));
    return drawn;
}

/* A random number's bits are the complements of the drawn words, least significant first.
 * The complement makes each step of r < value a plain majority. */
KERNEL word draw_less_step(generator *g, word less, word value_bit) {
    return majority(less, draw(g), value_bit);
}

KERNEL generator start_generator(uint key0, uint key1, word unit, word frame, word trial,
                                 uint stream) {
    word c0 = unit, c1 = frame, c2 = trial, c3 = splat(stream);
    ROLLED
    for (int round = 0; round < 10; round++) {
        word high0 = multiply_high(c0, 0xD2511F53U), low0 = c0 * 0xD2511F53U;
        c0 = multiply_high(c2, 0xCD9E8D57U) ^ c1 ^ key0;
        c1 = c2 * 0xCD9E8D57U;
        c2 = high0 ^ c3 ^ key1;
        c3 = low0;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    generator g = {c0, c1, c2};
    return g;
}

#endif
