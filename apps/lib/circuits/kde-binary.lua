-- Conventional kernel density estimation: 8-bit differences, a table for exp, and a tree of adders.
local history = param("history", 32, { min = 1, max = 1024, integer = true })
local least = param("density", 0.6, { min = 0, max = 1 })

local kernel = {}
for distance = 0, 255 do kernel[distance + 1] = math.floor(255 * math.exp(-4 * distance / 256) + 1 / 2) end

local current = wire("current", bits(pixel(0, 0, 0)))
local terms = {}
for age = 1, history do
  local earlier = wire("earlier" .. age, bits(pixel(0, 0, age)))
  terms[age] = wire("term" .. age, binary_lookup(binary_abs(binary_sub(current, earlier)), { values = kernel }))
end
while #terms > 1 do
  table.insert(terms, binary_add(table.remove(terms, 1), table.remove(terms, 1)))
end
local total = wire("total", terms[1])
local threshold = wire("threshold", bits(math.ceil(least * 255 * history), { width = #total }))
output("moving", binary_less(total, threshold), { above = 1 / 2 })
cycles(1)

exact(function(v)
  local total = 0
  for age = 1, history do total = total + math.exp(-4 * math.abs(v.current - v[pixel(0, 0, age)])) end
  return total / history < least
end)
