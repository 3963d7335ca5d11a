-- A FIR filter for --signal: a line of delayed samples, and one weighted multiplexer.
-- The taps are divided by the sum of their magnitudes.
local B = { coding = "bipolar" }
local taps = param("taps", { 1, 4, 6, 4, 1 })

local line = { sng(input("x", B)) }
local select = source()
local tick = sample_start()
for k = 2, #taps do line[k] = sample_delay(line[k - 1], tick, B) end
output("y", weighted_mux(line, select, { weights = taps, coding = "bipolar" }), B)

local past
exact(function(v, sample)
  if not sample then return nil end
  if sample == 1 then past = {} end
  table.insert(past, 1, v.x)
  past[#taps + 1] = nil
  local total, scale = 0, 0
  for k, tap in ipairs(taps) do
    total, scale = total + tap * (past[k] or 0), scale + math.abs(tap)
  end
  return total / scale
end)
