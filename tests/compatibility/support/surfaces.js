// What people script against, as lines: one for each name that must go on existing.

import { assertExit, run } from "../../support/program.js";
import { Realm } from "../../support/realm.js";

/** By the name of the snapshot. */
export const SURFACES = {
  "command-line": async () => tidy(await linesOfCommand([], [])),
  api: async () => tidy(linesOfApi(await openApiDocument())),
};

export const snapshotOf = (name) => new URL(`../snapshots/${name}.txt`, import.meta.url);

const tidy = (lines) => [...new Set(lines)].sort();

/** A command, its flags and the commands under it. The flags of every command are listed once, at the top. */
async function linesOfCommand(words, shared) {
  const { output } = assertExit(await run([...words, "--help"]), 0);
  const name = ["realmcast", ...words].join(" ");
  const flags = [...output.matchAll(/^ {2,6}(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => flag);
  const commands = /^Commands:\n((?: .*\n)+)/m.exec(output)?.[1].match(/(?<=^ {2})[\w-]+/gm) ?? [];
  const lines = [name, ...flags.filter((flag) => !shared.includes(flag)).map((flag) => `${name} ${flag}`)];
  for (const command of commands.filter((word) => word !== "help")) {
    lines.push(...(await linesOfCommand([...words, command], words.length === 0 ? flags : shared)));
  }
  return lines;
}

async function openApiDocument() {
  const realm = await Realm.start({ flags: ["--no-render"] });
  return (await realm.api("openapi.json").finally(() => realm.stop())).body;
}

/** Fields go by their place in a body, since no client sees the name of a schema. */
function linesOfApi({ paths, components }) {
  function* fields(schema, place, within = []) {
    if (schema.$ref) {
      const name = schema.$ref.split("/").at(-1);
      if (!within.includes(name)) yield* fields(components.schemas[name], place, [...within, name]);
      return;
    }
    yield place;
    for (const value of schema.enum ?? []) yield `${place} = ${value}`;
    for (const [name, field] of Object.entries(schema.properties ?? {})) yield* fields(field, `${place}.${name}`, within);
    for (const item of [schema.items, schema.additionalProperties]) if (item) yield* fields(item, `${place}[]`, within);
    for (const part of [schema.oneOf, schema.anyOf, schema.allOf].flatMap((parts) => parts ?? [])) yield* fields(part, place, within);
  }
  const bodies = (message, place) => Object.values(message?.content ?? {}).flatMap(({ schema = {} }) => [...fields(schema, place)]);

  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters = [], requestBody, responses }]) => {
      const route = `${path} ${method.toUpperCase()}`;
      // Every error has the same fields, which are therefore listed once.
      const placeOf = (status) => (status < 400 ? `${route} ${status}` : "problem");
      return [
        route,
        ...parameters.map((parameter) => `${route} ${parameter.in} ${parameter.name}`),
        ...bodies(requestBody, `${route} request`),
        ...Object.entries(responses).flatMap(([status, answer]) => [placeOf(status), ...bodies(answer, placeOf(status))]),
      ];
    }),
  );
}
