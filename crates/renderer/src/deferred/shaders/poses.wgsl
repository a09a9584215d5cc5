// Blending clips into joints' matrices. The same as `Model::matrices`.
//
// An affine matrix is kept as its three rows, so that `point * rows` transforms a point.

struct Transform {
    translation: vec3f,
    parent: u32,
    rotation: vec4f,
    scale: vec3f,
    is_upper_body: u32,
}

// For a socket, `node` is a joint.
struct Joint {
    rows: mat3x4f,
    node: u32,
    reach: f32,
}

struct Pose {
    is_requested: atomic<u32>,
    palette: u32,
    // Where its nodes at rest start in `transforms`.
    rest: u32,
    nodes: u32,
    first_joint: u32,
    joints: u32,
    layer_count: u32,
    // Where a frame starts in `transforms`; then how far it is to the next, in two bytes, and the two weights.
    layers: array<vec2u, 4>,
}

@group(0) @binding(9) var<storage> transforms: array<Transform>;
@group(0) @binding(10) var<storage> joints: array<Joint>;
@group(0) @binding(11) var<storage, read_write> poses: array<Pose>;
@group(0) @binding(12) var<storage, read_write> palettes: array<mat3x4f>;

fn rotated(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

fn affine(translation: vec3f, rotation: vec4f, scale: vec3f) -> mat3x4f {
    let x = rotated(rotation, vec3f(scale.x, 0.0, 0.0));
    let y = rotated(rotation, vec3f(0.0, scale.y, 0.0));
    let z = rotated(rotation, vec3f(0.0, 0.0, scale.z));
    return transpose(mat4x3f(x, y, z, translation));
}

fn product(outer: mat3x4f, inner: mat3x4f) -> mat3x4f {
    return mat4x4f(inner[0], inner[1], inner[2], vec4f(0.0, 0.0, 0.0, 1.0)) * outer;
}

fn blend(one: Transform, other: Transform, share: f32) -> Transform {
    let nearer = select(other.rotation, -other.rotation, dot(one.rotation, other.rotation) < 0.0);
    let rotation = normalize(mix(one.rotation, nearer, share));
    return Transform(mix(one.translation, other.translation, share), one.parent, rotation, mix(one.scale, other.scale, share), one.is_upper_body);
}

// Each joint climbs to the root by itself, so that none waits for another.
fn joint_matrix(pose: u32, joint: u32) -> mat3x4f {
    var rows = joints[poses[pose].first_joint + joint].rows;
    var node = joints[poses[pose].first_joint + joint].node;
    while node != NONE {
        var local = transforms[poses[pose].rest + node];
        for (var index = 0u; index < poses[pose].layer_count; index++) {
            let layer = poses[pose].layers[index];
            let between = blend(transforms[layer.x + node], transforms[layer.x + poses[pose].nodes + node], unpack2x16unorm(layer.y).x);
            let weights = unpack4x8unorm(layer.y).zw;
            local = blend(local, between, select(weights.x, weights.y, local.is_upper_body != 0u));
        }
        rows = product(affine(local.translation, local.rotation, local.scale), rows);
        node = local.parent;
    }
    return rows;
}
