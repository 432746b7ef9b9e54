local SEED, BLOOM = 4, 16

test("plots grow, one a frame, and no write is dropped", function(game)
  expect(game:tile(4, 12)):equals(SEED)
  game:wait_until(function() return game:tile(4, 12) == BLOOM end)
  expect({ game:tile(5, 12), game:tile(4, 13), game:tile(5, 13) }):equals({ 17, 18, 19 })
  expect(#game:events("dropped")):equals(0)
end)

test("the bee picks the flower under it", function(game)
  game:wait_until(function() return game:tile(4, 12) == BLOOM end)
  game.var.BeeX, game.var.BeeY = 32, 96
  game:press("a")
  expect(game.var.Picked):equals(1)
  expect(game:tile(4, 12)):equals(SEED)
end)

test("the bee stays on the screen", function(game)
  game:hold("right+up")
  game:wait(60)
  expect(game:sprite(0)):has({ x = 240, y = 8, visible = true })
end)

test("the garden after five seconds", function(game)
  game:wait(300)
  game:screenshot("garden")
end)
