local function column_at(game, x)
  local colors = {}
  for y = 0, 239 do colors[#colors + 1] = game:pixel(x, y) end
  return table.concat(colors, ",")
end

test("the valley starts at its left end", function(game)
  game:wait(2)
  game:screenshot("start")
end)

test("after four screens at full speed it is back at the start", function(game)
  game:hold("right+b")
  game:wait_until(function() return game.var.Camera == 1024 end)
  game:release()
  game:wait(2)
  game:screenshot("start")
  expect(game:lag_frames()):equals(0)
end)

test("it also scrolls left of the start, and the picture moves with the camera", function(game)
  game:wait(2)
  local before = column_at(game, 100)
  game:hold("left")
  game:wait_until(function() return game.var.Camera == -60 end)
  game:release()
  game:wait(2)
  expect(column_at(game, 160)):equals(before)
end)
