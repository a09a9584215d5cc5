// Typed access to the markup in index.html.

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
