-- Roberts edges by the XOR of streams that share one source, after Alaghi, Li and Hayes.
local p00, p01, p10, p11 = pixel(0, 0), pixel(1, 0), pixel(0, 1), pixel(1, 1)

local r = source()
local falling = wire("falling", xor_diff(sng(p00, r), sng(p11, r)))
local rising = wire("rising", xor_diff(sng(p01, r), sng(p10, r)))
output("edge", add(falling, rising))

exact(function(v) return (math.abs(v[p00] - v[p11]) + math.abs(v[p01] - v[p10])) / 2 end)
