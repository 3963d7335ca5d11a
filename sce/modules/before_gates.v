// Maps for Yosys's techmap, which change a few cells before they become gates.

// A signal here is 0 or 1, so it never equals a constant x or z. Left alone, Yosys would compare it with 0.
(* techmap_celltype = "$eq $ne $eqx $nex" *)
module compare_with_unknown(A, B, Y);
    parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
    parameter _TECHMAP_CELLTYPE_ = "";
    parameter _TECHMAP_CONSTMSK_A_ = 0, _TECHMAP_CONSTVAL_A_ = 0;
    parameter _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
    input [A_WIDTH-1:0] A;
    input [B_WIDTH-1:0] B;
    output [Y_WIDTH-1:0] Y;

    function [A_WIDTH-1:0] unknown_bits(input [A_WIDTH-1:0] mask, input [A_WIDTH-1:0] value);
        integer i;
        for (i = 0; i < A_WIDTH; i = i + 1)
            unknown_bits[i] = mask[i] && value[i] !== 1'b0 && value[i] !== 1'b1;
    endfunction

    localparam [A_WIDTH-1:0] OF_A = unknown_bits(_TECHMAP_CONSTMSK_A_, _TECHMAP_CONSTVAL_A_);
    localparam [A_WIDTH-1:0] OF_B = unknown_bits(_TECHMAP_CONSTMSK_B_, _TECHMAP_CONSTVAL_B_);
    wire _TECHMAP_FAIL_ = !(OF_A | OF_B);

    // Where != gives x, that counts as false.
    generate
        if (_TECHMAP_CELLTYPE_ == "$ne") assign Y = |((A ^ B) & ~(OF_A | OF_B));
        else assign Y = _TECHMAP_CELLTYPE_ == "$nex";
    endgenerate
endmodule

// Verilog makes `n % 3` 32 bits wide, but it needs no more than n has.
(* techmap_celltype = "$div $mod" *)
module divide_narrowly(A, B, Y);
    parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
    parameter _TECHMAP_CELLTYPE_ = "";
    input [A_WIDTH-1:0] A;
    input [B_WIDTH-1:0] B;
    output [Y_WIDTH-1:0] Y;

    localparam WIDTH = A_WIDTH > B_WIDTH ? A_WIDTH : B_WIDTH;
    wire _TECHMAP_FAIL_ = A_SIGNED || B_SIGNED || Y_WIDTH <= WIDTH;
    generate
        if (_TECHMAP_CELLTYPE_ == "$div") assign Y = {A / B};
        else assign Y = {A % B};
    endgenerate
endmodule
