-- Conventional gamma correction: a table of 256 grey levels.
local exponent = param("exponent", 0.45, { min = 0, max = 100 })
local function gamma(x) return x ^ exponent end

local levels = {}
for grey = 0, 255 do levels[grey + 1] = math.min(math.floor(256 * gamma(grey / 256) + 1 / 2), 255) end
output("corrected", binary_lookup(bits(pixel(0, 0)), { values = levels, width = 8 }), { scale = 1 / 256 })
cycles(1)

exact(function(v) return gamma(v.current) end)
