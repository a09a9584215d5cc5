// Physically based shading, for the `medium` and `high` presets. It follows `mesh.wgsl`.

@group(2) @binding(0) var scenery_shadow: texture_depth_2d;
@group(2) @binding(1) var actor_shadow: texture_depth_2d;
@group(2) @binding(2) var shadow_sampler: sampler_comparison;

const SUNLIGHT = vec3f(1.0, 0.86, 0.62);

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    // Metal, roughness, water and flash.
    @location(3) material: vec4f,
    @location(4) uv: vec2f,
}

@vertex
fn pbr_vertex(vertex: Vertex) -> Surface {
    let world = world_position(vertex);
    let clip = frame.view_projection * vec4f(world, 1.0);
    return Surface(clip, world, rotated(vertex, vertex.normal.xyz), vertex.color, vec4f(vertex.material.xyz, vertex.y_scale_flash.y), vertex.uv);
}

// Percentage-closer filtering (PCF), with four taps.
fn shadow_pcf(map: texture_depth_2d, into_map: mat4x4f, world: vec3f) -> f32 {
    let position = (into_map * vec4f(world, 1.0)).xyz;
    let uv = position.xy * vec2f(0.5, -0.5) + 0.5;
    let step = 0.6 / vec2f(textureDimensions(map));
    let lit = textureSampleCompareLevel(map, shadow_sampler, uv + step, position.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv - step, position.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv + step * vec2f(1.0, -1.0), position.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv - step * vec2f(1.0, -1.0), position.z);
    return select(lit / 4.0, 1.0, any(abs(position.xy) > vec2f(0.99)));
}

fn environment(direction: vec3f) -> vec3f {
    let sky = mix(frame.horizon, frame.zenith, saturate(direction.y * 1.4));
    return mix(vec3f(0.2, 0.26, 0.13), sky * sky, smoothstep(-0.2, 0.1, direction.y));
}

// What one light adds: the cosine times the BRDF, which is Lambert's term, and GGX with Schlick's Fresnel.
fn direct_light(normal: vec3f, view: vec3f, light: vec3f, diffuse: vec3f, specular: vec3f, roughness: f32) -> vec3f {
    let half = normalize(view + light);
    let n_dot_l = saturate(dot(normal, light));
    let n_dot_v = max(dot(normal, view), 0.01);
    let alpha = roughness * roughness;
    let n_dot_h = saturate(dot(normal, half));
    let peak = alpha / (n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / max(mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha), 0.01);
    let fresnel = mix(specular, vec3f(1.0), pow(1.0 - saturate(dot(view, half)), 5.0));
    return (diffuse + fresnel * min(peak * peak * visibility, 24.0)) * n_dot_l;
}

fn shade(in: Surface, color: vec3f) -> vec4f {
    let albedo = color * color;
    let swell = in.world.xz * 1.7 + sin(in.world.zx * 0.9 + frame.seconds * 0.7) * 1.5 + frame.seconds * 1.2;
    let normal = normalize(in.normal + in.material.z * 0.07 * vec3f(sin(swell.x), 0.0, sin(swell.y)));
    let view = normalize(frame.eye - in.world);
    let roughness = max(in.material.y, 0.15);
    // Metals keep some diffuse colour: with only the sky to mirror, they would go dark.
    let diffuse = albedo * (1.0 - 0.6 * in.material.x);
    let specular = mix(vec3f(0.04), albedo, in.material.x);

    var sunlit = 1.0;
    if frame.sun_shadows > 0.0 {
        let normal_offset = in.world + normal * 0.09;
        sunlit = shadow_pcf(scenery_shadow, frame.scenery_shadow, normal_offset) * shadow_pcf(actor_shadow, frame.actor_shadow, normal_offset);
    }
    // The sky is brighter on the sun's side, which tells one shaded wall from another.
    var light = diffuse * (vec3f(0.33, 0.37, 0.47) + vec3f(0.07, 0.09, 0.11) * normal.y + 0.12 * dot(normal.xz, frame.sun.xz));
    light += direct_light(normal, view, frame.sun, diffuse, specular, roughness) * SUNLIGHT * sunlit;
    for (var index = 0u; index < frame.light_count; index++) {
        let point_light = frame.lights[index];
        let offset = point_light.position_radius.xyz - in.world;
        let falloff = saturate(1.0 - length(offset) / point_light.position_radius.w);
        let radiance = point_light.color.rgb * point_light.color.rgb * falloff * falloff * 3.5;
        light += direct_light(normal, view, normalize(offset), diffuse + 0.04, specular, roughness) * radiance;
    }
    let grazing = pow(1.0 - saturate(dot(normal, view)), 4.0);
    let mirror = mix(specular + in.material.z * 0.08, vec3f(1.0), grazing) * (1.0 - roughness);
    light += environment(reflect(-view, normal)) * mirror * frame.reflections;

    let shown = sqrt(mix(light, albedo * 1.1, in.color.a));
    return vec4f(mix(mix(shown, vec3f(1.0), in.material.w), frame.horizon, fog(in.world)), 1.0);
}

@fragment
fn pbr_fragment(in: Surface) -> @location(0) vec4f {
    return shade(in, in.color.rgb);
}

@fragment
fn pbr_textured_fragment(in: Surface) -> @location(0) vec4f {
    return shade(in, in.color.rgb * texel(in.uv));
}
