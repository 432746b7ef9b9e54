local FADES = 40

local function start_game(game)
  game:press("start")
  game:wait(FADES)
end

test("the title fades in from black", function(game)
  expect(game:palette(0)[4]):equals(0x0F)
  game:wait(FADES)
  expect(game:palette(0)):equals({ 0x03, 0x0F, 0x0F, 0x30 })
  game:screenshot("title")
end)

test("a caught star scores", function(game)
  start_game(game)
  expect(game:text(8, 11, 16)):equals(string.rep(" ", 16))
  game.var.BucketX = game.var.StarX
  game:wait_until(function() return game:text(2, 2, 9) == "SCORE 001" end, 100)
end)

test("the pause holds the game, which then goes on where it was", function(game)
  start_game(game)
  game:wait(10)
  game:press("start")
  local height = game.var.StarY
  game:wait(30)
  expect(game:text(13, 14, 6)):equals("PAUSED")
  expect(game.var.StarY):equals(height)
  game:press("start")
  expect(game:text(13, 14, 6)):equals("      ")
  expect(game.var.StarY):equals(height + 2)
end)

test("select leads back to the title", function(game)
  start_game(game)
  game:press("select")
  game:wait(FADES)
  expect(game:text(10, 17, 12)):equals("PRESS  START")
  expect(#game:sprites()):equals(0)
end)
