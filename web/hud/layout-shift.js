// Guards against layout shift: nothing moves under a press, whether a mouse, a finger, a key or a gamepad makes it.
//
// A redraw that would move the control that was pressed last waits until the pressing has stopped.
// And whatever then takes another control's place ignores the pointer until the player can have seen it.

/** The event of a panel that has closed. */
export const CLOSED = "panelclose";

/** A double click's usual limit, and longer than it takes to notice a change. */
const SETTLE_MS = 500;
const CONTROLS = ":is(#hud, dialog) :is(button, input)";
/** Layout rounds to fractions of a pixel. */
const TOLERANCE_PX = 1;

/** @type {Element | null} */
let pressed = null;
/** @type {number | null} The pointer that is on it, until it lifts. */
let pointer = null;
/** From a pointer's going down until its click. A button that is replaced meanwhile loses the click. */
let awaitsClick = false;
let settleTimer = 0;
/** @type {Map<Element, () => void>} The redraws that wait, by their holders. */
const deferred = new Map();
/** @type {Map<string, number>} The timers of the controls that ignore the pointer, by their keys. */
const guardTimers = new Map();

addEventListener("pointerdown", onDown, { capture: true });
addEventListener("pointerup", onUp, { capture: true });
addEventListener("pointercancel", onUp, { capture: true });
addEventListener("click", onClick, { capture: true });
// The next drawing of a panel that has closed need not wait for what was pressed in it.
addEventListener(CLOSED, ({ target }) => {
  if (target instanceof Node && target.contains(pressed)) pressed = null;
});

/**
 * Whether `container` must keep its children for now. If so, `retry` is called later.
 * @param {HTMLElement} container
 * @param {(Node | string)[]} children What it is to hold next. Controls are told apart by their `name`.
 * @param {() => void} retry
 */
export function deferRedraw(container, children, retry) {
  const wasDeferred = deferred.delete(container);
  if (!pressed || !container.contains(pressed) || pressed.getClientRects().length === 0) return false;
  if (!awaitsClick) {
    const next = measureControls(container, children);
    const replacement = next.get(keyOf(pressed));
    if (replacement && isSamePosition(replacement.box, pressed.getBoundingClientRect())) {
      pressed = replacement.control;
      return false;
    }
    for (const control of container.querySelectorAll("button:enabled")) {
      control.classList.toggle("leaving", !next.has(keyOf(control)));
      control.ariaDisabled = String(!next.has(keyOf(control)));
    }
    if (!wasDeferred) waitUntilSettled();
  }
  deferred.set(container, retry);
  return true;
}

/**
 * Makes a change that may put one control where another was.
 * @param {() => void} change
 */
export function guardLayoutShift(change) {
  const before = controlBoxes(document);
  change();
  for (const [key, { control, box }] of controlBoxes(document)) {
    const earlier = before.get(key);
    const hasStayed = earlier && isSamePosition(earlier.box, box);
    const displaces = !hasStayed && [...before].some(([other, placed]) => other !== key && overlap(placed.box, box));
    if (displaces) {
      clearTimeout(guardTimers.get(key));
      guardTimers.set(key, setTimeout(() => unguard(key), SETTLE_MS));
    }
    control.classList.toggle("just-moved", guardTimers.has(key));
  }
}

/** @param {PointerEvent} event */
function onDown({ target, button, pointerId }) {
  const control = target instanceof Element && target.closest(CONTROLS);
  if (!control || button !== 0) return;
  pressed = control;
  pointer = pointerId;
  awaitsClick = true;
  clearTimeout(settleTimer);
}

/** @param {PointerEvent} event */
function onUp({ pointerId }) {
  if (pointerId !== pointer) return;
  pointer = null;
  waitUntilSettled();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const control = event.target instanceof Element && event.target.closest(CONTROLS);
  if (!control) return;
  if (control.matches(".leaving")) {
    event.preventDefault();
    event.stopPropagation();
  }
  pressed = control;
  awaitsClick = false;
  waitUntilSettled();
  // What waited only for the click can go ahead once that has been handled.
  setTimeout(retryAll);
}

function waitUntilSettled() {
  clearTimeout(settleTimer);
  settleTimer = setTimeout(() => {
    awaitsClick = false;
    if (deferred.size > 0) pressed = null;
    retryAll();
  }, SETTLE_MS);
}

function retryAll() {
  for (const retry of [...deferred.values()]) retry();
}

/** @param {string} key */
function unguard(key) {
  guardTimers.delete(key);
  for (const control of document.querySelectorAll(".just-moved")) {
    if (keyOf(control) === key) control.classList.remove("just-moved");
  }
}

/**
 * Where the controls among `children` would lie. A temporary container holds them for a moment, so that the real
 * ones keep the focus.
 * @param {HTMLElement} container
 * @param {(Node | string)[]} children
 */
function measureControls(container, children) {
  const panel = container.closest(".panel") ?? container;
  const panelScroll = panel.scrollTop;
  const holderScroll = container.scrollTop;
  const probe = /** @type {HTMLElement} */ (container.cloneNode());
  probe.append(...children);
  container.before(probe);
  container.hidden = true;
  probe.scrollTop = holderScroll;
  const found = controlBoxes(probe);
  container.hidden = false;
  probe.remove();
  container.scrollTop = holderScroll;
  panel.scrollTop = panelScroll;
  return found;
}

/**
 * The controls that can be pressed, by their keys.
 * @param {ParentNode} within
 */
function controlBoxes(within) {
  const controls = [...within.querySelectorAll(`${CONTROLS}:enabled`)];
  const all = controls.map((control) => ({ control, box: control.getBoundingClientRect() }));
  return new Map(all.filter(({ box }) => box.width > 0).map((placed) => [keyOf(placed.control), placed]));
}

/**
 * The same for a control and the one that is drawn in its stead.
 * @param {Element} control
 */
function keyOf(control) {
  const name = control.getAttribute("name") ?? control.ariaLabel ?? control.textContent;
  return `${control.closest("[id]")?.id} ${name}`;
}

/**
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
function isSamePosition(one, other) {
  return Math.abs(one.left - other.left) <= TOLERANCE_PX && Math.abs(one.top - other.top) <= TOLERANCE_PX;
}

/**
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
function overlap(one, other) {
  const across = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const down = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  return Math.min(across, down) > TOLERANCE_PX;
}
