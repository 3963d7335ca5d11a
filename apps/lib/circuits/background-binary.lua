-- Conventional difference from a learnt background, with 8-bit arithmetic in one cycle.
local limit = param("threshold", 25, { min = 0, max = 255, integer = true })
local learning = param("learning", 128, { min = 0, max = 65535, integer = true })
local fraction = param("fraction_bits", 3, { min = 0, max = 8, integer = true })

local width, position_bits = 8 + fraction, 1
while learning >> position_bits > 0 do position_bits = position_bits + 1 end
local kept_level = kept("level", { bits = width, first = "current" })
local position = frame_position { bits = position_bits }
local level = wire("level", bits(kept_level))

local current = wire("current", bits(input("current")))
local threshold = wire("threshold", bits(limit))
local difference = wire("difference", binary_sub(current, { table.unpack(level, fraction + 1) }))
local magnitude = wire("magnitude", binary_abs(difference))
local moving = binary_less(threshold, magnitude)
output("moving", moving, { above = 1 / 2 })
cycles(1)

local differs = wire("differs", binary_less({ 0 }, magnitude))
local early = binary_less(wire("position", bits(position)), bits(learning, { width = position_bits }))

-- In the level's own units, a step is two grey levels at first. Later it is one where nothing
-- moves, and the least that the level can hold where something does.
local function step_size(is_moving, is_early)
  return is_early and 2 << fraction or is_moving and 1 or 1 << fraction
end
local steps = {}
for address = 0, 15 do
  local direction = (address & 1) * (address & 2 > 0 and -1 or 1)
  steps[address + 1] = direction * step_size(address & 4 > 0, address & 8 > 0) % (1 << width)
end
local choice = { differs, difference[9], moving, wire("early", early) }
local step = wire("step", binary_lookup(choice, { values = steps, width = width }))
local sum = wire("sum", binary_add(level, step))
-- A step past black or white is not taken. Its carry differs from its sign.
local overflows = wire("overflows", table.remove(sum) ~ step[width])
kept_level:set(binary_select(level, sum, overflows))

exact(function(v)
  local code = math.tointeger(v.level * (1 << width))
  local gap = v.current * 256 - (code >> fraction)
  local size = step_size(math.abs(gap) > limit, v.frame_position * (1 << position_bits) < learning)
  local moved = code + (gap > 0 and size or gap < 0 and -size or 0)
  return math.abs(gap) > limit, (moved >> width == 0 and moved or code) / (1 << width)
end)
