// A link with which others can watch. The page keeps a secret, from which each node derives the same link.

import { button, find, make, setText } from "../dom.js";
import { ROOT } from "../root.js";
import { sharing } from "./resume.js";

/** @import { SendMessage } from "./messages.js" */

const KEY_BYTES = 16;
const IS_LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

export class Share {
  #send;
  #watchers = 0;
  /** @type {string | null} */
  #linkKey = null;
  #create = button("Create a watch link", () => this.#setKey(newKey()));
  #link = make("input", { type: "text", readOnly: true, ariaLabel: "Watch link", onfocus: () => this.#link.select() });
  #copy = button("Copy", () => this.#copyLink());
  #count = make("small", { role: "status" });
  #shared = make(
    "div",
    {},
    make("div", "row", this.#link, this.#copy),
    make("div", "spread", this.#count, button("Revoke", () => this.#setKey(null), { className: "danger" })),
    IS_LOOPBACK && make("small", {}, "This address works on this computer only."),
  );
  /** Stays in sight while the settings are closed, so that nobody is watched unawares. */
  #pill = make("p", { id: "watchers", className: "stream-pill", hidden: true });

  /** @param {SendMessage} send */
  constructor(send) {
    this.#send = send;
    const about = make("small", {}, "Anyone with the link sees and hears your game, but cannot play it or read your chat.");
    find("#share").append(about, this.#create, this.#shared);
    find("#top-left").append(this.#pill);
    this.#show();
  }

  /** A new connection has neither the key nor any watchers. They come back by themselves. */
  report() {
    this.setWatchers(0);
    if (sharing.key) this.#send({ type: "share", key: sharing.key });
  }

  /** @param {string | null} linkKey */
  setLink(linkKey) {
    const isNew = linkKey !== null && this.#linkKey === null && document.activeElement === this.#create;
    this.#linkKey = sharing.key && linkKey;
    this.#show();
    // The button that had the focus is gone.
    if (isNew) this.#copy.focus();
  }

  /** @param {number} count */
  setWatchers(count) {
    this.#watchers = count;
    this.#show();
  }

  /** @param {string | null} key */
  #setKey(key) {
    sharing.key = key;
    this.#linkKey = null;
    this.#send({ type: "share", key });
    setText(this.#copy, "Copy");
    this.setWatchers(0);
    this.#create.focus();
  }

  #show() {
    const key = this.#linkKey;
    const link = key ? new URL(`watch#${key}`, ROOT).href : "";
    if (this.#link.value !== link) this.#link.value = link;
    this.#create.hidden = key !== null;
    this.#shared.hidden = key === null;
    this.#pill.hidden = this.#watchers === 0;
    setText(this.#pill, `${this.#watchers} watching`);
    setText(this.#count, this.#watchers === 0 ? "Nobody is watching" : `${this.#watchers} watching`);
  }

  /** `navigator.clipboard` would be missing over plain HTTP, which is how friends on a LAN play. */
  #copyLink() {
    this.#link.focus();
    this.#link.select();
    // If it is refused, the link stays selected for copying by hand.
    if (!document.execCommand("copy")) return;
    setText(this.#copy, "Copied");
    this.#copy.focus();
    this.#copy.addEventListener("blur", () => setText(this.#copy, "Copy"), { once: true });
  }
}

function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(KEY_BYTES));
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
