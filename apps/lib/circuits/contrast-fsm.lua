-- Contrast stretch of [low, high] to [0, 1] with a linear-gain state machine, after Li and Lilja.
local low = param("low", 0.3, { min = 0, max = 1 })
local high = param("high", 0.7, { min = 0, max = 1 })
assert(low < high, "low must be below high")
local function stretch(x) return math.max(0, math.min(1, (x - low) / (high - low))) end
local states = param("states", 64, { min = 2, max = 1024, integer = true })

local centred = wire("centred", add(sng(pixel(0, 0)), wire("centre", sng(1 - (low + high) / 2))))
local gain = wire("gain", sng((2 + low - high) / (2 - low + high)))
output("stretched", linear_gain(centred, gain, { states = states }))

exact(function(v) return stretch(v.current) end)
