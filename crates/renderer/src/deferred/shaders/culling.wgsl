// Frustum culling and levels of detail, for every pass of every view at once.
//
// `cull` counts the instances in each bucket, which is one level of one mesh, and lists the poses that
// they need. `pose` computes those. `allocate` gives each bucket its room and writes its draws, and
// `scatter` fills that room.

struct Instance {
    position: vec3f,
    scale: f32,
    rotation: vec4f,
    // For one of a crowd, its velocity. For a prop, its width, its height and how far it is drawn.
    extra: vec3f,
    id: u32,
    // The flags, and the hit flash in the top byte.
    flags: u32,
    mesh: u32,
    pose: u32,
    // For what is held: a position in `joints`, and the holder's pose.
    socket: u32,
    holder_pose: u32,
}

struct Mesh {
    centre: vec3f,
    radius: f32,
    errors: array<f32, 6>,
    first_bucket: u32,
    levels: u32,
}

struct Job {
    planes: array<vec4f, 6>,
    eye: vec3f,
    ahead_seconds: f32,
    subject: vec3f,
    // Whether it is for a camera, from which props give way and fade.
    is_camera: u32,
    // Metres, and metres for each metre from the eye: that a level may stray, and the least radius that is drawn.
    error: vec2f,
    smallest: vec2f,
    first_bucket: u32,
    buckets: u32,
    first_counter: u32,
    first_command: u32,
    // Those of the crowd that the view draws itself, in order.
    replaced: array<u32, 64>,
}

// Up to 64 instances of one job.
struct Run {
    job: u32,
    first: u32,
    count: u32,
}

// One submesh of a bucket. A bucket's own entry has where its submeshes start and end in `first_index` and `indices`.
struct Draw {
    indices: u32,
    first_index: u32,
    first_vertex: u32,
    command: u32,
}

struct Command {
    indices: u32,
    instances: u32,
    first_index: u32,
    first_vertex: u32,
    first_instance: u32,
}

struct Counter {
    count: atomic<u32>,
    start: u32,
}

struct Counters {
    visible: atomic<u32>,
    poses: atomic<u32>,
    buckets: array<Counter>,
}

// What `cull` leaves for one instance, and an entry in the list of poses.
struct Verdict {
    counter: u32,
    rank: u32,
    poses: array<u32, 2>,
}

struct VisibleInstance {
    rows: mat3x4f,
    palette: u32,
    flags: u32,
}

@group(0) @binding(0) var<storage> instances: array<Instance>;
@group(0) @binding(1) var<storage> meshes: array<Mesh>;
@group(0) @binding(2) var<storage> draws: array<Draw>;
@group(0) @binding(3) var<storage> jobs: array<Job>;
@group(0) @binding(4) var<storage> runs: array<Run>;
@group(0) @binding(5) var<storage, read_write> counters: Counters;
@group(0) @binding(6) var<storage, read_write> verdicts: array<Verdict>;
@group(0) @binding(7) var<storage, read_write> visible: array<VisibleInstance>;
@group(0) @binding(8) var<storage, read_write> commands: array<Command>;

const NONE = 0xffffffffu;
const POSE_GROUPS = 512u;
const IN_CROWD = 2u;
const IS_PROP = 4u;
const GIVES_WAY = 8u;

fn is_replaced(job: u32, id: u32) -> bool {
    var index = 0u;
    for (var step = 32u; step > 0u; step >>= 1u) {
        index += select(0u, step, jobs[job].replaced[index + step] <= id);
    }
    return jobs[job].replaced[index] == id;
}

fn origin_of(instance: Instance, job: u32) -> vec3f {
    return instance.position + instance.extra * select(0.0, jobs[job].ahead_seconds, (instance.flags & IN_CROWD) != 0u);
}

// From 1 down to 0, as a prop gets too small or too far to be drawn. It shrinks away, and so never pops.
fn presence(instance: Instance, job: u32, metres: f32) -> f32 {
    let smallest = jobs[job].smallest.x + jobs[job].smallest.y * metres;
    let by_size = meshes[instance.mesh].radius * instance.scale / max(smallest, 1e-6) - 1.0;
    let by_range = select(1.0, (1.0 - metres / instance.extra.z) * 3.0, jobs[job].is_camera != 0u);
    return select(1.0, saturate(min(by_size, by_range) * 3.0), (instance.flags & IS_PROP) != 0u);
}

fn request(pose: u32) {
    if pose != NONE && atomicExchange(&poses[pose].is_requested, 1u) == 0u {
        let place = atomicAdd(&counters.poses, 1u);
        verdicts[place / 2u].poses[place % 2u] = pose;
    }
}

