--!strict
-- The Ember Golem. The world walks it to its target and swings its fist; this does the rest.

local CROWDED_METRES = 6
local KINDLING_SHARE = 0.5

local function distance(one: Creature, other: Creature): number
	return math.sqrt((one.x - other.x) ^ 2 + (one.z - other.z) ^ 2)
end

local function furthest(fight: Fight): Creature
	local found = fight.target
	for _, foe in fight.foes do
		if distance(foe, fight.monster) > distance(found, fight.monster) then
			found = foe
		end
	end
	return found
end

-- The zones whose golem has called for help in this fight.
state.kindled = state.kindled or {}

local function kindle(fight: Fight)
	local golem, zone = fight.monster, tostring(fight.monster.zone)
	if golem.health > golem.max_health * KINDLING_SHARE then
		state.kindled[zone] = nil
	elseif not state.kindled[zone] then
		state.kindled[zone] = true
		world.announce(golem.zone, "The Ember Golem cracks, and a spark crawls out of it!")
		world.spawn(golem.zone, "cinderling", golem.x, golem.z, 45)
	end
end

return {
	fights = {
		golem = function(fight: Fight)
			kindle(fight)
			if fight.ready.quake and distance(fight.target, fight.monster) <= CROWDED_METRES then
				world.cast(fight.monster, "quake")
			elseif fight.ready.eruption then
				world.cast(fight.monster, "eruption", furthest(fight))
			end
		end,
	},
}
