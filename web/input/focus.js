// Moves the focus by direction, for those who have no pointer.

/** @typedef {"up" | "down" | "left" | "right"} Direction */

/** A panel's close button is left out: it stays in sight while the rest scrolls, and would lie in the way. */
const CONTROLS = ":is(button:not(.close), input, select):enabled, a[href]";
/** The menus that can take input. Each lies over those that follow it. */
const MENUS = [
  "dialog[open]:last-of-type",
  "#status",
  "#title",
  "#hud .panel:focus-within",
  "#chat:focus-within",
  "#hud:focus-within",
  "#hud .window",
];
/** Neighbours may overlap by this much and still count as side by side. */
const OVERLAP_PX = 6;
const SCROLL_PX = 80;

/** The menu that the player is in, or null while they are playing. */
export function currentMenu() {
  return MENUS.flatMap((selector) => shown(document, selector))[0] ?? null;
}

/**
 * Those of the elements that `selector` names which can be seen and used.
 * @param {ParentNode} within
 * @param {string} selector
 */
export function shown(within, selector) {
  const all = /** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector));
  return [...all].filter((each) => !each.closest("[hidden], [inert]") && each.getClientRects().length > 0);
}

/**
 * The control of `menu` that has the focus.
 * @param {HTMLElement} menu
 */
export function focusedIn(menu) {
  return shown(menu, CONTROLS).find((control) => control === document.activeElement) ?? null;
}

/**
 * Starts at what the player most likely came for.
 * @param {HTMLElement} menu
 */
export function enter(menu) {
  const controls = shown(menu, CONTROLS);
  const first = controls.find((control) => control.matches(".primary")) ?? controls[0];
  if (first) focus(first);
}

/**
 * Goes to the nearest control that way, or scrolls on when there is none.
 * @param {Direction} direction
 */
export function moveFocus(direction) {
  const menu = currentMenu();
  if (!menu) return;
  const controls = shown(menu, CONTROLS);
  const from = focusedIn(menu);
  if (!from && controls.length > 0) return enter(menu);

  const candidates = from ? controls.map((to) => ({ to, cost: cost(boxOf(from), boxOf(to), direction) })) : [];
  const best = candidates.filter((candidate) => candidate.cost < Infinity).sort((one, other) => one.cost - other.cost)[0];
  if (best) focus(best.to);
  else if (direction === "up" || direction === "down") menu.scrollBy(0, direction === "up" ? -SCROLL_PX : SCROLL_PX);
}

/** Gives the keys and the gamepad back to the game. */
export function dropFocus() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/**
 * Whether keys that are pressed on `target` are typing, which must never move the character.
 * @param {EventTarget | null} target
 */
export function capturesTyping(target) {
  return (
    target instanceof Element &&
    target.matches("input[type=text], #chat form *, #chat .lines, dialog *")
  );
}

/** @param {HTMLElement} control */
function focus(control) {
  control.focus({ preventScroll: true });
  (control.closest("label") ?? control).scrollIntoView({ block: "nearest" });
}

/**
 * A small control at the end of a wide label is where its label is.
 * @param {HTMLElement} control
 */
function boxOf(control) {
  return (control.closest("label") ?? control).getBoundingClientRect();
}

/**
 * Menus are made of rows. So going up or down takes the next row even when its control is off to
 * one side, and going sideways keeps to the row.
 * @param {DOMRect} from
 * @param {DOMRect} to
 * @param {Direction} direction
 */
function cost(from, to, direction) {
  const gaps = {
    up: from.top - to.bottom,
    down: to.top - from.bottom,
    left: from.left - to.right,
    right: to.left - from.right,
  };
  if (gaps[direction] < -OVERLAP_PX) return Infinity;
  if (direction === "left" || direction === "right") return gaps[direction] + 8 * Math.max(0, gaps.up, gaps.down);
  return gaps[direction] + 0.1 * Math.max(0, gaps.left, gaps.right) + 0.01 * Math.abs(to.left - from.left);
}
