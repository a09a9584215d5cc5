// Typed access to the markup in index.html, and ways to add to it.

/** @typedef {Node | string | false | null | undefined} Child A string is always text, never markup. */

/**
 * The element that `selector` names, which must exist and be a `type`.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function findAs(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} at "${selector}"`);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function find(selector, within = document) {
  return findAs(selector, HTMLElement, within);
}

/**
 * A fresh copy of the element in a `<template>`.
 * @param {string} selector
 */
export function instantiate(selector) {
  return find("*", document.importNode(findAs(selector, HTMLTemplateElement).content, true));
}

/**
 * Writes only on a change, because each write repaints something that lies over the video.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> | string} [properties] Or just its classes.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...compact(children));
  return element;
}

/**
 * @param {string} label
 * @param {() => void} onPress
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export function button(label, onPress, properties) {
  const name = properties?.ariaLabel ?? label;
  return make("button", { type: "button", name, onclick: () => onPress(), ...properties }, label);
}

/**
 * A player's text or name, isolated so that its direction cannot reorder the text around it.
 * @param {string} text
 */
export function bidiIsolated(text) {
  return make("bdi", {}, text);
}

/** @param {Child[]} children */
export function compact(children) {
  return children.flatMap((child) => (child ? [child] : []));
}

/**
 * A way to listen on `element` to some kinds of pointer only.
 * @param {HTMLElement} element
 * @param {(pointerType: string) => boolean} isWanted
 * @returns {(type: string, act: (event: PointerEvent) => void) => void}
 */
export function pointerListener(element, isWanted) {
  return (type, act) =>
    element.addEventListener(type, (event) => event instanceof PointerEvent && isWanted(event.pointerType) && act(event));
}
