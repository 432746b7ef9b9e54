-- For wrk: `-- FIRST TOKENS BODY...` posts the bodies in turn. Each request has its own number,
-- counted from FIRST, in place of `#`, and the low 16 bits of it in place of `@`.
local bodies, tokens, number = {}, {}, 0

-- Text, mark, text, mark... It is cut up once, since wrk shares the cores with the server.
local function pieces_of(body)
  local pieces, marks = {}, {}
  for text, mark in body:gmatch("([^@#]*)([@#]?)") do
    table.insert(pieces, text)
    table.insert(pieces, mark)
    marks[#pieces] = mark ~= "" and mark or nil
  end
  return {pieces = pieces, marks = marks}
end

local function next_request()
  number = number + 1
  local body = bodies[number % #bodies + 1]
  local values = {["@"] = tostring(number % 65536), ["#"] = tostring(number)}
  for at, mark in pairs(body.marks) do body.pieces[at] = values[mark] end
  local token = tokens[math.floor(number / #bodies) % #tokens + 1]
  return wrk.format("POST", nil, {Authorization = "Bearer " .. token}, table.concat(body.pieces))
end

function init(arguments)
  number = tonumber(arguments[1])
  for token in arguments[2]:gmatch("%S+") do table.insert(tokens, token) end
  for i = 3, #arguments do table.insert(bodies, pieces_of(arguments[i])) end
  -- Without this function wrk sends one fixed request, at less cost.
  if #bodies > 0 then request = next_request end
  if #bodies == 1 and #tokens == 1 and not arguments[3]:find("[@#]") then
    wrk.method, wrk.body, wrk.headers.Authorization = "POST", arguments[3], "Bearer " .. tokens[1]
    request = nil
  end
end

function done(summary)
  local errors = summary.errors
  io.write(string.format("\n%d %d %d %d\n", summary.requests, summary.duration, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout))
end
