--!strict
-- A Rubik's cube. Each sticker knows its piece's place and the way that it faces; x is to the right,
-- y up and z towards the viewer.

type Sticker = { face: string, at: { number }, facing: { number } }

local FACES = { U = { 0, 1, 0 }, D = { 0, -1, 0 }, R = { 1, 0, 0 }, L = { -1, 0, 0 }, F = { 0, 0, 1 }, B = { 0, 0, -1 } }

local function dot(a: { number }, b: { number }): number
	return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

-- A quarter turn about `axis`, clockwise as seen from its tip.
local function turned(v: { number }, axis: { number }): { number }
	local along = dot(v, axis)
	return {
		axis[1] * along - (axis[2] * v[3] - axis[3] * v[2]),
		axis[2] * along - (axis[3] * v[1] - axis[1] * v[3]),
		axis[3] * along - (axis[1] * v[2] - axis[2] * v[1]),
	}
end

local function solved(): { Sticker }
	local stickers = {}
	for face, axis in FACES do
		for piece = 0, 26 do
			local at = { piece % 3 - 1, piece // 3 % 3 - 1, piece // 9 - 1 }
			if dot(at, axis) == 1 then
				table.insert(stickers, { face = face, at = at, facing = axis })
			end
		end
	end
	return stickers
end

local function turn(axis: { number })
	for _, sticker: Sticker in state.stickers do
		if dot(sticker.at, axis) == 1 then
			sticker.at, sticker.facing = turned(sticker.at, axis), turned(sticker.facing, axis)
		end
	end
end

state.stickers = state.stickers or solved()
state.turns = state.turns or 0

return {
	functions = {
		look = function()
			return state
		end,
		-- Takes moves such as "R U R' U2".
		turn = function(moves: string)
			for face, how in string.gmatch(string.upper(moves), "([UDRLFB])(['2]?)") do
				for _ = 1, if how == "'" then 3 elseif how == "2" then 2 else 1 do
					turn(FACES[face])
				end
				state.turns += 1
			end
		end,
	},
	repeatable = { "look" },
}
