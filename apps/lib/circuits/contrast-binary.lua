-- Conventional contrast stretch of [low, high] to [0, 1]: a table of 256 grey levels.
local low = param("low", 0.3, { min = 0, max = 1 })
local high = param("high", 0.7, { min = 0, max = 1 })
assert(low < high, "low must be below high")
local function stretch(x) return math.max(0, math.min(1, (x - low) / (high - low))) end

local levels = {}
for grey = 0, 255 do levels[grey + 1] = math.min(math.floor(256 * stretch(grey / 256) + 1 / 2), 255) end
output("stretched", binary_lookup(bits(pixel(0, 0)), { values = levels, width = 8 }), { scale = 1 / 256 })
cycles(1)

exact(function(v) return stretch(v.current) end)
