// What is printed on the key at each position: Z for "KeyW" on a French keyboard.

/** @typedef {{getLayoutMap?: () => Promise<Map<string, string>>}} LayoutSource */

/** @type {Record<string, string>} As on a US keyboard. */
const CAPS = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Backquote: "`",
  Backslash: "\\",
  BracketLeft: "[",
  BracketRight: "]",
  Comma: ",",
  Equal: "=",
  Minus: "-",
  Period: ".",
  Quote: "'",
  Semicolon: ";",
  Slash: "/",
  ShiftLeft: "Shift",
  ShiftRight: "Right Shift",
  PageUp: "PgUp",
  PageDown: "PgDn",
};

/** The digits are left out: AZERTY types & é " there, but its players still know those keys as 1 2 3. */
const VARIES = /^(Key|Bracket|Intl|Backquote|Backslash|Comma|Equal|Minus|Period|Quote|Semicolon|Slash)/;

/** Fires "change". */
class Keycaps extends EventTarget {
  /** @type {Map<string, string>} */
  #layout = new Map();

  constructor() {
    super();
    this.#queryLayout();
    addEventListener("focus", () => this.#queryLayout());
    // Only Chromium reports the layout, and only over HTTPS. Elsewhere each key is learnt as it is pressed.
    addEventListener(
      "keydown",
      (event) => {
        // Filling in a saved password sends a "keydown" that is no key's.
        if (!(event instanceof KeyboardEvent)) return;
        const isPlain = !["Shift", "Alt", "AltGraph", "Control", "Meta"].some((key) => event.getModifierState(key));
        if (isPlain) this.#learn([[event.code, event.key]]);
      },
      { capture: true },
    );
  }

  /** @param {string} code */
  of(code) {
    return this.#layout.get(code) ?? CAPS[code] ?? code.replace(/^(Key|Digit)/, "").replace(/^Numpad/, "Num ");
  }

  async #queryLayout() {
    const { keyboard } = /** @type {{keyboard?: LayoutSource}} */ (navigator);
    this.#learn((await keyboard?.getLayoutMap?.().catch(() => null)) ?? []);
  }

  /** @param {Iterable<[code: string, typed: string]>} keys */
  #learn(keys) {
    let hasChanged = false;
    for (const [code, typed] of keys) {
      if (!VARIES.test(code) || typed.length !== 1) continue;
      // The capital of ß is two letters.
      const cap = typed.toUpperCase().length === 1 ? typed.toUpperCase() : typed;
      hasChanged ||= cap !== this.of(code);
      this.#layout.set(code, cap);
    }
    if (hasChanged) this.dispatchEvent(new Event("change"));
  }
}

export const keycaps = new Keycaps();
