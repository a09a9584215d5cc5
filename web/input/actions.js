// Everything that a key or a button can do, and the keys that do it until the player says otherwise.

/** In the order of their slots. */
export const SKILLS = /** @type {const} */ (["skill1", "skill2", "skill3", "skill4", "skill5", "skill6"]);

/** These last for as long as their key is down. */
const HELD = {
  forward: { label: "Walk forward", keys: ["KeyW", "ArrowUp"] },
  back: { label: "Walk back", keys: ["KeyS", "ArrowDown"] },
  left: { label: "Walk left", keys: ["KeyA"] },
  right: { label: "Walk right", keys: ["KeyD"] },
  turnLeft: { label: "Turn left", keys: ["ArrowLeft"] },
  turnRight: { label: "Turn right", keys: ["ArrowRight"] },
  lookUp: { label: "Look up", keys: ["Home"] },
  lookDown: { label: "Look down", keys: ["End"] },
  skill1: { label: "Skill 1", keys: ["Digit1"] },
  skill2: { label: "Skill 2", keys: ["Digit2"] },
  skill3: { label: "Skill 3", keys: ["Digit3"] },
  skill4: { label: "Skill 4", keys: ["Digit4"] },
  skill5: { label: "Skill 5", keys: ["Digit5"] },
  skill6: { label: "Skill 6", keys: ["Digit6"] },
  aim: { label: "Aim", keys: ["ShiftLeft"] },
};

/** These happen once for each press. */
const ONCE = {
  jump: { label: "Jump", keys: ["Space"] },
  target: { label: "Next target", keys: ["Tab"] },
  potion: { label: "Potion", keys: ["KeyQ"] },
  talk: { label: "Talk", keys: ["KeyE"] },
  zoomIn: { label: "Zoom in", keys: ["PageUp"] },
  zoomOut: { label: "Zoom out", keys: ["PageDown"] },
  chat: { label: "Chat", keys: ["Enter", "NumpadEnter"] },
  bag: { label: "Bag", keys: ["KeyB"] },
  character: { label: "Character", keys: ["KeyC"] },
  quests: { label: "Quests", keys: ["KeyL"] },
  // Saved key bindings use this name for the social panel.
  company: { label: "Company", keys: ["KeyP"] },
  map: { label: "Map", keys: ["KeyM"] },
  help: { label: "Help", keys: ["KeyH"] },
  statistics: { label: "Statistics", keys: ["Backquote"] },
  fullScreen: { label: "Full screen", keys: [] },
};

/**
 * @typedef {keyof typeof HELD} HeldAction
 * @typedef {keyof typeof ONCE} Shortcut
 * @typedef {HeldAction | Shortcut} Action
 * @typedef {Record<Shortcut, () => void>} Shortcuts
 */

/** @type {Record<Action, {label: string, keys: string[]}>} */
export const ACTIONS = { ...HELD, ...ONCE };

export const EVERY_ACTION = /** @type {Action[]} */ (Object.keys(ACTIONS));

/**
 * @param {Action} action
 * @returns {action is HeldAction}
 */
export function isHeld(action) {
  return action in HELD;
}
