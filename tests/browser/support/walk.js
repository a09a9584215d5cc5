// Getting a character from one place to another.

import { until } from "../../support/wait.js";

/** Short enough that a slow machine cannot stride past an NPC or a portal. */
const STEP_MS = 150;
/** A position in `admin sessions` is at most half as old as this. */
const STILL_MS = 1000;

export const metresBetween = ([x, z], [otherX, otherZ]) => Math.hypot(x - otherX, z - otherZ);

/** Puts a character at `[x, z]` or `[x, y, z]`, as a game master would. */
export async function teleport(realm, character, zone, at) {
  await realm.resultOf(["admin", "teleport", character, zone, "--at", at.join(",")]);
  await until(
    `${character} to be at ${at}`,
    async () => metresBetween((await realm.sessionOf(character)).position, [at[0], at.at(-1)]) < 1,
  );
}

/** Steps towards a point of the zone that it is in until `arrived`. The camera must still look north. */
export async function walk(realm, player, [toX, toZ], arrived) {
  const character = await player.name();
  const { zone } = await realm.sessionOf(character);
  await until(`${character} to walk to ${toX},${toZ}`, async () => {
    const session = await realm.sessionOf(character);
    if (await arrived()) return true;
    const east = toX - session.position[0];
    const south = toZ - session.position[1];
    const key = Math.abs(east) > Math.abs(south) ? (east > 0 ? "KeyD" : "KeyA") : south > 0 ? "KeyS" : "KeyW";
    if (session.zone === zone) await player.page.keyboard.press(key, { delay: STEP_MS });
    return false;
  });
}

/** Waits until the world shows a character `metres` from where they were before `begin`, and returns the way they went. */
export async function waitForMovement(realm, character, begin, metres = 1) {
  const start = (await realm.sessionOf(character)).position;
  await begin();
  return until(`${character} to walk ${metres} m`, async () => {
    const { position } = await realm.sessionOf(character);
    return metresBetween(position, start) >= metres && { east: position[0] - start[0], north: start[1] - position[1] };
  });
}

/** Waits until the world has shown a character in one place for longer than its reports can lag. */
export async function waitUntilStill(realm, character) {
  let last = null;
  let since = 0;
  await until(`${character} to stand still`, async () => {
    const { position } = await realm.sessionOf(character);
    if (!last || metresBetween(position, last) > 0) {
      last = position;
      since = performance.now();
    }
    return performance.now() - since > STILL_MS;
  });
  return last;
}
