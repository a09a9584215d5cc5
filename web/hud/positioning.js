// Places something that floats over the HUD next to what it is about.

const GAP_PX = 6;

/**
 * Below `anchor`, or else above it, and within the width of its panel.
 * @param {HTMLElement} floating
 * @param {Element} anchor
 */
export function placeNextTo(floating, anchor) {
  const at = anchor.getBoundingClientRect();
  const panel = (anchor.closest(".panel, .frame") ?? anchor).getBoundingClientRect();
  const { width, height } = measure(floating);
  const below = at.bottom + GAP_PX;
  const top = below + height <= innerHeight ? below : at.top - GAP_PX - height;
  // With room in neither place it goes to one side, so that the anchor can still be pressed.
  const left = top < 0 ? at.right + GAP_PX : Math.min(at.left, panel.right - GAP_PX - width);
  moveTo(floating, left, top);
}

/**
 * Outside the panel that holds `anchor`, where there is room, so that it hides nothing of the panel.
 * @param {HTMLElement} floating
 * @param {Element} anchor
 */
export function placeOutside(floating, anchor) {
  const panel = (anchor.closest(".panel") ?? anchor).getBoundingClientRect();
  const { width } = measure(floating);
  const sides = [panel.right + GAP_PX, panel.left - GAP_PX - width];
  const left = sides.find((side) => side >= 0 && side + width <= innerWidth);
  if (left === undefined) placeNextTo(floating, anchor);
  else moveTo(floating, left, anchor.getBoundingClientRect().top);
}

/**
 * From the corner, since the window's edge would squeeze it anywhere else.
 * @param {HTMLElement} floating
 */
function measure(floating) {
  floating.style.left = "0";
  return floating.getBoundingClientRect();
}

/**
 * @param {HTMLElement} floating
 * @param {number} left
 * @param {number} top
 */
function moveTo(floating, left, top) {
  const { width, height } = measure(floating);
  floating.style.left = `${Math.max(0, Math.min(left, innerWidth - width))}px`;
  floating.style.top = `${Math.max(0, Math.min(top, innerHeight - height))}px`;
}
