// The manual leads nowhere that does not exist: no missing page or heading, and no unknown command or flag.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { assertExit, run } from "../support/program.js";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const BLOCK = /^ *```(\w*)\n(.*?)^ *```/gms;

const pagesIn = (folder) => readdirSync(join(PROJECT, folder)).filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
const PAGES = ["README.md", ...pagesIn("docs"), ...pagesIn("docs/reference")];

const textOf = (page) => readFileSync(join(PROJECT, page), "utf8");
const proseOf = (page) => textOf(page).replace(BLOCK, "");
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);

/** As GitHub names them. */
function anchorsOf(page) {
  return captures(proseOf(page), /^#+ (.*)/gm).map((heading) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

/** The relative links of a page, with their paths from the project's folder. */
function linksOf(page) {
  return captures(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).map((link) => {
    const [path, anchor] = link.split("#");
    return { link, anchor, target: path ? join(dirname(page), path) : page };
  });
}

/** The words after each `realmcast` that begins a command, in a block of shell or between backticks. */
function commandsOf(page) {
  const shell = [...textOf(page).matchAll(BLOCK)].filter(([, language]) => language === "sh").map(([, , code]) => code.replaceAll("\\\n", " "));
  const code = [...shell, ...captures(proseOf(page), /`([^`]+)`/g).map((span) => span.replaceAll("\n", " "))].join("\n");
  return captures(code, /(?:^ *(?:\w+=\S* )*|&& |\()realmcast ([^\n#|&>)]+)/gm).map((line) => line.trim().split(/\s+/));
}

const helps = new Map();

async function helpOf(path) {
  const name = path.join(" ");
  if (!helps.has(name)) helps.set(name, assertExit(await run([...path, "--help"]), 0).output);
  return helps.get(name);
}

/** Those of `words` that are neither a command nor one of its flags. Other arguments pass. */
async function unknownIn(words) {
  const path = [];
  for (const word of words) {
    const commands = /^Commands:\n((?: .*\n)+)/m.exec(await helpOf(path))?.[1];
    if (!commands || !/^[a-z-]+$/.test(word) || word.startsWith("-")) break;
    if (!captures(commands, /^ {2}([\w-]+)/gm).includes(word)) return [word];
    path.push(word);
  }
  const flags = captures(await helpOf(path), /^ {2,6}(?:-\w, )?(--[\w-]+)/gm);
  return captures(words.join(" "), /(?:^|[ [])(--[\w-]+)/g).filter((flag) => !flags.includes(flag));
}

test("every link leads to a file, and to a heading if it names one", () => {
  const isBroken = ({ target, anchor }) => !existsSync(join(PROJECT, target)) || (anchor && !anchorsOf(target).includes(anchor));

  assert.deepEqual(PAGES.flatMap((page) => linksOf(page).filter(isBroken).map(({ link }) => `${page}: ${link}`)), []);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ target }) => target);

  assert.deepEqual(PAGES.filter((page) => page !== "README.md" && !linked.includes(page)), []);
});

test("every command and flag is in the program's help", async () => {
  const commands = PAGES.flatMap((page) => commandsOf(page).map((words) => ({ page, words })));
  assert.ok(commands.length > 50, `only ${commands.length} commands were found`);

  const faults = [];
  for (const { page, words } of commands) {
    for (const word of await unknownIn(words)) faults.push(`${page}: ${word}, in "realmcast ${words.join(" ")}"`);
  }

  assert.deepEqual(faults, []);
});
