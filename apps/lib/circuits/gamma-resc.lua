-- Gamma correction by a Bernstein polynomial (ReSC), after Qian and others.
local exponent = param("exponent", 0.45, { min = 0, max = 100 })
local function gamma(x) return x ^ exponent end
local degree = param("degree", 6, { min = 1, max = 16, integer = true })

output("corrected", resc(pixel(0, 0), { fit = gamma, degree = degree }))

exact(function(v) return gamma(v.current) end)
