-- Frame difference by the XOR of two streams that share one source.
local level = param("threshold", 25, { min = 0, max = 255, integer = true })

local r = source()
local current = wire("current", sng(input("current"), r))
local previous = wire("previous", sng(input("previous"), r))
output("difference", xor_diff(current, previous), { above = (level + 1 / 2) / 256 })

exact(function(v) return math.abs(v.current - v.previous) end)
