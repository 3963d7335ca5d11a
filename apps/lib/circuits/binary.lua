-- Conventional frame difference: an 8-bit subtraction, magnitude and comparison in one cycle.
local level = param("threshold", 25, { min = 0, max = 255, integer = true })

local current = wire("current", bits(input("current")))
local previous = wire("previous", bits(input("previous")))
local threshold = wire("threshold", bits(level))
local difference = wire("difference", binary_sub(current, previous))
local magnitude = wire("magnitude", binary_abs(difference))
output("moving", binary_less(threshold, magnitude), { above = 1 / 2 })
cycles(1)

exact(function(v) return math.abs(v.current - v.previous) * 256 > level end)
