// The sky, the light that it gives, and the haze in front of what is far.

// Without clouds, sun or stars.
fn clear_sky(direction: vec3f) -> vec3f {
    let low = 1.0 - saturate(direction.y);
    let near_horizon = low * low * low * low * low;
    let towards = saturate(dot(direction, frame.to_light) * 0.5 + 0.5);
    let squared = towards * towards;
    return mix(frame.zenith, frame.horizon, near_horizon) + frame.glow.rgb * squared * squared * (0.15 + near_horizon + 0.6 * pow(towards, 48.0));
}

fn stars(direction: vec3f) -> f32 {
    let point = direction * 60.0;
    let cell = floor(point);
    let random = fract(sin(vec3f(dot(cell, vec3f(12.9, 78.2, 37.7)), dot(cell, vec3f(39.3, 11.1, 83.1)), dot(cell, vec3f(73.1, 52.2, 9.1)))) * 437.58);
    // Each is over a pixel wide, so that it does not twinkle as the camera turns.
    let pixels = length(cross(normalize(cell + 0.25 + random * 0.5), direction)) * frame.focal_pixels;
    return saturate(1.3 - pixels) * pow(fract(random.x * 17.0), 6.0);
}

fn sky(direction: vec3f) -> vec3f {
    var color = clear_sky(direction);
    let above = smoothstep(0.0, 0.14, direction.y);
    let disc = smoothstep(0.9996, 0.99975, dot(direction, frame.to_light));
    color += (frame.light * 5.0 * disc * smoothstep(0.0, 0.02, direction.y)) + frame.night * above * stars(direction) * 0.8;
    let place = direction.xz / (abs(direction.y) + 0.16) * 0.075 + frame.cloud_drift;
    let cloud = textureSampleLevel(noise, repeating, place, 0.0);
    let wisps = textureSampleLevel(noise, repeating, place * 3.7, 0.0).a;
    let thickness = cloud.r + (wisps - 0.5) * 0.22 - 0.53;
    let lit = saturate(0.75 - dot(cloud.gb - 0.5, frame.to_light.xz) * 1.6 - thickness * 1.4);
    let shade = frame.sky_light.rgb * 0.8 + frame.horizon * 0.35 + (frame.light * 0.2 + frame.glow.rgb * 0.4) * lit;
    return mix(color, shade, smoothstep(0.0, 0.13, thickness) * above * 0.92);
}

// The light from all around on a matte surface. It is brighter on the sun's side, which tells one
// shaded wall from another.
fn irradiance(normal: vec3f) -> vec3f {
    return mix(frame.ground_light.rgb, frame.sky_light.rgb, normal.y * 0.5 + 0.5) * (1.0 + 0.25 * dot(normal.xz, frame.to_light.xz));
}

// The sky and the ground, as a surface of some roughness mirrors them.
fn environment(direction: vec3f, roughness: f32) -> vec3f {
    let blur = 0.01 + roughness * roughness * 1.5;
    // Far ground is hazy, which keeps an upright metal from going dark.
    let low = 1.0 + min(direction.y, 0.0);
    let ground = mix(frame.ground_light.rgb, frame.horizon * 0.7, low * low * low * 0.8);
    let sharp = mix(ground, clear_sky(direction), smoothstep(-blur, blur, direction.y));
    return mix(sharp, irradiance(direction), roughness * roughness);
}

// The share of what is this far that haze replaces.
fn haze(metres: f32) -> f32 {
    return 1.0 - exp(-metres * frame.haze);
}

fn through_haze(color: vec3f, direction: vec3f, metres: f32) -> vec3f {
    let share = haze(metres);
    // What is half hidden is bluer than the horizon, as far hills are.
    return mix(color, mix(clear_sky(normalize(vec3f(direction.x, 0.14, direction.z))), clear_sky(direction), share * share), share);
}
