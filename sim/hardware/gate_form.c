#include "sim/hardware/gate_form.h"

/* Any other gate of three inputs is written as a choice between two gates of two. */
gate_form form_of_gate(uint32_t table, const wire *operands) {
    static const char *const OF_TWO[16] = {
        "0",     "~(a | b)", "a & ~b", "~b",     "~a & b", "~a",     "a ^ b", "~(a & b)",
        "a & b", "~(a ^ b)", "a",      "a | ~b", "b",      "~a | b", "a | b", "1"};
    static const char *const OF_THREE[256] = {[(IN_A & IN_B) | (~IN_A & IN_C)] = "a ? b : c",
                                              [(IN_C & IN_A) | (~IN_C & IN_B)] = "c ? a : b",
                                              [IN_A ^ IN_B ^ IN_C] = "a ^ b ^ c"};
    const char *known = operands[2] == WIRE_0 ? OF_TWO[table & 15] : OF_THREE[table];
    gate_form form;
    if (known)
        snprintf(form.text, sizeof form.text, "%s", known);
    else
        snprintf(form.text, sizeof form.text, "c ? %s : %s", OF_TWO[table >> 4],
                 OF_TWO[table & 15]);
    return form;
}
