-- All that a script can do, on programs/sampler.nsp.

test("the fifth write of a frame is dropped", function(game)
  game:press("a")
  game:wait_until(function() return game.var.Overflowed end)
  expect(game:text(0, 0, 5)):equals("ABCD ")
  expect(game:tile(4, 0)):equals(0)
  expect(#game:events("dropped")):equals(1)
  expect(game:events()):contains({ kind = "dropped", queue = "tile", address = 0x2004, routine = "Overflow" })
  expect(game:apu_writes()):contains({ frame = 1, address = 0x4000, value = 0x30 })
end)

test("a press lasts for one reading, even across lag", function(game)
  game:press("B + a")
  game:press("a")
  expect(game.var.Presses):equals(2)
  expect(game.var.HeldFrames):equals(2)
  expect(game:lag_frames()):at_least(1)
end)

test("buttons are held until released", function(game)
  game:hold("right")
  game:hold("up+start", 2)
  game:wait(5)
  expect(game.var.Pad2):equals(0x18)
  game:release("up", 2)
  game:wait()
  expect(game.var.Pad2):equals(0x08)
  game:release()
  game:wait(2)
  expect(game.var.Pad2):equals(0)
  expect(game:scroll()):equals({ x = 6, y = 0 })
  expect(game:frame()):equals(8)
end)

test("scalars have their source types", function(game)
  expect(game.var.balance):equals(-300)
  expect(game.var.Feeling):equals("Angry")
  expect(game.var.Overflowed):is_false()
  game.var.Feeling = "asleep"
  expect(game:wait_until(function() return game.var.Price == 5000 end)):equals(1)
  expect(game.var.Prices.Angry):equals(300)
  expect(game.var.Prices):equals({ 10, 300, 5000 })
end)

test("the program and the script agree on records and arrays", function(game)
  for pick = 1, 3 do
    local monster = { At = { X = 1000 * pick, Y = -pick }, State = "Asleep", Loot = { 257 * pick, 7 } }
    game.var.Monsters[pick] = monster
    game.var.Grid[1][pick - 1] = 600 + pick
    game.var.Pick = pick
    game:wait()
    expect(game.var.Boss):equals(monster)
    expect(game.var.Monsters[pick].loot[2]):equals(601 + pick)
  end
  expect(game.var.Balance):equals(-306)
  expect(game.var.Grid):equals({ { 0, 0, 0 }, { 601, 602, 603 } })
end)

test("a view is live and a copy is not", function(game)
  local view, before = game.var.Boss, copy(game.var.Boss)
  game.var.Boss = { State = "Angry" }
  expect(view):has({ State = "Angry" }):differs_from(before)
  local keys = {}
  for key in ipairs(game.var.Monsters) do keys[#keys + 1] = key end
  for key in pairs(game.var.Prices) do keys[#keys + 1] = key end
  for key in pairs(view) do keys[#keys + 1] = key end
  expect(keys):equals({ 1, 2, 3, "Calm", "Angry", "Asleep", "At", "State", "Loot" })
  expect(#game.var.Grid[0]):equals(3)
end)

test("the picture's parts", function(game)
  game:wait()
  expect(game:screen_is_on()):is_true()
  expect(game:text(2, 4, 5)):equals("HELLO")
  expect(game:attribute(7, 7)):equals(0x55)
  expect(game:sprite_palette(1)):equals({ 0x01, 0x16, 0x27, 0x38 })
  expect(game:palette(0)[4]):equals(0x30)
  expect(game:sprite(3)):has({ x = 100, y = 50, tile = 83, palette = 1, flip_horizontal = true })
  expect(game:sprites()):equals({ game:sprite(3) })
  expect(game:pixel(255, 239)):equals(0x01)
end)

test("cycles", function(game)
  game:wait(2)
  local before = game:cycles()
  game:wait(2)
  expect(game:cycles().total - before.total):at_least(59555):at_most(59567)
  expect(before.vblank):above(50):below(before.nmi + 8)
  expect(before.main):above(100):below(2000)
end)

test("bytes and reset", function(game)
  game:poke(0x6000, 9)
  game:wait(5)
  game:reset()
  expect(game.var.Passes):equals(0)
  expect(game:peek(0x6000)):equals(9)
end)

for seed, byte in pairs({ [0] = 81, [1] = 34 }) do
  test("memory is filled from seed " .. seed, function(game)
    expect(game:peek(0x6000)):equals(byte)
  end, { seed = seed })
end
