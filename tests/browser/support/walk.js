// Getting a character from one place to another.

import { until } from "../../support/wait.js";

/** Short enough that a slow machine cannot stride past a villager or a portal. */
const STEP_MS = 150;

export const metresBetween = ([x, z], [otherX, otherZ]) => Math.hypot(x - otherX, z - otherZ);

/** Puts a character at `[x, z]`, as a game master would. */
export async function teleport(realm, character, zone, at) {
  await realm.resultOf(["admin", "teleport", character, zone, "--at", at.join(",")]);
  await until(
    `${character} to be at ${at}`,
    async () => metresBetween((await realm.sessionOf(character)).position, at) < 1,
  );
}

/** Steps towards a point of the zone that it is in until `arrived`. The camera must still look north. */
export async function walk(realm, player, [toX, toZ], arrived) {
  const character = await player.name();
  const { zone } = await realm.sessionOf(character);
  await until(`${character} to walk to ${toX},${toZ}`, async () => {
    const session = await realm.sessionOf(character);
    if (await arrived()) return true;
    const [east, south] = [toX - session.position[0], toZ - session.position[1]];
    const key = Math.abs(east) > Math.abs(south) ? (east > 0 ? "KeyD" : "KeyA") : south > 0 ? "KeyS" : "KeyW";
    if (session.zone === zone) await player.page.keyboard.press(key, { delay: STEP_MS });
    return false;
  });
}
