// Physically based shading, after Karis, "Real Shading in Unreal Engine 4".

// What one light of unit illuminance gives: Lambert's term, and GGX with Schlick's Fresnel.
fn direct_light(surface: Surface, view: vec3f, light: vec3f) -> vec3f {
    let half = normalize(view + light);
    let n_dot_l = saturate(dot(surface.normal, light));
    let n_dot_v = max(dot(surface.normal, view), 0.01);
    let n_dot_h = saturate(dot(surface.normal, half));
    // A sharper highlight would flicker from pixel to pixel.
    let alpha = max(surface.roughness * surface.roughness, 0.015);
    let peak = alpha / (n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / max(mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha), 0.01);
    let grazing = 1.0 - saturate(dot(view, half));
    let fresnel = mix(mix(vec3f(0.04), surface.albedo, surface.metal), vec3f(1.0), grazing * grazing * grazing * grazing * grazing);
    return (surface.albedo * (1.0 - surface.metal) + fresnel * min(peak * peak * visibility, 200.0)) * n_dot_l / PI;
}

// The share of the environment that a surface mirrors, by the fit in Karis's "Physically Based Shading on Mobile".
fn mirrored_share(surface: Surface, view: vec3f) -> vec3f {
    let fit = surface.roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * saturate(dot(surface.normal, view)))) * fit.x + fit.y;
    let terms = vec2f(-1.04, 1.04) * grazing + fit.zw;
    return mix(vec3f(0.04), surface.albedo, surface.metal) * terms.x + terms.y;
}

fn punctual_light(light: Light, surface: Surface, world: vec3f, view: vec3f) -> vec3f {
    let offset = light.position - world;
    let squared = max(dot(offset, offset), 1e-6);
    let towards = offset * inverseSqrt(squared);
    let reached = squared / (light.range * light.range);
    let cone = saturate(dot(light.direction, -towards) * light.cone.x + light.cone.y);
    var share = saturate(1.0 - reached * reached) * cone * cone / (squared + light.cone.z);
    if share > 0.0 && light.shadow_slot >= 0.0 {
        share *= light_visibility(light, world, surface.normal);
    }
    return direct_light(surface, view, towards) * light.intensity * share;
}

fn punctual_lights(surface: Surface, world: vec3f, view: vec3f, pixel: vec2f) -> vec3f {
    let tile = min(vec2u(pixel / frame.size.xy * 32.0), vec2u(31u));
    var mask = frame.light_masks[tile.x].xy & frame.light_masks[tile.y].zw;
    var sum = vec3f(0.0);
    while any(mask != vec2u(0u)) {
        let index = select(32u + firstTrailingBit(mask.y), firstTrailingBit(mask.x), mask.x != 0u);
        mask = select(vec2u(0u, mask.y & (mask.y - 1u)), vec2u(mask.x & (mask.x - 1u), mask.y), mask.x != 0u);
        sum += punctual_light(frame.lights[index], surface, world, view);
    }
    return sum;
}

struct Shaded {
    color: vec3f,
    // The share of the sun's light that reaches it.
    sunlit: f32,
}

fn shade(surface: Surface, world: vec3f, view: vec3f, pixel: vec2f) -> Shaded {
    if surface.kind == UNLIT {
        return Shaded(surface.emission, 0.0);
    }
    var ambient = surface.albedo * (1.0 - surface.metal) * irradiance(surface.normal);
    if has(REFLECTIONS) {
        ambient += environment(reflect(-view, surface.normal), surface.roughness) * mirrored_share(surface, view);
    }
    var color = surface.emission + ambient * surface.occlusion * sky_visibility(world, surface.normal);
    var sunlit = 0.0;
    if dot(surface.normal, frame.to_light) > 0.0 {
        sunlit = sun_visibility(world, surface.normal);
        color += direct_light(surface, view, frame.to_light) * frame.light * sunlit;
    }
    return Shaded(color + punctual_lights(surface, world, view, pixel), sunlit);
}
