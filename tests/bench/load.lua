-- For wrk: `-- FIRST TOKENS BODY...` posts the bodies in turn. Each request has its own number,
-- counted from FIRST, in place of `#`, and the low 16 bits of it in place of `@`.
local bodies, tokens, number = {}, {}, 0

local function next_request()
  number = number + 1
  local body = bodies[number % #bodies + 1]:gsub("[@#]", {["@"] = number % 65536, ["#"] = number})
  local token = tokens[math.floor(number / #bodies) % #tokens + 1]
  return wrk.format("POST", nil, {Authorization = "Bearer " .. token}, body)
end

function init(arguments)
  number = tonumber(arguments[1])
  for token in arguments[2]:gmatch("%S+") do table.insert(tokens, token) end
  for i = 3, #arguments do table.insert(bodies, arguments[i]) end
  -- Without this function wrk sends one fixed request, at less cost.
  if #bodies > 0 then request = next_request end
  if #bodies == 1 and #tokens == 1 and not bodies[1]:find("[@#]") then
    wrk.method, wrk.body, wrk.headers.Authorization = "POST", bodies[1], "Bearer " .. tokens[1]
    request = nil
  end
end

function done(summary)
  local errors = summary.errors
  io.write(string.format("\n%d %d %d %d\n", summary.requests, summary.duration, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout))
end
