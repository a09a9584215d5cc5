// On a touch screen the toolbar is a menu, which one button opens.

import { find } from "../dom.js";

export function bindToolbar() {
  const opener = find("#menu");
  /** @param {boolean} open */
  const setOpen = (open) => (opener.ariaExpanded = String(open));

  opener.addEventListener("click", () => setOpen(opener.ariaExpanded !== "true"));
  find("#toolbar").addEventListener("click", () => setOpen(false));
  addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Element && !target.closest("#menu, #toolbar")) setOpen(false);
  });
}
