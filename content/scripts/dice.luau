--!strict
-- /roll [SIDES], for settling who gets the sword. Only the game's own line shows a true roll.

return {
	commands = {
		roll = function(player: Creature, text: string)
			local sides = if text == "" then 100 else tonumber(string.match(text, "^%d+$") or "")
			if sides == nil or sides < 2 or sides > 1000 then
				world.tell(player, "A die has from 2 to 1000 sides, as in /roll 20")
			else
				world.say(player, `{player.name} rolls {math.random(sides)} of {sides}.`)
			end
		end,
	},
}
