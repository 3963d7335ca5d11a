-- Sets a pixel of a mask where all of the square around it is set.
local size = param("size", 3, { min = 1, max = 31, integer = true })
assert(size % 2 == 1, "size must be odd, so that the square has a centre")

local all = nil
for dy = -(size // 2), size // 2 do
  for dx = -(size // 2), size // 2 do
    all = all and all & mask_pixel(dx, dy) or mask_pixel(dx, dy)
  end
end
output("moving", all, { above = 1 / 2 })
cycles(1)
