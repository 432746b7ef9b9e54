local solutions = {
  "rrrllddrr",
  "urrrrldr",
  "uurrdrrurdlllulldrrrrllllddrrrr",
}
local buttons = { l = "left", r = "right", u = "up", d = "down" }
local CRATE, PLACED_CRATE = 104, 108

local function await_room(game, number)
  game:wait_until(function() return game:text(6, 4, 6) == "ROOM " .. number end)
  game:wait(70)
end

local function walk(game, moves)
  for move in moves:gmatch(".") do
    game:press(buttons[move])
    game:wait(9)
  end
end

test("every room can be solved, and no tile write is dropped", function(game)
  game:wait(3)
  game:screenshot("title")
  game:press("start")
  for number, moves in ipairs(solutions) do
    await_room(game, number)
    if number == 3 then game:screenshot("room") end
    walk(game, moves)
  end
  game:wait_until(function() return game:text(6, 15, 6) == "ALL IN" end)
  expect(game.var.Moves):equals(#table.concat(solutions))
  expect(#game:events("dropped")):equals(0)
end)

test("a wall stops the keeper and a crate, and Select starts again", function(game)
  game:press("start")
  await_room(game, 1)
  walk(game, "lrrr")
  expect(game.var.Moves):equals(3)
  expect(game:tile(18, 12)):equals(PLACED_CRATE)
  walk(game, "rr")
  expect(game.var.Moves):equals(4)
  expect(game:tile(20, 12)):equals(CRATE)
  game:press("select")
  game:wait(80)
  expect(game:tile(14, 12)):equals(CRATE)
end)
