// Water: what shows through it, and what it mirrors. Water at a zone's level has no triangles, since
// each line of sight can be met with its plane.

const REFLECTION_STEPS = 28;

// The bed, behind some metres of water of some depth.
fn through_water(bed: Shaded, metres: f32, depth: f32) -> vec3f {
    let light = frame.sky_light.rgb + frame.light * max(frame.to_light.y, 0.0) / PI * mix(bed.sunlit, 1.0, saturate(depth / 6.0));
    let tint = mix(frame.water[0].rgb, frame.water[1].rgb, saturate(depth / 1.5));
    let foam = saturate(1.0 - depth / 0.05);
    return mix(mix(tint * 0.55 * light, bed.color, exp(-metres * vec3f(1.1, 0.6, 0.5))), light * 0.8, foam * 0.6);
}

// Screen-space reflection. What is hit is lit again, more plainly, so that no earlier frame is needed.
fn reflection(origin: vec3f, direction: vec3f) -> vec3f {
    let start = frame.view_projection * vec4f(origin, 1.0);
    let heading = frame.view_projection * vec4f(direction, 0.0);
    var bounds = vec2f(0.0, 0.15);
    var has_hit = false;
    for (var step = 0; step < REFLECTION_STEPS && !has_hit; step++) {
        let clip = start + heading * bounds.y;
        if clip.w <= 0.0 || any(abs(clip.xy) > vec2f(clip.w)) {
            break;
        }
        let behind = clip.w - metres_at(pixel_of(clip));
        has_hit = behind > 0.0 && behind < (bounds.y - bounds.x) * 1.5 + 0.5;
        bounds = select(vec2f(bounds.y, bounds.y * 1.4), bounds, has_hit);
    }
    let above = sky(direction);
    if !has_hit {
        return above;
    }
    for (var step = 0; step < 5; step++) {
        let middle = (bounds.x + bounds.y) / 2.0;
        let clip = start + heading * middle;
        bounds = select(vec2f(middle, bounds.y), vec2f(bounds.x, middle), clip.w > metres_at(pixel_of(clip)));
    }
    let clip = start + heading * bounds.y;
    let pixel = pixel_of(clip);
    let surface = surface_at(pixel);
    let sunlit = saturate(dot(surface.normal, frame.to_light)) * sun_visibility(frame.eye + ray_through(pixel) * metres_at(pixel), surface.normal);
    let color = surface.emission + surface.albedo * (irradiance(surface.normal) + frame.light * sunlit / PI);
    let inside = saturate((1.0 - max(abs(clip.x), abs(clip.y)) / clip.w) * 10.0);
    return mix(above, through_haze(color, direction, bounds.y), inside);
}

fn water_surface(beneath: vec3f, world: vec3f, direction: vec3f, sunlit: f32, pixel: vec2f) -> vec3f {
    if !has(REFLECTIONS) {
        return beneath;
    }
    // Ripples calm with distance, where they would only shimmer.
    let metres = distance(world, frame.eye);
    let level = max(log2(metres * metres / (frame.focal_pixels * max(frame.eye.y - world.y, 0.5)) * 8.0), 1.0);
    let drift = frame.seconds * 0.008;
    let one = textureSampleLevel(noise, repeating, world.xz / 31.0 + drift, level).gb;
    let other = textureSampleLevel(noise, repeating, world.xz / 19.0 - vec2f(drift, 0.0), level).gb;
    let tilt = (one + other - 1.0) * 0.09;
    let normal = normalize(vec3f(tilt.x, 1.0, tilt.y));
    let mirrored = reflect(direction, normal);
    let grazing = 1.0 - saturate(dot(normal, -direction));
    let share = 0.08 + 0.85 * grazing * grazing * grazing;
    let glossy = Surface(vec3f(0.0), 1.0, normal, 0.16, vec3f(0.0), 0.0, WATER);
    let glints = direct_light(glossy, -direction, frame.to_light) * frame.light * sunlit + punctual_lights(glossy, world, -direction, pixel);
    return mix(beneath, reflection(world, vec3f(mirrored.x, max(mirrored.y, 0.01), mirrored.z)), share) + glints;
}
