-- Conventional 3 x 3 median: a network of 19 8-bit comparators.
local window, w = {}, {}
for i = 1, 9 do
  window[i] = pixel((i - 1) % 3 - 1, (i - 1) // 3 - 1)
  w[i] = bits(window[i])
end

-- Each pair leaves the smaller in its first place. Rows are sorted, then columns, then a diagonal.
local network = {
  { 2, 3 }, { 5, 6 }, { 8, 9 }, { 1, 2 }, { 4, 5 }, { 7, 8 }, { 2, 3 }, { 5, 6 }, { 8, 9 },
  { 1, 4 }, { 6, 9 }, { 5, 8 }, { 4, 7 }, { 2, 5 }, { 3, 6 }, { 5, 8 }, { 5, 3 }, { 7, 5 }, { 5, 3 },
}
for _, pair in ipairs(network) do
  local a, b = w[pair[1]], w[pair[2]]
  local swap = binary_less(b, a)
  w[pair[1]], w[pair[2]] = binary_select(b, a, swap), binary_select(a, b, swap)
end
output("median", w[5], { scale = 1 / 256 })
cycles(1)

exact(function(v)
  local values = {}
  for i = 1, 9 do values[i] = v[window[i]] end
  table.sort(values)
  return values[5]
end)
