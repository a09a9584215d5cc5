--!strict
-- Shows the cube in perspective, and turns it by the moves that are typed.

local COLORS = { U = { 245, 245, 245 }, D = { 255, 213, 0 }, R = { 200, 30, 45 }, L = { 255, 120, 0 }, F = { 0, 160, 80 }, B = { 0, 80, 190 } }

local EYE = vector.create(6, 5.5, 9)
local FORWARD = vector.normalize(-EYE)
local RIGHT = vector.normalize(vector.cross(FORWARD, vector.create(0, 1, 0)))
local UP = vector.cross(RIGHT, FORWARD)
local ZOOM = 2.2

local function project(point: vector): { number }
	local ray = point - EYE
	local scale = ZOOM / vector.dot(ray, FORWARD)
	return { 0.5 + vector.dot(ray, RIGHT) * scale, 0.5 - vector.dot(ray, UP) * scale }
end

local function show()
	local cube = bus.call("cube.look")
	if cube == nil or cube.turns == state.shown then
		return
	end
	state.shown = cube.turns
	local polygons = {}
	for _, sticker in cube.stickers do
		local facing = vector.create(table.unpack(sticker.facing))
		local centre = vector.create(table.unpack(sticker.at)) + facing / 2
		-- A cube is convex, so the stickers that face the eye never hide each other.
		if vector.dot(facing, EYE - centre) > 0 then
			local along = vector.create(facing.y, facing.z, facing.x) * 0.42
			local across = vector.cross(facing, along)
			local corners = {}
			for _, offset in { along + across, along - across, -along - across, across - along } do
				table.insert(corners, project(centre + offset))
			end
			table.insert(polygons, { color = COLORS[sticker.face], corners = corners })
		end
	end
	terminal.draw(polygons)
	terminal.write(`The view after {cube.turns} turns`)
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
