module thin #(parameter BITS = 1) (input clk, input a, output y);
    reg [BITS-1:0] seen = 0;
    always @(posedge clk) seen <= seen + a;
    assign y = a & &seen;
endmodule
