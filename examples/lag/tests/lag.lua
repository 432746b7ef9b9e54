local function steps_in(game, frames)
  local before = game.var.Steps
  game:wait(frames)
  return game.var.Steps - before
end

test("the game drops to 30 frames a second, and with A to 20", function(game)
  game:wait(10)
  expect(steps_in(game, 60)):equals(30)
  game:hold("a")
  game:wait(10)
  expect(steps_in(game, 60)):equals(20)
end)

test("scroll, sprite and text always belong to the same step", function(game)
  game:wait(3)
  for _ = 1, 200 do
    game:wait(1)
    local scroll = game:scroll().x
    expect(game:sprite(0).x):equals((128 - scroll) % 256)
    expect(tonumber(game:text(17, 21, 5))):equals(scroll)
  end
  expect(game:lag_frames()):at_least(100)
end)
