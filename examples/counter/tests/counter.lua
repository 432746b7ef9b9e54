test("every frame shows the count of the one before", function(game)
  game:wait(1)
  for _ = 1, 300 do
    local count = game.var.Count
    game:wait(1)
    expect(game:text(17, 13, 5)):equals(string.format("%05d", count))
  end
  expect(#game:events("dropped")):equals(0)
end)

test("the bar follows the low byte", function(game)
  game.var.Count = 256 + 70
  game:wait(2)
  expect(game:text(7, 17, 18)):equals("[####------------]")
  game:screenshot("counter")
end)

test("A starts again", function(game)
  game:wait(100)
  game:press("a")
  expect(game.var.Count):below(3)
end)
