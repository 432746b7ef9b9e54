-- Defines `test` and `expect` for a script, and returns the list that `test` fills.
local copy = copy
local tests = {}

function test(name, body, options)
  if type(name) ~= "string" or type(body) ~= "function" then
    error('a test is written test("name", function(game) ... end)', 0)
  end
  if tests.closed then error("a test cannot be defined inside another", 0) end
  for key, value in pairs(options or {}) do
    if (key ~= "frames" and key ~= "seed") or math.type(value) ~= "integer" or value < 0 then
      error("a test's options are `frames` and `seed`, both whole numbers", 0)
    end
  end
  options = options or {}
  tests[#tests + 1] = { name = name, body = body, frames = options.frames, seed = options.seed }
end

local function sorted_keys(...)
  local keys, seen = {}, {}
  for _, source in ipairs({ ... }) do
    for key in pairs(source) do
      if not seen[key] then keys[#keys + 1], seen[key] = key, true end
    end
  end
  table.sort(keys, function(a, b)
    if type(a) == "number" and type(b) == "number" then return a < b end
    return type(a) .. tostring(a) < type(b) .. tostring(b)
  end)
  return keys
end

local function show(value, depth)
  if type(value) == "string" then return (string.format("%q", value):gsub("\\\n", "\\n")) end
  if math.type(value) == "integer" and value > 9 and not depth then
    return string.format("%d ($%02X)", value, value)
  end
  if type(value) ~= "table" then return tostring(value) end
  if depth == 3 then return "{...}" end
  local parts = {}
  for position, key in ipairs(sorted_keys(value)) do
    if position > 16 then
      parts[position] = "..."
      break
    end
    local label = key == position and "" or tostring(key) .. " = "
    parts[position] = label .. show(value[key], (depth or 0) + 1)
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

-- Views are not indexed from 1 up to a nil, and tables print as their content.
local plain_ipairs, plain_print = ipairs, print

function ipairs(list)
  if type(list) == "userdata" then return pairs(list) end
  return plain_ipairs(list)
end

function print(...)
  local values = table.pack(...)
  for i = 1, values.n do
    local value = copy(values[i])
    if type(value) == "table" and not getmetatable(value) then values[i] = show(value) end
  end
  plain_print(table.unpack(values, 1, values.n))
end

-- The path to the first difference and the two values there, or nothing. With `partly`, what
-- `wanted` leaves out does not count.
local function difference(wanted, actual, partly)
  wanted, actual = copy(wanted), copy(actual)
  if type(wanted) ~= "table" or type(actual) ~= "table" then
    if wanted ~= actual then return "", wanted, actual end
    return
  end
  for _, key in ipairs(sorted_keys(wanted, partly and {} or actual)) do
    local path, left, right = difference(wanted[key], actual[key], partly)
    if path then
      return (type(key) == "string" and "." .. key or "[" .. tostring(key) .. "]") .. path, left, right
    end
  end
end

-- A matcher returns nothing if it is satisfied, else what was expected and any further detail.
local matchers = {}

local function compare(actual, wanted, partly)
  local path, left, right = difference(wanted, actual, partly)
  if path == "" then return show(wanted) end
  if path then
    return show(wanted), string.format("at %s: expected %s, got %s", path, show(left), show(right))
  end
end

function matchers.equals(actual, wanted) return compare(actual, wanted, false) end
function matchers.has(actual, wanted) return compare(actual, wanted, true) end
function matchers.is_true(actual) return compare(actual, true) end
function matchers.is_false(actual) return compare(actual, false) end

function matchers.differs_from(actual, other)
  if not difference(other, actual) then return "anything but " .. show(other) end
end

function matchers.contains(actual, part)
  if type(actual) == "string" and type(part) == "string" then
    if actual:find(part, 1, true) then return end
  elseif type(actual) == "table" then
    for _, item in pairs(actual) do
      if not difference(part, item, true) then return end
    end
  end
  return "something that contains " .. show(part)
end

for name, holds in pairs({
  above = function(a, b) return a > b end,
  below = function(a, b) return a < b end,
  at_least = function(a, b) return a >= b end,
  at_most = function(a, b) return a <= b end,
}) do
  matchers[name] = function(actual, bound)
    if type(actual) ~= "number" or type(bound) ~= "number" or not holds(actual, bound) then
      return "a number " .. name:gsub("_", " ") .. " " .. show(bound)
    end
  end
end

local Expectation = {}

function Expectation.__index(expectation, name)
  local matcher = matchers[name]
  if not matcher then
    error(("expect(...) has no `%s`; it has %s"):format(name, table.concat(sorted_keys(matchers), ", ")), 0)
  end
  return function(self, argument)
    if self ~= expectation then error(("write expect(...):%s(...), with a colon"):format(name), 0) end
    local actual, label = rawget(self, "actual"), rawget(self, "label")
    tests.unfinished[self] = nil
    local wanted, detail = matcher(actual, copy(argument))
    if wanted then
      error((label and label .. ": " or "") .. "expected " .. wanted .. ", got " .. show(actual)
        .. (detail and "\n" .. detail or ""), 0)
    end
    return self
  end
end

-- An expectation that no matcher follows would pass in silence, so each is noted with its line.
tests.unfinished = {}
local current_line = ...

function expect(actual, label)
  local expectation = setmetatable({ actual = copy(actual), label = label }, Expectation)
  tests.unfinished[expectation] = current_line()
  return expectation
end

return tests
