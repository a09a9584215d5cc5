// Reading the shadow maps: the sun's at several scales, the sky's, and the lights'.

@group(2) @binding(0) var near_shadows: texture_depth_2d;
@group(2) @binding(1) var middle_shadows: texture_depth_2d;
@group(2) @binding(2) var far_shadows: texture_depth_2d;
@group(2) @binding(3) var sky_shadows: texture_depth_2d;
@group(2) @binding(4) var crowd_shadows: texture_depth_2d;
@group(2) @binding(5) var actor_shadows: texture_depth_2d;
@group(2) @binding(6) var light_shadows: texture_depth_2d;
@group(2) @binding(7) var comparing: sampler_comparison;

// The share of the sky's light that is left under a roof, which stands for what bounces in.
const INDOORS = 0.3;

// Where a point is in a map, moved off its surface by a texel or two; and from 1 to 0, how far inside.
fn place_in(map: texture_depth_2d, index: u32, world: vec3f, normal: vec3f) -> vec4f {
    let into = frame.shadows[index];
    let texel_metres = 1.0 / max(length(transpose(into)[0].xyz) * f32(textureDimensions(map).x), 1e-6);
    let place = (into * vec4f(world + normal * texel_metres * 1.6, 1.0)).xyz;
    let outwards = abs(place - 0.5);
    return vec4f(place, saturate((0.495 - max(outwards.x, max(outwards.y, outwards.z))) * 20.0));
}

// Percentage-closer filtering, with four taps that are some texels apart.
fn filtered(map: texture_depth_2d, place: vec4f, texels: f32) -> f32 {
    let step = vec2f(texels, texels * 0.4) / f32(textureDimensions(map).x);
    let turned = vec2f(-step.y, step.x);
    return (textureSampleCompareLevel(map, comparing, place.xy + step, place.z)
        + textureSampleCompareLevel(map, comparing, place.xy - step, place.z)
        + textureSampleCompareLevel(map, comparing, place.xy + turned, place.z)
        + textureSampleCompareLevel(map, comparing, place.xy - turned, place.z)) / 4.0;
}

// The finer of two maps where it reaches, fading into the coarser.
fn cascade(fine: texture_depth_2d, coarse: texture_depth_2d, indices: vec2u, world: vec3f, normal: vec3f) -> f32 {
    let inner = place_in(fine, indices.x, world, normal);
    let outer = place_in(coarse, indices.y, world, normal);
    var lit = 1.0;
    if inner.w < 1.0 && outer.w > 0.0 {
        lit = mix(1.0, filtered(coarse, outer, 0.6), outer.w);
    }
    if inner.w > 0.0 {
        lit = mix(lit, filtered(fine, inner, 0.8), inner.w);
    }
    return lit;
}

fn sun_visibility(world: vec3f, normal: vec3f) -> f32 {
    // A mountain's shadow falls near and far alike.
    let far = place_in(far_shadows, 2u, world + frame.to_light * 24.0, normal);
    var lit = mix(1.0, textureSampleCompareLevel(far_shadows, comparing, far.xy, far.z), far.w);
    lit = min(lit, cascade(near_shadows, middle_shadows, vec2u(0u, 1u), world, normal));
    if lit > 0.0 {
        lit *= cascade(actor_shadows, crowd_shadows, vec2u(5u, 4u), world, normal);
    }
    return lit;
}

// From a map of the scenery as it is seen from straight above. It is read far enough before a wall that
// no tap falls behind it, above a floor and below a ceiling.
fn sky_visibility(world: vec3f, normal: vec3f) -> f32 {
    let place = place_in(sky_shadows, 3u, world + vec3f(0.0, clamp(normal.y * 1.5, -0.5, 0.5), 0.0), normal * vec3f(1.0, 0.0, 1.0));
    return mix(1.0, mix(INDOORS, 1.0, filtered(sky_shadows, place, 0.5)), place.w);
}

// A light has the six faces of a cube side by side, and two lights share a row.
fn light_visibility(light: Light, world: vec3f, normal: vec3f) -> f32 {
    let offset = world - light.position + normal * (0.02 + distance(world, light.position) * 0.015);
    let size = abs(offset);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let turned = select(select(offset.zxy, offset.yzx, axis == 1u), offset, axis == 0u);
    let metres = abs(turned.x);
    let face = f32(axis * 2u + u32(turned.x < 0.0));
    let corner = vec2f(face + 6.0 * (light.shadow_slot % 2.0), floor(light.shadow_slot / 2.0));
    let uv = (corner + clamp(turned.yz / metres * 0.5 + 0.5, vec2f(0.006), vec2f(0.994))) / vec2f(12.0, 16.0);
    let depth = light.range * (metres - light.shadow_near) / (metres * (light.range - light.shadow_near));
    return filtered(light_shadows, vec4f(uv, max(depth, 0.0), 1.0), 0.7);
}
