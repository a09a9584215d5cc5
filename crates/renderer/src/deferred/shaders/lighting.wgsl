// Deferred shading: each pixel of the G-buffer is lit once, in a compute pass.

@group(1) @binding(0) var albedos: texture_2d<f32>;
@group(1) @binding(1) var normals: texture_2d<f32>;
@group(1) @binding(2) var emissions: texture_2d<f32>;
@group(1) @binding(3) var depths: texture_2d<f32>;
@group(1) @binding(4) var lit: texture_storage_2d<rgba16float, write>;

// Anything deeper is the sky.
const SKY_METRES = 1e6;

fn metres_at(pixel: vec2f) -> f32 {
    return metres_deep(textureLoad(depths, vec2u(clamp(pixel, vec2f(0.0), frame.size.xy - 1.0)), 0).r);
}

fn surface_at(pixel: vec2f) -> Surface {
    let texel = vec2u(pixel);
    return unpack_surface(GBuffer(textureLoad(albedos, texel, 0), textureLoad(normals, texel, 0), textureLoad(emissions, texel, 0)));
}

const SSAO_METRES = 0.7;
const SSAO_TAPS = 12;

// Screen-space ambient occlusion. The pattern is fixed: noise would cost bitrate.
fn ambient_visibility(pixel: vec2f, metres: f32, normal: vec3f) -> f32 {
    let here = ray_through(pixel) * metres;
    let radius = min(SSAO_METRES * frame.focal_pixels / metres, frame.size.y * 0.08);
    var occluded = 0.0;
    for (var tap = 0; tap < SSAO_TAPS; tap++) {
        let angle = f32(tap) * 2.4;
        let other = floor(pixel + vec2f(cos(angle), sin(angle)) * radius * (f32(tap) + 1.5) / f32(SSAO_TAPS)) + 0.5;
        let offset = ray_through(other) * metres_at(other) - here;
        let gap = length(offset) + 1e-3;
        occluded += saturate(dot(offset, normal) / gap - 0.2) * saturate(2.0 - gap / SSAO_METRES);
    }
    return max(1.0 - 2.2 * occluded / f32(SSAO_TAPS), 0.3);
}

fn backdrop(pixel: vec2f) -> vec3f {
    return mix(vec3f(0.34, 0.54, 0.75), vec3f(0.74, 0.76, 0.74), pixel.y / frame.size.y);
}

@compute @workgroup_size(8, 8)
fn light(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2f(id.xy) + 0.5;
    if any(pixel > frame.size.xy) {
        return;
    }
    let ray = ray_through(pixel);
    let direction = normalize(ray);
    var metres = metres_at(pixel);
    var shaded = Shaded(vec3f(0.0), 1.0);
    var is_pond = false;
    if metres < SKY_METRES {
        var surface = surface_at(pixel);
        if has(SSAO) && metres < 80.0 {
            surface.occlusion *= ambient_visibility(pixel, metres, surface.normal);
        }
        shaded = shade(surface, frame.eye + ray * metres, -direction, pixel);
        is_pond = has(HAS_WATER) && surface.kind == WATER;
    }
    var color = shaded.color;
    let to_water = (frame.water_level - frame.eye.y) / min(ray.y, -1e-6);
    let is_submerged = has(HAS_WATER) && ray.y < 0.0 && to_water > 0.0 && to_water < min(metres, SKY_METRES) && frame.water_level > -SKY_METRES;
    if is_submerged {
        color = through_water(shaded, (metres - to_water) * length(ray), (metres - to_water) * -ray.y);
        metres = to_water;
    }
    if is_submerged || is_pond {
        color = water_surface(color, frame.eye + ray * metres, direction, shaded.sunlit, pixel);
    }
    if metres < SKY_METRES {
        color = through_haze(color, direction, metres * length(ray));
    } else {
        color = select(sky(direction), backdrop(pixel), has(BACKDROP));
    }
    textureStore(lit, id.xy, vec4f(min(color, vec3f(64.0)), 1.0));
}
