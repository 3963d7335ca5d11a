-- 3 x 3 median by a network of 19 stochastic comparators, after Li and Lilja.
local states = param("states", 32, { min = 2, max = 1024, integer = true })

local window, w = {}, {}
for i = 1, 9 do
  window[i] = pixel((i - 1) % 3 - 1, (i - 1) // 3 - 1)
  w[i] = sng(window[i])
end

-- Each pair leaves the smaller in its first place. Rows are sorted, then columns, then a diagonal.
local network = {
  { 2, 3 }, { 5, 6 }, { 8, 9 }, { 1, 2 }, { 4, 5 }, { 7, 8 }, { 2, 3 }, { 5, 6 }, { 8, 9 },
  { 1, 4 }, { 6, 9 }, { 5, 8 }, { 4, 7 }, { 2, 5 }, { 3, 6 }, { 5, 8 }, { 5, 3 }, { 7, 5 }, { 5, 3 },
}
for _, pair in ipairs(network) do
  local a, b = w[pair[1]], w[pair[2]]
  local swap = compare(a, b, { states = states })
  w[pair[1]], w[pair[2]] = mux(b, a, swap), mux(a, b, swap)
end
output("median", w[5])

exact(function(v)
  local values = {}
  for i = 1, 9 do values[i] = v[window[i]] end
  table.sort(values)
  return values[5]
end)
