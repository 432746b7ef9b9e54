-- Where a gap or a step calls for a jump, as the fox's X in each stage.
local jumps = {
  { 190, 432, 642, 690 },
  { 128, 258, 322, 448, 610, 752, 1026 },
}

local function start(game)
  game:press("start")
  game:wait_until(function() return game:text(2, 2, 7) == "STAGE 1" end)
end

local function enemy_is_near(game)
  local x, y = game.var["Hero.X"], game.var["Hero.Y"]
  for _, it in pairs(game.var["Enemies.Crowd"]) do
    if it.IsAlive and it.Kind == "Slime" and it.X - x > 0 and it.X - x < 36 and it.Y >= y then
      return true
    end
  end
end

local function run_until(game, is_done)
  game:wait_until(function()
    local x, wants = game.var["Hero.X"], enemy_is_near(game)
    for _, at in ipairs(jumps[game.var["Status.Stage"]]) do
      wants = wants or (x >= at and x < at + 24)
    end
    game:release()
    game:hold(wants and game:frame() % 2 == 0 and "right+a" or "right")
    return is_done()
  end, 3000)
  game:release()
end

test("both stages can be run to the flag", function(game)
  game:wait(3)
  game:screenshot("title")
  start(game)
  run_until(game, function() return game.var["Hero.X"] >= 280 end)
  game:screenshot("meadow")
  run_until(game, function() return game:text(8, 14, 8) == "YOU MADE" end)
  expect(game.var["Status.Coins"]):at_least(3)
end)

test("coins stay taken when a life is lost", function(game)
  start(game)
  local coin = game:tile(16, 22)
  game:hold("right")
  game:wait_until(function() return game.var["Status.Coins"] == 3 end)
  game.var["Hero.Y"] = 250
  game:release()
  game:wait_until(function() return game:text(17, 2, 1) == "2" end)
  expect(game:tile(16, 22)):differs_from(coin)
  expect(game:text(26, 2, 2)):equals("03")
end)

test("a pause holds the fox, and its text goes away", function(game)
  start(game)
  game:wait(20)
  game:press("start")
  game:hold("right")
  game:wait(10)
  expect(game:text(13, 12, 6)):equals("PAUSED")
  expect(game.var["Hero.X"]):equals(32)
  game:release()
  game:press("start")
  game:wait(20)
  expect(game:text(13, 12, 6)):differs_from("PAUSED")
end)
