#include "sim/hardware/names.h"

#include <string.h>

/* Verilog's keywords; SystemVerilog's, as many tools read .v files as that; and those of C++, into
 * which Verilator translates. */
static const char RESERVED[] =
    " always and assign automatic begin buf bufif0 bufif1 case casex casez cell cmos config "
    "deassign"
    " default defparam design disable edge else end endcase endconfig endfunction endgenerate"
    " endmodule endprimitive endspecify endtable endtask event for force forever fork function"
    " generate genvar highz0 highz1 if ifnone incdir include initial inout input instance integer"
    " join large liblist library localparam macromodule medium module nand negedge nmos nor"
    " noshowcancelled not notif0 notif1 or output parameter pmos posedge primitive pull0 pull1"
    " pulldown pullup pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release repeat"
    " rnmos rpmos rtran rtranif0 rtranif1 scalared showcancelled signed small specify specparam"
    " strong0 strong1 supply0 supply1 table task time tran tranif0 tranif1 tri tri0 tri1 triand"
    " trior trireg unsigned use uwire vectored wait wand weak0 weak1 while wire wor xnor xor wone "
    "wreal"
    " accept_on alias always_comb always_ff always_latch assert assume before bind bins binsof bit"
    " break byte chandle checker class clocking const constraint context continue cover covergroup"
    " coverpoint cross dist do endchecker endclass endclocking endgroup endinterface endpackage"
    " endprogram endproperty endsequence enum eventually expect export extends extern final"
    " first_match foreach forkjoin global iff ignore_bins illegal_bins implements implies import"
    " inside int interconnect interface intersect join_any join_none let local logic longint "
    "mailbox"
    " matches modport nettype new nexttime null package packed priority process program property"
    " protected pure rand randc randcase randomize randsequence ref reject_on restrict return "
    "s_always"
    " s_eventually s_nexttime s_until s_until_with semaphore sequence shortint shortreal soft solve"
    " static std string strong struct super sync_accept_on sync_reject_on tagged this throughout"
    " timeprecision timeunit type typedef union unique unique0 until until_with untyped var virtual"
    " void wait_order weak wildcard with within"
    " abort asm auto bool catch char delete double explicit false far float friend goto huge inline"
    " interrupt list long map mutable namespace near operator override private public queue "
    "register"
    " requires sensitive set short sizeof stack switch template throw true try typename using "
    "vector"
    " volatile ";

enum { NAME_SIZE = 256 };

static bool is_free(const name_table *names, const char *name) {
    char padded[NAME_SIZE + 32];
    snprintf(padded, sizeof padded, " %s ", name);
    bool is_node = name[0] == 'n' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    return !is_node && !strstr(RESERVED, padded) && name_set_find(&names->taken, name) == SIZE_MAX;
}

const char *claim_name(name_table *names, const char *wanted, const char *suffix) {
    char base[NAME_SIZE], name[NAME_SIZE + 24];
    bool starts_badly = wanted[0] >= '0' && wanted[0] <= '9';
    snprintf(base, sizeof base, "%s%.200s%s", starts_badly ? "_" : "", wanted, suffix);
    for (char *c = base; *c; c++)
        if (!((*c >= '0' && *c <= '9') || (*c >= 'A' && *c <= 'Z') || (*c >= 'a' && *c <= 'z')))
            *c = '_';
    snprintf(name, sizeof name, "%s", base);
    for (size_t attempt = 0; !is_free(names, name); attempt++)
        snprintf(name, sizeof name, "%s_%.0zu", base, attempt);
    return name_set_add(&names->taken, names->memory, name);
}
