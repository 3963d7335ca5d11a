-- Kernel density estimation over earlier frames, after Li and Lilja.
local history = param("history", 32, { min = 1, max = 1024, integer = true })
local least = param("density", 0.6, { min = 0, max = 1 })
local states = param("states", 64, { min = 6, max = 1024, integer = true })

-- The terms share the current pixel's stream and the select.
local current = wire("current", sng(pixel(0, 0, 0)))
local select = wire("select", sng(1 / 2))
local terms = {}
for age = 1, history do
  local earlier = wire("earlier" .. age, sng(pixel(0, 0, age)))
  local difference = wire("difference" .. age, sub(current, earlier, select))
  terms[age] = wire("term" .. age, two_sided_exp(difference, { states = states, gain = 2 }))
end
local density = wire("density", mux_n(terms))
local threshold = wire("threshold", sng(least))
output("moving", compare(threshold, density, { states = states }), { above = 1 / 2 })

exact(function(v)
  local total = 0
  for age = 1, history do total = total + math.exp(-4 * math.abs(v.current - v[pixel(0, 0, age)])) end
  return total / history < least
end)
