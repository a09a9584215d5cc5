--!strict
-- A world event: every ten minutes of play, slimes well up outside the village's north gate.

local EVERY_SECONDS = 600
local LASTS_SECONDS = 120
local SLIMES = 8
local GATE = { x = 128, z = 146 }

-- Seconds since the last tide, for each copy of the vale that has players.
state.waited = state.waited or {}

local function rise(zone: number)
	world.announce(zone, "The slime tide is rising at the north gate!")
	for slime = 1, SLIMES do
		local angle = 2 * math.pi * slime / SLIMES
		world.spawn(zone, "slime", GATE.x + 3 * math.cos(angle), GATE.z + 3 * math.sin(angle), LASTS_SECONDS)
	end
	store.set("tides", (store.get("tides") or 0) + 1)
end

return {
	seconds = {
		vale = function(zone: number, players: number)
			local waited = (state.waited[tostring(zone)] or 0) + 1
			state.waited[tostring(zone)] = if players > 0 then waited % EVERY_SECONDS else nil
			if waited == EVERY_SECONDS then
				rise(zone)
			end
		end,
	},
	commands = {
		tide = function(player: Creature)
			local waited = state.waited[tostring(player.zone)]
			local next = if waited then `The next is due in {math.ceil((EVERY_SECONDS - waited) / 60)} minutes.` else ""
			world.tell(player, `The vale has seen {store.get("tides") or 0} slime tides. {next}`)
		end,
	},
}
