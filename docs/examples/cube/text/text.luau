--!strict
-- Shows the cube unfolded, in letters, and turns it by the moves that are typed.

-- Where a sticker lies in the net, as a column and a row from 0, by the way that it faces.
local function place(at: { number }, facing: { number }): (number, number)
	local x, y, z = at[1], at[2], at[3]
	if facing[2] ~= 0 then
		return 4 + x, 4 - facing[2] * (3 - z)
	elseif facing[1] ~= 0 then
		return 4 + facing[1] * (3 - z), 4 - y
	end
	return if facing[3] > 0 then 4 + x else 10 - x, 4 - y
end

local function show()
	local cube = bus.call("cube.look")
	if cube == nil or cube.turns == state.shown then
		return
	end
	state.shown = cube.turns
	local rows = {}
	for row = 1, 9 do
		rows[row] = table.create(12, " ")
	end
	for _, sticker in cube.stickers do
		local column, row = place(sticker.at, sticker.facing)
		rows[row + 1][column + 1] = sticker.face
	end
	local lines = { `After {cube.turns} turns:` }
	for _, row in rows do
		table.insert(lines, table.concat(row, " "))
	end
	terminal.write(table.concat(lines, "\n"))
end

return {
	routines = { show = { every = 0.1, run = show } },
	line = function(moves: string)
		local _, failure = bus.call("cube.turn", moves)
		if failure then
			terminal.write(failure)
		end
	end,
}
