-- The bundled scripts hook nothing in a field, so this gives scripts a share of every kill.

local function bounty(player)
	world.grant(player, { gold = 1 })
end

return { kills = { slime = bounty, boar = bounty, wolf = bounty, goblin = bounty, skeleton = bounty } }
