-- Type definitions for editors. Give this file to luau-lsp as a definitions file.

export type Creature = {
	id: string,
	zone: number,
	name: string,
	is_player: boolean,
	x: number,
	y: number,
	z: number,
	health: number,
	max_health: number,
}

export type Fight = {
	monster: Creature,
	target: Creature,
	foes: { Creature },
	ready: { [string]: boolean },
	seconds: number,
}

export type Gift = { gold: number?, experience: number?, items: { [string]: number }? }

export type Polygon = { color: { number }, corners: { { number } } }

export type Script = {
	fights: { [string]: (fight: Fight) -> () }?,
	hits: { [string]: (caster: Creature, victim: Creature) -> () }?,
	kills: { [string]: (player: Creature) -> () }?,
	talks: { [string]: (player: Creature) -> () }?,
	seconds: { [string]: (zone: number, players: number) -> () }?,
	commands: { [string]: (player: Creature, text: string) -> () }?,
	functions: { [string]: (arguments: any) -> any }?,
	repeatable: { string }?,
	routines: { [string]: { every: number, run: () -> () } }?,
	line: ((text: string) -> ())?,
}

declare state: { [string]: any }

declare world: {
	cast: (monster: Creature, skill: string, target: Creature?) -> (),
	walk: (monster: Creature, x: number, z: number, y: number?) -> (),
	strike: (source: Creature, skill: string, victim: Creature) -> (),
	blast: (source: Creature, skill: string, x: number, z: number, y: number?) -> (),
	spawn: (zone: number, monster: string, x: number, z: number, seconds: number, y: number?) -> (),
	announce: (zone: number, text: string) -> (),
	say: (near: Creature, text: string) -> (),
	tell: (player: Creature, text: string) -> (),
	advance: (player: Creature, step: string) -> (),
	grant: (player: Creature, gift: Gift) -> (),
}

declare store: {
	get: (key: string) -> any,
	set: (key: string, value: any) -> (),
}

declare bus: {
	call: (name: string, arguments: any?) -> (any, string?),
}

declare terminal: {
	write: (text: string) -> (),
	draw: (polygons: { Polygon }) -> (),
}
