-- A seeded random netlist, with feedback, every kind of primitive, and shared and private sources.
math.randomseed(param("case", 1))
local function pick(list) return list[math.random(#list)] end

local values = { input("a", { bits = math.random(16) }), input("b", { bits = 8 }), pixel(0, 0) }
local sources = {
  source(), source("random"), source("shared"), source("sobol", { scramble = math.random(2) == 1 }),
  source("lfsr", { width = math.random(3, 20), zero = math.random(2) == 1 }),
  source(pick({ "vdc", "halton", "halton:base=5", "ramp", "ramp:period=24", "rotation:period=5" })),
}
table.insert(sources, invert(pick(sources)))
table.insert(sources, permute(pick(sources), { 3, 1, 4, 2 }))
table.insert(sources, delay(pick(sources), math.random(3)))

local wires, registers = { constant(math.random(0, 1)), pick(bits(pick(values))) }, {}
for i = 1, math.random(0, param("registers", 4)) do
  registers[i] = register(math.random(0, 1))
  table.insert(wires, registers[i])
end

local function any() return wires[#wires + 1 - math.random(math.random(#wires))] end
local function several(n)
  local list = {}
  for i = 1, n do list[i] = any() end
  return list
end

local makers = {
  function() return sng(pick(values)) end,
  function() return sng(pick(values), pick(sources)) end,
  function() return sng(math.random(0, 64) / 64, math.random(2) == 1 and pick(sources) or nil) end,
  function() return sng(several(3), pick(sources)) end,
  function() return wbg(pick(values), pick(sources)) end,
  function() return gate(any(), any(), any(), math.random(0, 255)) end,
  function() return gate(any(), any(), any(), math.random(0, 255)) end,
  function() return any() ~ ~any() end,
  function() return delay(any(), { cycles = math.random(3), start = math.random(0, 1) }) end,
  function() return stanh(any(), pick({ 2, 4, 6, 8, 10, 32, 300 })) end,
  function() return linear_gain(any(), any(), pick({ 4, 12, 16 })) end,
  function() return binary_less(several(3), several(2)) end,
  function() return toggle_add(any(), any()) end,
  function() return btanh(parallel_counter(several(3)), 6) end,
}
for _ = 1, param("size", 30) do table.insert(wires, pick(makers)()) end
for _, q in ipairs(registers) do q:set(any()) end

output("last", wires[#wires])
output("some", several(math.random(5)))
output("total", parallel_counter(wires))
