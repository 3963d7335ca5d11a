-- Difference from a learnt background. Each pixel keeps a level, which steps towards every frame.
local limit = param("threshold", 25, { min = 0, max = 255, integer = true })
local learning = param("learning", 128, { min = 0, max = 65535, integer = true })
local fraction = param("fraction_bits", 3, { min = 0, max = 8, integer = true })

local width, position_bits = 8 + fraction, 1
while learning >> position_bits > 0 do position_bits = position_bits + 1 end
local kept_level = kept("level", { bits = width, first = "current" })
local position = frame_position { bits = position_bits }
local level = wire("level", bits(kept_level))

local r = source()
local current = wire("current", sng(input("current"), r))
local background = wire("background", sng({ table.unpack(level, fraction + 1) }, r))
local threshold = wire("threshold", sng((limit + 1 / 2) / 256, r))
local difference = xor_diff(current, background)
output("difference", difference, { above = (limit + 1 / 2) / 256 })

local brighter, darker = count_compare(current, background)
local _, still = count_compare(difference, threshold)
local early = binary_less(wire("position", bits(position)), bits(learning, { width = position_bits }))

-- In the level's own units, a step is two grey levels at first. Later it is one where nothing
-- moves, and the least that the level can hold where something does.
local function step_size(is_still, is_early)
  return is_early and 2 << fraction or is_still and 1 << fraction or 1
end
local steps = {}
for address = 0, 15 do
  local direction = (address & 1) - (address >> 1 & 1)
  steps[address + 1] = direction * step_size(address & 4 > 0, address & 8 > 0) % (1 << width)
end
local choice = { wire("brighter", brighter), wire("darker", darker), wire("still", still), wire("early", early) }
local step = wire("step", binary_lookup(choice, { values = steps, width = width }))
local sum = wire("sum", binary_add(level, step))
-- A step past black or white is not taken. Its carry differs from its sign.
local overflows = wire("overflows", table.remove(sum) ~ step[width])
kept_level:set(binary_select(level, sum, overflows))

exact(function(v)
  local code = math.tointeger(v.level * (1 << width))
  local gap = v.current * 256 - (code >> fraction)
  local size = step_size(math.abs(gap) <= limit, v.frame_position * (1 << position_bits) < learning)
  local moved = code + (gap > 0 and size or gap < 0 and -size or 0)
  return math.abs(gap) / 256, (moved >> width == 0 and moved or code) / (1 << width)
end)
