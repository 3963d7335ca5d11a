-- Conventional Roberts edges: two 8-bit absolute differences and their sum.
local p00, p01, p10, p11 = pixel(0, 0), pixel(1, 0), pixel(0, 1), pixel(1, 1)

local falling = wire("falling", binary_abs(binary_sub(bits(p00), bits(p11))))
local rising = wire("rising", binary_abs(binary_sub(bits(p01), bits(p10))))
output("edge", binary_add(falling, rising), { scale = 1 / 512 })
cycles(1)

exact(function(v) return (math.abs(v[p00] - v[p11]) + math.abs(v[p01] - v[p10])) / 2 end)
