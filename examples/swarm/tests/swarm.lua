local function start(game)
  game:press("start")
  game:wait_until(function() return game.var.Wave == 1 end)
  game:wait(2)
end

-- Sweeps from side to side with the trigger held.
local function fight_until(game, is_done)
  local heading = "left"
  game:wait_until(function()
    if game.var.ShipX <= 16 then heading = "right" end
    if game.var.ShipX >= 224 then heading = "left" end
    game:release()
    game:hold(heading .. "+a")
    return is_done()
  end, 6000)
end

test("three waves can be cleared without a lag frame", function(game)
  game:wait(3)
  game:screenshot("title")
  start(game)
  local lag, most = game:lag_frames(), 0
  game.var.Lives = 9
  fight_until(game, function() return game.var.Score >= 40 end)
  game:screenshot("wave")
  fight_until(game, function()
    most = math.max(most, #game:sprites())
    return game.var.Wave == 3 and game.var.Left <= 1
  end)
  expect(game:lag_frames()):equals(lag)
  expect(most, "sprites at once"):at_least(48)
  fight_until(game, function() return game:text(8, 15, 7) == "THE SKY" end)
  expect(game.var.Score):equals(40 * (10 + 20 + 30))
end)

test("a ship that only waits is lost in the end", function(game)
  start(game)
  game.var.Lives = 1
  game:wait_until(function() return game:text(11, 15, 4) == "GAME" end, 6000)
  expect(game.var.Score):equals(0)
end)
