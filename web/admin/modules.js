// What runs on each engine, and the orders that start, move and retire a module.

import { ask } from "../dialog.js";
import { button, isolated, make } from "../dom.js";
import { figure } from "../words.js";
import { orderModule } from "./api.js";
import { badge, brief, note, several, shortId } from "./parts.js";

/** @import { Engine, Module, Routine } from "../generated/api.js" */

/** @param {Engine[]} engines */
export function drawModules(engines) {
  return engines.length === 0 ? [note("No engine answers.")] : engines.map((engine) => drawEngine(engine, engines));
}

/**
 * @param {Engine} engine
 * @param {Engine[]} engines
 */
function drawEngine(engine, engines) {
  const { id, title, modules, provides } = engine;
  const stopped = provides
    .filter((name) => modules.every((module) => module.name !== name))
    .map((name) => ({ name, is_script: false, is_running: false, problem: null, functions: [], routines: [] }));
  return make(
    "article",
    { ariaLabel: `Engine ${shortId(id)}` },
    make("div", "spread", make("h3", {}, isolated(title)), make("small", "hash", shortId(id))),
    make("ul", {}, ...[...modules, ...stopped].map((module) => drawModule(module, engine, engines))),
  );
}

/**
 * @param {Module} module
 * @param {Engine} engine
 * @param {Engine[]} engines
 */
function drawModule(module, engine, engines) {
  const { name, is_script: isScript, is_running: isRunning, problem, functions, routines } = module;
  return make(
    "li",
    {},
    make(
      "div",
      "row",
      make("bdi", { title: functions.join(", ") }, name),
      isScript && badge("script", "quiet"),
      !isRunning && badge("stopped", problem ? "bad" : "quiet"),
      make("div", "row orders", ...drawOrders(module, engine, engines)),
    ),
    ...routines.map(drawRoutine),
    problem && make("small", "bad", isolated(problem)),
  );
}

/** @param {Routine} routine */
function drawRoutine({ name, period_ms: periodMs, runs, overruns }) {
  const late = make("span", overruns > 0 ? "warning" : "", `${figure(overruns)} of ${several(runs, "run")} overran`);
  return make("small", {}, isolated(name), ` every ${brief(periodMs * 1000)}: `, late);
}

/**
 * Only scripts, and the built-in modules that an engine provides, take orders.
 * @param {Module} module
 * @param {Engine} engine
 * @param {Engine[]} engines
 */
function drawOrders({ name, is_script: isScript, is_running: isRunning }, engine, engines) {
  /** @type {(label: string, onPress: () => void) => HTMLElement} */
  const order = (label, onPress) => button(label, onPress, { ariaLabel: `${label} ${name} on ${shortId(engine.id)}` });
  if (!isScript && !engine.provides.includes(name)) return [];
  if (!isRunning) return [order("Start", () => askToStart(name, [engine]))];

  const others = engines.filter((other) => other !== engine);
  const able = others.filter((other) => (isScript ? other.hosts_scripts : other.provides.includes(name)));
  const without = able.filter(({ modules }) => !modules.some((module) => module.name === name && module.is_running));
  return [
    without.length > 0 && order("Copy", () => askToStart(name, without)),
    able.length > 0 && order("Move", () => askToMove(name, able)),
    order("Retire", () => askToRetire(name, engine)),
  ];
}

/** @param {Engine[]} engines */
function drawChoices(engines) {
  return engines.map(({ id, title }, index) => {
    const input = make("input", { type: "radio", name: "engine", value: id, checked: index === 0 });
    return make("label", "choice", input, isolated(title), make("small", "hash", shortId(id)));
  });
}

/**
 * @param {string} name
 * @param {Engine[]} engines
 */
function askToStart(name, engines) {
  const words = "It goes on running wherever it runs now. A script is copied from there with its state.";
  ask({
    title: `Start ${name}?`,
    content: [make("p", {}, words), ...drawChoices(engines)],
    answer: "Start",
    act: (value) => orderModule("start", name, value("engine")),
  });
}

/**
 * @param {string} name
 * @param {Engine[]} engines
 */
function askToMove(name, engines) {
  ask({
    title: `Move ${name}?`,
    content: [make("p", {}, "It starts on this engine, and is then retired on every other."), ...drawChoices(engines)],
    answer: "Move",
    act: (value) => orderModule("move", name, value("engine")),
  });
}

/**
 * @param {string} name
 * @param {Engine} engine
 */
function askToRetire(name, { id, title }) {
  ask({
    title: `Retire ${name}?`,
    content: [make("p", {}, "It stops on ", isolated(title), ". Calls to it fail unless it runs on another engine.")],
    answer: "Retire",
    manner: "grave",
    act: () => orderModule("retire", name, id),
  });
}
