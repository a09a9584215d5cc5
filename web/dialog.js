// Modal dialogs.

import { ApiError } from "./api.js";
import { button, make } from "./dom.js";
import { toSentence, toWellFormed } from "./format.js";
import { guardLayoutShift } from "./hud/layout-shift.js";
import { postponeReload } from "./release.js";

/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @typedef {object} DialogOptions
 * @property {string} title
 * @property {Child[]} content
 * @property {string} submitLabel
 * @property {"destructive" | "required"} [kind] Submitting cannot be undone, or the dialog cannot be cancelled.
 * @property {(value: (field: string) => string) => T | Promise<T>} onSubmit It stays open to show an `ApiError`.
 */

/**
 * @template T
 * @param {DialogOptions<T>} options
 * @returns {Promise<T | null>} Null if the player cancels.
 */
export function showDialog({ title, content, submitLabel, kind, onSubmit }) {
  const problem = make("p", { role: "alert" });
  const submit = make("button", kind === "destructive" ? "danger" : "primary", submitLabel);
  const cancel = button("Cancel", () => dialog.close(), { hidden: kind === "required" });
  const form = make("form", {}, make("h2", {}, title), ...content, problem, make("div", "actions", cancel, submit));
  const dialog = make("dialog", { className: "panel", ariaLabel: title }, form);
  document.body.append(dialog);
  guardLayoutShift(() => dialog.showModal());

  /** @param {boolean} busy The answer to a call must not be lost, since it may hold a recovery code. */
  const setBusy = (busy) => {
    submit.ariaDisabled = String(busy);
    cancel.disabled = busy;
    dialog.setAttribute("closedby", busy || cancel.hidden ? "none" : "closerequest");
  };
  setBusy(false);
  dialog.oncancel = (event) => {
    if (cancel.disabled || cancel.hidden) event.preventDefault();
  };

  /** @type {Promise<T | null>} */
  const closed = new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      if (!cancel.disabled) resolve(null);
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (cancel.disabled) return;
      const values = new FormData(form);
      problem.textContent = "";
      setBusy(true);
      try {
        const result = await onSubmit((name) => toWellFormed(String(values.get(name) ?? "")));
        dialog.close();
        resolve(result);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        problem.textContent = toSentence(error.message);
      } finally {
        setBusy(false);
      }
    };
  });
  // A reload would lose what was typed, a call that is under way, or a recovery code.
  return postponeReload(closed);
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {string} text
 * @param {string} submitLabel
 * @param {() => unknown} onSubmit
 */
export function confirmAction(title, text, submitLabel, onSubmit) {
  return showDialog({ title, content: [make("p", {}, text)], submitLabel, kind: "destructive", onSubmit });
}

/**
 * @param {string} label
 * @param {Partial<HTMLInputElement>} properties
 * @param {string} [hint]
 */
export function field(label, properties, hint) {
  return labelled(label, make("input", { required: true, spellcheck: false, ...properties }), hint);
}

/**
 * @param {string} label
 * @param {HTMLInputElement} input
 * @param {string} [hint]
 */
export function labelled(label, input, hint) {
  if (hint) input.setAttribute("aria-description", hint);
  return make("div", "field", make("label", {}, label, input), hint && make("small", { ariaHidden: "true" }, hint));
}
