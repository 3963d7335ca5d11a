-- The circuit that an element's name stands for: an input and a generator for each port, a
-- parameter for each of the element's, and its formula as the exact model.
local element = ...

-- What a formula may name, beside ports and parameters.
local scope = { abs = math.abs, min = math.min, max = math.max, exp = math.exp, sqrt = math.sqrt, tanh = math.tanh }

function scope.clip(x, low, high) return math.max(low, math.min(high, x)) end

function scope.quotient(a, b, low)
  if a == 0 and b == 0 then return nil end
  return scope.clip(a / b, low, 1)
end

function scope.sum(x)
  local total = 0
  for _, item in ipairs(x) do total = total + item end
  return total
end

function scope.largest(x)
  local found = 0
  for _, item in ipairs(x) do found = math.max(found, math.abs(item)) end
  return found
end

function scope.weighted_mean(weights, x)
  local total, scale = 0, 0
  for i, weight in ipairs(weights) do total, scale = total + weight * x[i], scale + math.abs(weight) end
  return total / scale
end

-- The probability that independent streams spell `row`, the first being its lowest bit.
local function chance_of(row, x)
  local chance = 1
  for i, p in ipairs(x) do chance = chance * (row >> i - 1 & 1 == 1 and p or 1 - p) end
  return chance
end

function scope.truth(rows, ...)
  local total = 0
  for row = 0, 7 do total = total + (rows >> row & 1) * chance_of(row, { ... }) end
  return total
end

function scope.polynomial(coefficients, x)
  local b = table.move(coefficients, 1, #coefficients, 1, {})
  for last = #b - 1, 1, -1 do
    for i = 1, last do b[i] = (1 - x) * b[i] + x * b[i + 1] end
  end
  return b[1]
end

-- Half of each state's share stays put in a round, so that a periodic machine settles too.
-- Returns nothing if it has not settled within the rounds that the sandbox allows.
function scope.steady_state(successors, outputs, start, x, gives_state)
  local n_inputs = 1 << #x
  local n_states, chances, shares = #successors // n_inputs, {}, {}
  for row = 0, n_inputs - 1 do chances[row] = chance_of(row, x) end
  for state = 0, n_states - 1 do shares[state] = state == (start or n_states // 2) and 1 or 0 end
  for _ = 1, 2000000 // #successors do
    local moved, mean, change = {}, 0, 0
    for state = 0, n_states - 1 do moved[state] = shares[state] / 2 end
    for step = 0, #successors - 1 do
      local state, to = step // n_inputs, successors[step + 1]
      local flow = shares[state] * chances[step % n_inputs]
      moved[to] = moved[to] + flow / 2
      mean = mean + flow * (gives_state == 1 and state or outputs[(#outputs == n_states and state or step) + 1])
    end
    for state = 0, n_states - 1 do change = change + math.abs(moved[state] - shares[state]) end
    if change < 1e-12 then return mean end
    shares = moved
  end
end

local coding = element.bipolar and param("coding", "unipolar") or nil
local width = param("bits", element.is_binary and 8 or 16, { min = 1, max = 16, integer = true })
local settings, takes_function = { coding = coding }, false
for _, p in ipairs(element.params) do
  takes_function = takes_function or p.is_function
  if p.name == "bits" then
    settings.bits = width
  elseif not takes_function and p.name ~= "inputs" then
    local rules = p.is_switch and { min = 0, max = 1, integer = true } or { list = p.is_list }
    settings[p.name] = param(p.name, p.preset and (p.is_list and p.preset or tonumber(p.preset)), rules)
    scope[p.name] = settings[p.name]
  end
end
scope.bits = width

local shared = element.is_correlated and source() or nil
local arguments, readers = {}, {}

local function declare(name, port)
  local n_bits = element.is_binary and port.kind == "stream" and 1 or width
  local value = input(name, { bits = n_bits, coding = port.coding or coding })
  if not element.is_binary then
    return port.kind == "value" and value or sng(value, shared), function(v) return v[name] end
  end
  local wires = port.kind == "value" and value or bits(value)
  return port.kind == "stream" and wires[1] or wires,
      function(v) return math.min(math.floor(v[name] * 2 ^ n_bits), (1 << n_bits) - 1) end
end

local function declare_array(port)
  local usual = settings.weights and #settings.weights or settings.next and 1 or 4
  local streams, read = {}, {}
  for i = 1, param("inputs", usual, { min = 1, max = 4096, integer = true }) do
    streams[i], read[i] = declare(port.name .. i, port)
  end
  return port.kind == "count" and parallel_counter(streams) or streams, function(v)
    local values = {}
    for i = 1, #read do values[i] = read[i](v) end
    return values
  end
end

for i, port in ipairs(element.ports) do
  if port.kind == "streams" or port.kind == "count" then
    arguments[i], readers[i] = declare_array(port)
  elseif port.kind ~= "select" and port.kind ~= "source" then
    arguments[i], readers[i] = declare(port.name, port)
  end
end
arguments[#arguments + 1] = settings

local results = { element.build(table.unpack(arguments)) }
for i, p in ipairs(element.params) do
  if p.is_chosen then scope[p.name] = element.settle(i, p.name) end
end
for i, port in ipairs(element.results) do
  output(port.name, results[i], { coding = port.coding or coding })
end
if element.is_binary then cycles(1) end

local formula = element[coding or "unipolar"]
exact(function(v)
  for i = 1, #readers do scope[element.ports[i].name] = readers[i](v) end
  if element.domain and not element.domain(scope) then element.doubt() end
  return formula(scope)
end)
