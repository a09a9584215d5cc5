// Loads the page's script and stylesheet again when one is lost, and says so meanwhile.
// The server puts this file into each page, so that it cannot be lost itself. It can import nothing.

{
  const RETRY_MS = 2000;
  /** A request that hangs raises no error. Each try gets this much longer, so that a slow connection finishes too. */
  const STALL_MS = 10_000;

  /** @typedef {HTMLScriptElement | HTMLLinkElement} Resource */

  /** @type {Set<EventTarget | null>} */
  const loaded = new Set();
  let retries = 0;
  let stallTimer = 0;

  // It covers the page, which may have no styles yet.
  const notice = document.createElement("p");
  notice.setAttribute("role", "alert");
  notice.textContent = "Part of this page did not load. Trying again…";
  notice.style.cssText = `position: fixed; inset: 0; z-index: 100; display: grid; place-items: center; margin: 0;
    padding: 1em; background: #1c1420; color: #fbefd9; font: 18px system-ui, sans-serif; text-align: center`;

  const missing = () => {
    const resources = /** @type {NodeListOf<Resource>} */ (document.querySelectorAll("script[src], link[rel=stylesheet]"));
    return [...resources].filter((resource) => !loaded.has(resource));
  };

  const showNotice = () => (document.body ?? document.documentElement).append(notice);

  const watchForStall = () => {
    clearTimeout(stallTimer);
    stallTimer = setTimeout(() => missing().forEach(retry), STALL_MS * (retries + 1));
  };

  /** @param {Resource} resource */
  const retry = (resource) => {
    if (resource.ownerDocument !== document) return;
    // A script that is added runs as soon as it comes, and needs the whole document.
    if (document.readyState === "loading") return void setTimeout(() => retry(resource), RETRY_MS);
    const attribute = resource instanceof HTMLScriptElement ? "src" : "href";
    const url = new URL(resource.getAttribute(attribute) ?? "", document.baseURI);
    // A browser remembers that a module has failed, and queues a request behind a hanging one of the same address.
    url.searchParams.set("retry", String(++retries));
    // A clone of a script would count as started already.
    const fresh = document.createElement(resource.localName);
    for (const { name, value } of resource.attributes) fresh.setAttribute(name, name === attribute ? url.href : value);
    resource.replaceWith(fresh);
    // A script that is only removed still runs if it arrives after all. One in another document does not.
    document.implementation.createHTMLDocument().adoptNode(resource);
    showNotice();
    watchForStall();
  };

  /** @param {Event} event */
  const onLoad = ({ target }) => {
    loaded.add(target);
    if (missing().length === 0) notice.remove();
  };

  /** @param {Event} event */
  const onError = ({ target }) => {
    const resource = missing().find((each) => each === target);
    if (!resource) return;
    showNotice();
    setTimeout(() => retry(resource), RETRY_MS);
  };

  // These events do not bubble.
  document.addEventListener("load", onLoad, { capture: true });
  document.addEventListener("error", onError, { capture: true });
  watchForStall();
}
