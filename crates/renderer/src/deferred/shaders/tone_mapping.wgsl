// From light to the picture's colours: motion blur, bloom, and a curve that leaves alone what is not
// bright, as Khronos's PBR Neutral does.

@group(1) @binding(0) var lit: texture_2d<f32>;
@group(1) @binding(1) var bloom: texture_2d<f32>;
@group(1) @binding(2) var depths: texture_2d<f32>;
@group(1) @binding(3) var result: texture_storage_2d<rgba8unorm, write>;

const SHOULDER = 0.76;

fn tone_map(color: vec3f) -> vec3f {
    let peak = max(max(color.r, max(color.g, color.b)), SHOULDER);
    let room = 1.0 - SHOULDER;
    let mapped = 1.0 - room * room / (peak + room - SHOULDER);
    return mix(vec3f(mapped), color * mapped / peak, 1.0 / (0.15 * (peak - mapped) + 1.0));
}

fn to_srgb(color: vec3f) -> vec3f {
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

fn motion_blurred(pixel: vec2f, centre: vec3f) -> vec3f {
    let world = frame.eye + ray_through(pixel) * min(metres_deep(textureLoad(depths, vec2u(pixel), 0).r), 1e4);
    // The player moves with the camera, and so must not smear.
    let share = 0.5 * smoothstep(1.5, 4.0, distance(world, frame.subject + vec3f(0.0, 1.0, 0.0)));
    let velocity = (pixel_of(frame.last_view_projection * vec4f(world, 1.0)) - pixel) * share;
    let smear = velocity * min(1.0, 0.03 * frame.size.x / max(length(velocity), 0.001));
    var sum = centre;
    for (var tap = 0; tap < 6; tap++) {
        sum += textureSampleLevel(lit, clamping, (pixel + smear * (f32(tap) / 5.0 - 0.5)) / frame.size.xy, 0.0).rgb;
    }
    return sum / 7.0;
}

@compute @workgroup_size(8, 8)
fn tone_mapping(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2f(id.xy) + 0.5;
    if any(pixel > frame.size.xy) {
        return;
    }
    var color = textureLoad(lit, id.xy, 0).rgb;
    if has(MOTION_BLUR) {
        color = motion_blurred(pixel, color);
    }
    if has(BLOOM) {
        color += textureSampleLevel(bloom, clamping, pixel / frame.size.xy, 0.0).rgb * 0.7;
    }
    textureStore(result, id.xy, vec4f(to_srgb(tone_map(max(color, vec3f(0.0)))), 1.0));
}