@compute @workgroup_size(64)
fn cull(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let run = runs[group.x];
    let place = group.x * 64u + lane;
    verdicts[place].counter = NONE;
    if lane >= run.count {
        return;
    }
    let job = run.job;
    let instance = instances[run.first + lane];
    let mesh = instance.mesh;
    let centre = origin_of(instance, job) + rotated(instance.rotation, meshes[mesh].centre) * instance.scale;
    // What is held may be anywhere within its holder's reach.
    let radius = meshes[mesh].radius * instance.scale + select(0.0, joints[instance.socket].reach * instance.scale, instance.socket != NONE);
    var inside = radius;
    for (var plane = 0; plane < 6; plane++) {
        inside = min(inside, dot(jobs[job].planes[plane], vec4f(centre, 1.0)) + radius);
    }
    let metres = distance(centre, jobs[job].eye);
    if inside < 0.0 || presence(instance, job, metres) <= 0.0 {
        return;
    }
    if (instance.flags & IN_CROWD) != 0u && is_replaced(job, instance.id) {
        return;
    }
    let error = (jobs[job].error.x + jobs[job].error.y * max(metres - radius, 0.0)) / instance.scale;
    var level = 0u;
    while level + 1u < meshes[mesh].levels && meshes[mesh].errors[level + 1u] <= error {
        level++;
    }
    let counter = jobs[job].first_counter + meshes[mesh].first_bucket + level;
    verdicts[place].counter = counter;
    verdicts[place].rank = atomicAdd(&counters.buckets[counter].count, 1u);
    request(instance.pose);
    request(instance.holder_pose);
}

@compute @workgroup_size(32)
fn pose(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let count = atomicLoad(&counters.poses);
    for (var place = group.x; place < count; place += POSE_GROUPS) {
        let pose = verdicts[place / 2u].poses[place % 2u];
        for (var joint = lane; joint < poses[pose].joints; joint += 32u) {
            palettes[poses[pose].palette + joint] = joint_matrix(pose, joint);
        }
    }
}

@compute @workgroup_size(64)
fn allocate(@builtin(global_invocation_id) id: vec3u) {
    let job = id.y;
    if id.x >= jobs[job].buckets {
        return;
    }
    let counter = jobs[job].first_counter + id.x;
    let count = atomicExchange(&counters.buckets[counter].count, 0u);
    var start = 0u;
    if count > 0u {
        start = atomicAdd(&counters.visible, count);
    }
    counters.buckets[counter].start = start;
    let bucket = draws[jobs[job].first_bucket + id.x];
    for (var index = 0u; index < bucket.indices; index++) {
        let draw = draws[jobs[job].first_bucket + bucket.first_index + index];
        commands[jobs[job].first_command + draw.command] = Command(draw.indices, count, draw.first_index, draw.first_vertex, start);
    }
}

// The share of its height that a prop keeps. The same as `Prop::seen_by`.
fn height_kept(instance: Instance, eye: vec3f, subject: vec3f) -> f32 {
    let boom = max(distance(eye.xz, subject.xz), 0.1);
    let back = (eye.xz - subject.xz) / boom;
    let offset = instance.position.xz - subject.xz;
    let behind = dot(offset, back);
    let sight_line = subject.y + 0.6 + (eye.y - subject.y) * (behind - instance.extra.x * 0.5) / boom;
    let aside = distance(offset, back * clamp(behind, 0.0, boom)) - instance.extra.x * 0.7;
    let height = instance.extra.y;
    let ramps = saturate(vec4f(behind - 0.5, 1.2 - aside, instance.position.y + height - sight_line, height - 2.6));
    return 1.0 - 0.82 * ramps.x * ramps.y * ramps.z * ramps.w;
}

@compute @workgroup_size(64)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = group.x * 64u + lane;
    if place == 0u {
        atomicStore(&counters.visible, 0u);
        atomicStore(&counters.poses, 0u);
    }
    let counter = verdicts[place].counter;
    if counter == NONE {
        return;
    }
    let job = runs[group.x].job;
    let instance = instances[runs[group.x].first + lane];
    let origin = origin_of(instance, job);
    var scale = vec3f(instance.scale);
    if jobs[job].is_camera != 0u {
        scale *= presence(instance, job, distance(origin, jobs[job].eye));
        if (instance.flags & GIVES_WAY) != 0u {
            scale.y *= max(height_kept(instance, jobs[job].eye, jobs[job].subject), 0.01);
        }
    }
    var rows = affine(origin, instance.rotation, scale);
    if instance.socket != NONE {
        let socket = joints[instance.socket];
        rows = product(product(rows, palettes[poses[instance.holder_pose].palette + socket.node]), socket.rows);
    }
    var palette = 0u;
    if instance.pose != NONE {
        palette = poses[instance.pose].palette;
    }
    visible[counters.buckets[counter].start + verdicts[place].rank] = VisibleInstance(rows, palette, instance.flags);
}
