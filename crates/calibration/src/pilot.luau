--!strict
-- Plays a maze: the shortest way to the nearest biscuit or frightened ghost, around the dangerous ones.
-- A tile is row * 32 + column. Each call is given the state, and answers with the direction to hold.

type State = { exits: { { any } }?, runner: number, food: { number }, dangers: { number }, prey: { number } }

local exits: { [number]: { [string]: number } } = {}
local WAYS = { "up", "left", "down", "right" }

local function search(from: number, is_wanted: (number) -> boolean, is_barred: { [number]: boolean }): string?
	local first, queue = { [from] = "" }, { from }
	for _, tile in queue do
		if tile ~= from and is_wanted(tile) then
			return first[tile]
		end
		for _, way in WAYS do
			local beyond = exits[tile][way]
			if beyond and not first[beyond] and not is_barred[beyond] then
				first[beyond] = if tile == from then way else first[tile]
				table.insert(queue, beyond)
			end
		end
	end
	return if #queue > 1 then first[queue[#queue]] else nil
end

local function bar(tile: number, steps: number, is_barred: { [number]: boolean })
	is_barred[tile] = true
	for _, beyond in (steps > 0 and exits[tile] or {}) :: { [string]: number } do
		bar(beyond, steps - 1, is_barred)
	end
end

return function(state: State): string?
	for _, entry in state.exits or {} :: { { any } } do
		exits[entry[1]] = entry[2]
	end
	local is_barred = {}
	for _, tile in state.dangers do
		bar(tile, 2, is_barred)
	end
	local function is_wanted(tile: number): boolean
		return bit32.extract(state.food[tile // 32 + 1], tile % 32) == 1 or table.find(state.prey, tile) ~= nil
	end
	return if exits[state.runner] then search(state.runner, is_wanted, is_barred) else nil
end
