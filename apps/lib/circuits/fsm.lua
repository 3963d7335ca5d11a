-- Frame difference with two state machines, after Li and Lilja.
local level = param("threshold", 25, { min = 0, max = 255, integer = true })
local states = param("states", 32, { min = 4, max = 1024, integer = true })

local current = wire("current", sng(input("current")))
local previous = wire("previous", sng(input("previous")))
-- Bipolar like the magnitude, and half a grey level above the last still one.
local threshold = wire("threshold", sng(1 / 2 + (level + 1 / 2) / 512))
local select1 = wire("select1", sng(1 / 2))
local select2 = wire("select2", sng(1 / 2))

local difference = wire("difference", sub(current, previous, select1))
local magnitude = wire("magnitude", abs(difference, { states = states }))
local margin = wire("margin", sub(magnitude, threshold, select2))
output("moving", stanh(margin, { states = states }), { above = 1 / 2 })

exact(function(v) return math.abs(v.current - v.previous) * 256 > level end)
