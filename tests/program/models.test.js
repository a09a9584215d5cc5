// A studio's glTF models, through `content preview`.

import assert from "node:assert/strict";
import { existsSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { decodeFrames, difference, plainPng } from "./support/ffmpeg.js";
import { BOX_TRIANGLES, Box } from "./support/gltf.js";
import { NEEDS_SAMPLES, sample } from "./support/samples.js";

/** Shares of the picture. */
const [SAME, CHANGED] = [0.005, 0.02];

const glb = (box) => scratchFile("box.glb", box.glb());

async function preview(model, ...flags) {
  const out = scratchFile("preview.png");
  const result = await resultOf(["content", "preview", model, "--out", out, "--size", "256x256", ...flags]);
  return { ...result, picture: decodeFrames(out)[0] };
}

/** The share of a picture in which one channel outshines the others. */
function shareOf(channel, { picture }) {
  const leads = (pixel) => pixel.every((level, other) => other === channel || pixel[channel] > level + 50);
  return picture.filter(leads).length / picture.length;
}

test("a box looks the same as .glb or .gltf, indexed or not, with normals or without", async () => {
  const box = new Box();
  const { picture } = await preview(glb(box));
  const forms = {
    embedded: scratchFile("box.gltf", box.gltf()),
    "with a .bin": join(scratchFolder({ "box.gltf": box.gltf("my%20box.bin"), "my box.bin": box.bytes }), "box.gltf"),
    "without indices": glb(new Box({ indexed: false })),
    "without normals": glb(new Box({ normals: false })),
    "without either": glb(new Box({ indexed: false, normals: false })),
  };

  for (const [form, path] of Object.entries(forms)) {
    const shown = await preview(path);
    assert.deepEqual([shown.triangles, shown.joints, shown.animations], [BOX_TRIANGLES, 0, []], form);
    assert.ok(difference(picture, shown.picture) < SAME, form);
  }
});

test("a child node follows its parent", async () => {
  const scene = (roots, nodes) => preview(glb(new Box().with({ scenes: [{ nodes: roots }], nodes })));
  const arm = { mesh: 0, translation: [1, 0, 0] };

  const nested = await scene([0, 1], [{ mesh: 0 }, { translation: [0, 2, 0], children: [2] }, arm]);

  const flattened = await scene([0, 1], [{ mesh: 0 }, { mesh: 0, translation: [1, 2, 0] }]);
  const orphaned = await scene([0, 1], [{ mesh: 0 }, arm]);
  assert.equal(nested.triangles, 2 * BOX_TRIANGLES);
  assert.ok(difference(nested.picture, flattened.picture) < SAME);
  assert.ok(difference(nested.picture, orphaned.picture) > CHANGED);
});

test("a model is framed to fit, whatever its size and place", async () => {
  const painted = (node) => preview(glb(new Box().textured(plainPng("red")).with({ nodes: [{ mesh: 0, ...node }] })));

  for (const node of [{ scale: [0.01, 0.01, 0.01] }, { scale: [100, 100, 100] }, { translation: [40, -30, 9] }]) {
    const share = shareOf(0, await painted(node));
    assert.ok(share > 0.1 && share < 0.7, `${JSON.stringify(node)} fills ${share} of the picture`);
  }
});

test("a texture colours the model, from within the file or beside it", async () => {
  const folder = scratchFolder({ "box.gltf": new Box().textured("art/skin.png").gltf(), "art/skin.png": plainPng("lime") });

  const red = await preview(glb(new Box().textured(plainPng("red"))));
  const green = await preview(join(folder, "box.gltf"));

  assert.ok(shareOf(0, red) > 0.1 && shareOf(0, green) < SAME);
  assert.ok(shareOf(1, green) > 0.1 && shareOf(1, red) < SAME);
});

test("an animation moves a skin as time passes", async () => {
  const model = glb(new Box().skinned());

  const rest = await preview(model);
  const start = await preview(model, "--animation", "Bow");
  const bowed = await preview(model, "--animation", "Bow", "--time", 0.9);

  assert.deepEqual([rest.joints, rest.animations], [2, ["Bow"]]);
  assert.ok(difference(rest.picture, start.picture) < SAME);
  assert.ok(difference(rest.picture, bowed.picture) > CHANGED);
});

test("a misspelt animation is refused with the nearest one", async () => {
  const command = ["content", "preview", glb(new Box().skinned()), "--out", "box.png", "--animation", "Bouw"];

  assertRefused(await run(command), 2, '"Bouw"', '"Bow"');
});

test("an artist's knight is counted in full, and moves", NEEDS_SAMPLES, async () => {
  const knight = await preview(sample("models/Knight.glb"));
  const running = await preview(sample("models/Knight.glb"), "--animation", "Running_A", "--time", 0.3);

  assert.deepEqual([knight.triangles, knight.joints, knight.animations.length], [6952, 41, 76]);
  assert.ok(difference(knight.picture, running.picture) > CHANGED);
});

test("an artist's sword finds the files beside it", NEEDS_SAMPLES, async () => {
  const { triangles, joints, animations } = await preview(sample("models/sword_1handed.gltf"));

  assert.ok(triangles > 0);
  assert.deepEqual([joints, animations], [0, []]);
});

describe("a model is refused, with its file and the reason, when it", () => {
  const altered = (change, box = new Box()) => {
    change(box);
    return glb(box);
  };
  const grownTo = (bytes, path) => {
    truncateSync(path, bytes);
    return path;
  };
  const pointingAt = (uri) => {
    const box = new Box();
    return join(scratchFolder({ "art/box.gltf": box.gltf(uri), "outside.bin": box.bytes }), "art/box.gltf");
  };
  const FAULTS = [
    ["does not exist", "cannot be read", () => scratchFile("box.glb")],
    ["is empty", "not valid glTF", () => scratchFile("box.glb", "")],
    ["is a picture", "not valid glTF", () => scratchFile("box.glb", plainPng("red"))],
    ["is cut off in its header", "cut short", () => scratchFile("box.glb", new Box().glb().subarray(0, 10))],
    ["is cut off in its bytes", "cut short", () => scratchFile("box.glb", new Box().glb().subarray(0, -40))],
    ["is cut off in its text", "not valid glTF", () => scratchFile("box.gltf", new Box().gltf().slice(0, 200))],
    ["lacks its .bin", "absent.bin", () => pointingAt("absent.bin")],
    ["reaches out of its folder", "leaves", () => pointingAt("../outside.bin")],
    ["hides that it reaches out", "leaves", () => pointingAt("%2E%2E%2Foutside.bin")],
    ["reads past its bytes", "past the end", () => altered(({ json }) => (json.accessors[0].count = 999))],
    ["names a vertex that it lacks", "vert", () => altered(({ bytes }) => bytes.writeUInt16LE(999, bytes.length - 2))],
    ["has a vertex that is not a number", "finite", () => altered(({ bytes }) => bytes.writeFloatLE(NaN))],
    ["has a node within itself", "itself", () => glb(new Box().with({ nodes: [{ mesh: 0, children: [0] }] }))],
    ["names a joint that it lacks", "joint", () => glb(new Box().skinned().with({ skins: [{ joints: [1] }] }))],
    ["has half a texture", "image", () => glb(new Box().textured(plainPng("red").subarray(0, 50)))],
    ["is compressed", "KHR_draco", () => glb(new Box().with({ extensionsRequired: ["KHR_draco_mesh_compression"] }))],
    ["has too many triangles", "100000 triangles", () => glb(new Box({ copies: 9000 }))],
    ["has too large a texture", "4096", () => glb(new Box().textured(plainPng("red", "5000x2")))],
    ["is too large a file", "64 MiB", () => grownTo(65 << 20, glb(new Box()))],
  ];

  for (const [fault, reason, make] of FAULTS) {
    test(fault, async () => {
      const [model, out] = [make(), scratchFile("preview.png")];

      assertRefused(await run(["content", "preview", model, "--out", out]), 2, model, reason);
      assert.ok(!existsSync(out));
    });
  }
});
