-- Sets a pixel of a mask where most of the square around it is set.
local size = param("size", 3, { min = 1, max = 31, integer = true })
assert(size % 2 == 1, "size must be odd, so that the square has a centre")

local square = {}
for dy = -(size // 2), size // 2 do
  for dx = -(size // 2), size // 2 do square[#square + 1] = mask_pixel(dx, dy) end
end
local count = wire("count", parallel_counter(square))
local half = wire("half", bits(#square // 2, { width = #count }))
output("moving", binary_less(half, count), { above = 1 / 2 })
cycles(1)
