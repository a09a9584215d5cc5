// Parses chat input: plain text, and slash commands.

/** @import { ChatChannel, Command, SocialRequest } from "../generated/channel.js" */

/**
 * @typedef {object} ChatContext
 * @property {string[]} names Those that the page has seen, which need no quotes for their spaces.
 * @property {string | null} target The player who is targeted, and is meant where a name is left out.
 * @property {string | null} whisperer The last who whispered.
 *
 * @typedef {{command: Command} | {problem: string} | {help: string[]}} ParsedInput
 */

const MAX_CHAT_CHARACTERS = 300;
const TOO_LONG = { problem: `A line holds at most ${MAX_CHAT_CHARACTERS} characters.` };

const HELP = [
  "/s nearby, /z zone, /p party, /g guild: say something there",
  "/w NAME TEXT whispers, and /r TEXT replies",
  "/invite NAME, /kick NAME, /leave: your party",
  "/guild found NAME, /guild invite NAME, /guild kick NAME, /guild leave",
  "/accept or /decline an invitation",
  "/trade NAME, /ignore NAME, /unignore NAME",
  "/report NAME REASON tells the game masters",
  "/stuck returns you to safety",
  "This realm may have emotes, such as /wave, and commands of its own.",
  'Put a name with spaces in "quotes". Without a name, your target is meant.',
];

/** @type {Map<string, ChatChannel>} */
const CHANNELS = new Map([
  ["s", "nearby"],
  ["say", "nearby"],
  ["z", "zone"],
  ["zone", "zone"],
  ["p", "party"],
  ["party", "party"],
  ["g", "guild"],
]);

/**
 * @param {string} line Trimmed, and not empty.
 * @param {ChatContext} context
 * @returns {ParsedInput}
 */
export function parseChatInput(line, context) {
  const [word, rest] = line.startsWith("/") ? firstWord(line.slice(1)) : ["s", line];
  const verb = word.toLowerCase();
  const channel = CHANNELS.get(verb);
  if (channel) return withText(rest, `/${verb} TEXT`, (text) => ({ say: { channel, text } }));

  /** @type {(command: (name: string) => Command) => ParsedInput} */
  const named = (command) => withName(rest, context.target, `/${verb} NAME`, command);
  switch (verb) {
    case "w":
    case "whisper": {
      const [to, remainder] = leadingName(rest, context.names);
      return withText(remainder, "/w NAME TEXT", (text) => ({ whisper: { to, text } }));
    }
    case "r":
    case "reply": {
      const to = context.whisperer;
      return to
        ? withText(rest, "/r TEXT", (text) => ({ whisper: { to, text } }))
        : { problem: "Nobody has whispered to you." };
    }
    case "report": {
      const [name, remainder] = leadingName(rest, context.names);
      return withText(remainder, "/report NAME REASON", (reason) => ({ report: { name, reason } }));
    }
    case "invite":
      return named((name) => ({ company: { invite_to_party: { name } } }));
    case "kick":
      return named((name) => ({ company: { remove_from_party: { name } } }));
    case "ignore":
      return named((name) => ({ company: { ignore: { name } } }));
    case "unignore":
      return named((name) => ({ company: { unignore: { name } } }));
    case "trade":
      return named((name) => ({ trade: { with: name } }));
    case "leave":
      return { command: { company: "leave_party" } };
    case "accept":
    case "decline":
      return { command: { company: { answer: { accept: verb === "accept" } } } };
    case "guild":
      return parseGuildCommand(rest, context.target);
    case "stuck":
      return { command: "recall" };
    case "help":
      return { help: HELP };
    case "":
      return { problem: "A command's name comes right after the slash. /help lists them." };
    default:
      // Only the world knows which commands its scripts have added.
      return isTooLong(line) ? TOO_LONG : { command: { script: { name: verb, text: rest } } };
  }
}

/**
 * @param {string} line
 * @param {string | null} target
 * @returns {ParsedInput}
 */
function parseGuildCommand(line, target) {
  const [verb, rest] = firstWord(line);
  switch (verb.toLowerCase()) {
    case "found":
    case "create":
      return withName(rest, null, "/guild found NAME", (name) => ({ company: { found_guild: { name } } }));
    case "invite":
      return withName(rest, target, "/guild invite NAME", (name) => ({ company: { invite_to_guild: { name } } }));
    case "kick":
      return withName(rest, target, "/guild kick NAME", (name) => ({ company: { remove_from_guild: { name } } }));
    case "leave":
      // "/guild leave me alone" was meant as talk.
      if (rest === "") return { command: { company: "leave_guild" } };
  }
  return { problem: "Write /guild found, invite, kick or leave. To talk to your guild, write /g TEXT." };
}

/**
 * @param {string} text
 * @param {string} usage
 * @param {(text: string) => SocialRequest} request
 * @returns {ParsedInput}
 */
function withText(text, usage, request) {
  if (text === "") return { problem: `Write it like this: ${usage}` };
  return isTooLong(text) ? TOO_LONG : { command: { company: request(text) } };
}

/** @param {string} text */
function isTooLong(text) {
  return [...text].length > MAX_CHAT_CHARACTERS;
}

/**
 * @param {string} text All of which is the name.
 * @param {string | null} fallback
 * @param {string} usage
 * @param {(name: string) => Command} command
 * @returns {ParsedInput}
 */
function withName(text, fallback, usage, command) {
  const name = (quoted(text)?.[0] ?? text) || fallback;
  return name ? { command: command(name) } : { problem: `Write it like this: ${usage}` };
}

/**
 * The name that `text` begins with, and the rest: one in quotes, the longest known one, or one word.
 * @param {string} text
 * @param {string[]} names
 * @returns {[string, string]}
 */
function leadingName(text, names) {
  const leads = (/** @type {string} */ name) =>
    `${text} `.slice(0, name.length + 1).toLowerCase() === `${name} `.toLowerCase();
  const [known] = names.filter(leads).sort((one, other) => other.length - one.length);
  return quoted(text) ?? (known ? [known, text.slice(known.length).trim()] : firstWord(text));
}

/**
 * A phone's keyboard may curl the quotes.
 * @param {string} text
 * @returns {[string, string] | null}
 */
function quoted(text) {
  const [, name, rest = ""] = /^["“„«]([^"“”»]+)["“”»](.*)$/s.exec(text) ?? [];
  return name ? [name.trim(), rest.trim()] : null;
}

/**
 * @param {string} text
 * @returns {[string, string]}
 */
function firstWord(text) {
  const [word = ""] = text.split(/\s/, 1);
  return [word, text.slice(word.length).trim()];
}
