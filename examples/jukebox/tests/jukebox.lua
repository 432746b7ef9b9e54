-- What a pulse channel, 0 or 1, plays now.
local function pulse(game, channel)
  local registers = {}
  for _, write in ipairs(game:apu_writes()) do
    registers[write.address - 0x4000 - 4 * channel] = write.value
  end
  return {volume = registers[0] & 15, period = (registers[3] & 7) << 8 | registers[2]}
end

test("the tune starts on E-4, pauses and goes on", function(game)
  game:wait(2)
  expect(pulse(game, 0).period):equals(169)
  game:press("start")
  game:wait(60)
  expect(game:text(9, 8, 6)):equals("PAUSED")
  expect(pulse(game, 0).volume):equals(0)
  game:press("start")
  expect(pulse(game, 0)):has({period = 169})
  expect(pulse(game, 0).volume):above(0)
end)

test("the coin and the scale sound while the tune is paused", function(game)
  game:press("start")
  game:press("a")
  expect(pulse(game, 1).period):equals(112)
  expect(pulse(game, 1).volume):above(0)
  game:press("b")
  expect(pulse(game, 0)):equals({volume = 15, period = 213})
  game:wait(20)
  expect(pulse(game, 0).volume + pulse(game, 1).volume):equals(0)
end)
