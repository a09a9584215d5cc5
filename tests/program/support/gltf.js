// Small glTF 2.0 files, made from a box 1 m wide and 2 m tall.

const [FLOAT, UNSIGNED_SHORT] = [5126, 5123];
const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4 };

export const BOX_TRIANGLES = 12;

/** Four corners for each face, counter-clockwise from outside. */
const CORNERS = [0, 1, 2].flatMap((axis) =>
  [1, -1].flatMap((side) =>
    [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([across, up]) => {
      const onAxis = (values) => [0, 1, 2].map((index) => values[(index - axis + 3) % 3]);
      const [x, y, z] = onAxis([side, across * side, up]);
      return { position: [x / 2, y + 1, z / 2], normal: onAxis([side, 0, 0]) };
    }),
  ),
);
const INDICES = [0, 4, 8, 12, 16, 20].flatMap((first) => [0, 1, 2, 0, 2, 3].map((corner) => first + corner));

export class Box {
  json = { asset: { version: "2.0" }, scenes: [{ nodes: [0] }], nodes: [{ mesh: 0 }], accessors: [], bufferViews: [] };
  bytes = Buffer.alloc(0);
  #corners;
  #primitive = { attributes: {} };

  /** `copies` repeats the triangles of an indexed box. */
  constructor({ indexed = true, normals = true, copies = 1 } = {}) {
    this.#corners = indexed ? CORNERS : INDICES.map((index) => CORNERS[index]);
    this.json.meshes = [{ primitives: [this.#primitive] }];
    this.#attribute("POSITION", "VEC3", ({ position }) => position);
    Object.assign(this.json.accessors[0], { min: [-0.5, 0, -0.5], max: [0.5, 2, 0.5] });
    if (normals) this.#attribute("NORMAL", "VEC3", ({ normal }) => normal);
    if (indexed) this.#primitive.indices = this.#accessor("SCALAR", Array(copies).fill(INDICES).flat(), UNSIGNED_SHORT);
  }

  /** Covers it with a PNG's bytes, or with the image at a relative path. */
  textured(image) {
    this.#attribute("TEXCOORD_0", "VEC2", ({ position: [x, y] }) => [x + 0.5, y / 2]);
    this.#primitive.material = 0;
    return this.with({
      images: [typeof image === "string" ? { uri: image } : { bufferView: this.#view(image), mimeType: "image/png" }],
      textures: [{ source: 0 }],
      materials: [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 }, metallicFactor: 0 } }],
    });
  }

  /** Gives it two joints, and an animation "Bow" that tips its top over within a second. */
  skinned() {
    this.#attribute("JOINTS_0", "VEC4", ({ position: [, y] }) => [y > 1 ? 1 : 0, 0, 0, 0], UNSIGNED_SHORT);
    this.#attribute("WEIGHTS_0", "VEC4", () => [1, 0, 0, 0]);
    const input = this.#accessor("SCALAR", [0, 1]);
    Object.assign(this.json.accessors[input], { min: [0], max: [1] });
    const output = this.#accessor("VEC4", [0, 0, 0, 1, 0, 0, Math.sin(0.4), Math.cos(0.4)]);
    const channels = [{ sampler: 0, target: { node: 2, path: "rotation" } }];
    return this.with({
      scenes: [{ nodes: [0, 1] }],
      nodes: [{ mesh: 0, skin: 0 }, { children: [2] }, {}],
      skins: [{ joints: [1, 2] }],
      animations: [{ name: "Bow", samplers: [{ input, output }], channels }],
    });
  }

  /** Replaces parts of its JSON. */
  with(parts) {
    Object.assign(this.json, parts);
    return this;
  }

  /** As text, with its bytes at `uri`, or else within it. */
  gltf(uri = `data:application/octet-stream;base64,${this.bytes.toString("base64")}`) {
    return JSON.stringify({ ...this.json, buffers: [{ uri, byteLength: this.bytes.length }] });
  }

  glb() {
    const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
    const chunk = (kind, bytes) => Buffer.concat([words(bytes.length), Buffer.from(kind), bytes]);
    const text = JSON.stringify({ ...this.json, buffers: [{ byteLength: this.bytes.length }] });
    const body = Buffer.concat([chunk("JSON", padded(Buffer.from(text), " ")), chunk("BIN\0", this.bytes)]);
    return Buffer.concat([Buffer.from("glTF"), words(2, body.length + 12), body]);
  }

  #attribute(name, type, valuesOf, componentType) {
    this.#primitive.attributes[name] = this.#accessor(type, this.#corners.flatMap(valuesOf), componentType);
  }

  #accessor(type, values, componentType = FLOAT) {
    const { buffer } = (componentType === FLOAT ? Float32Array : Uint16Array).from(values);
    const bufferView = this.#view(Buffer.from(buffer));
    return this.json.accessors.push({ bufferView, componentType, type, count: values.length / WIDTHS[type] }) - 1;
  }

  #view(bytes) {
    const byteOffset = this.bytes.length;
    this.bytes = padded(Buffer.concat([this.bytes, bytes]), 0);
    return this.json.bufferViews.push({ buffer: 0, byteOffset, byteLength: bytes.length }) - 1;
  }
}

function padded(bytes, filler) {
  return Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, filler)]);
}
