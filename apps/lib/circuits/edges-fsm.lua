-- Roberts edges with state machines for the absolute values, after Li and Lilja.
local states = param("states", 16, { min = 4, max = 1024, integer = true })
local p00, p01, p10, p11 = pixel(0, 0), pixel(1, 0), pixel(0, 1), pixel(1, 1)

local falling = wire("falling", abs(sub(sng(p00), sng(p11)), { states = states }))
local rising = wire("rising", abs(sub(sng(p01), sng(p10)), { states = states }))
output("edge", add(falling, rising), { coding = "bipolar" })

exact(function(v) return (math.abs(v[p00] - v[p11]) + math.abs(v[p01] - v[p10])) / 2 end)
