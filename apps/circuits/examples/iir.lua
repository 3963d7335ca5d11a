-- An IIR filter for --signal: y[n] is a weighted mean of x[n], y[n - 1], y[n - 2] and so on.
-- The weights are divided by the sum of their magnitudes.
local B = { coding = "bipolar" }
local weights = param("weights", { 2, 5, 1 })

local terms = { sng(input("x", B)) }
local select = source()
local tick = sample_start()
local fed_back = register(0)
for k = 2, #weights do terms[k] = sample_delay(k == 2 and fed_back or terms[k - 1], tick, B) end
local y = weighted_mux(terms, select, { weights = weights, coding = "bipolar" })
fed_back:set(y)
output("y", y, B)

local past
exact(function(v, sample)
  if not sample then return nil end
  if sample == 1 then past = {} end
  local total, scale = 0, 0
  for k, weight in ipairs(weights) do
    total, scale = total + weight * (k == 1 and v.x or past[k - 1] or 0), scale + math.abs(weight)
  end
  table.insert(past, 1, total / scale)
  past[#weights + 1] = nil
  return past[1]
end)
