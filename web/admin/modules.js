// What runs on each engine, and the actions that start, move and retire a module.

import { showDialog } from "../dialog.js";
import { bidiIsolated, button, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { controlModule } from "./api.js";
import { badge, formatMicroseconds, note, pluralize, shortId } from "./widgets.js";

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
    make("div", "spread", make("h3", {}, bidiIsolated(title)), make("small", "hash", shortId(id))),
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
      make("div", "row module-actions", ...drawActions(module, engine, engines)),
    ),
    ...routines.map(drawRoutine),
    problem && make("small", "bad", bidiIsolated(problem)),
  );
}

/** @param {Routine} routine */
function drawRoutine({ name, period_ms: periodMs, runs, overruns }) {
  const late = make("span", overruns > 0 ? "warning" : "", `${formatNumber(overruns)} of ${pluralize(runs, "run")} overran`);
  return make("small", {}, bidiIsolated(name), ` every ${formatMicroseconds(periodMs * 1000)}: `, late);
}

/**
 * Only scripts, and the built-in modules that an engine provides, have actions.
 * @param {Module} module
 * @param {Engine} engine
 * @param {Engine[]} engines
 */
function drawActions({ name, is_script: isScript, is_running: isRunning }, engine, engines) {
  /** @type {(label: string, onPress: () => void) => HTMLElement} */
  const action = (label, onPress) => button(label, onPress, { ariaLabel: `${label} ${name} on ${shortId(engine.id)}` });
  if (!isScript && !engine.provides.includes(name)) return [];
  if (!isRunning) return [action("Start", () => askToStart(name, [engine]))];

  const others = engines.filter((other) => other !== engine);
  const capable = others.filter((other) => (isScript ? other.hosts_scripts : other.provides.includes(name)));
  const notRunning = capable.filter(({ modules }) => !modules.some((module) => module.name === name && module.is_running));
  return [
    notRunning.length > 0 && action("Copy", () => askToStart(name, notRunning)),
    capable.length > 0 && action("Move", () => askToMove(name, capable)),
    action("Retire", () => askToRetire(name, engine)),
  ];
}

/** @param {Engine[]} engines */
function drawChoices(engines) {
  return engines.map(({ id, title }, index) => {
    const input = make("input", { type: "radio", name: "engine", value: id, checked: index === 0 });
    return make("label", "choice", input, bidiIsolated(title), make("small", "hash", shortId(id)));
  });
}

/**
 * @param {string} name
 * @param {Engine[]} engines
 */
function askToStart(name, engines) {
  const text = "It goes on running wherever it runs now. A script is copied from there with its state.";
  showDialog({
    title: `Start ${name}?`,
    content: [make("p", {}, text), ...drawChoices(engines)],
    submitLabel: "Start",
    onSubmit: (value) => controlModule("start", name, value("engine")),
  });
}

/**
 * @param {string} name
 * @param {Engine[]} engines
 */
function askToMove(name, engines) {
  showDialog({
    title: `Move ${name}?`,
    content: [make("p", {}, "It starts on this engine, and is then retired on every other."), ...drawChoices(engines)],
    submitLabel: "Move",
    onSubmit: (value) => controlModule("move", name, value("engine")),
  });
}

/**
 * @param {string} name
 * @param {Engine} engine
 */
function askToRetire(name, { id, title }) {
  showDialog({
    title: `Retire ${name}?`,
    content: [make("p", {}, "It stops on ", bidiIsolated(title), ". Calls to it fail unless it runs on another engine.")],
    submitLabel: "Retire",
    kind: "destructive",
    onSubmit: () => controlModule("retire", name, id),
  });
}
