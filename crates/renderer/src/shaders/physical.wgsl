// Physically based shading, for the `medium` and `high` presets. It follows `solid.wgsl`.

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
    @location(3) finish: vec4f,
    @location(4) uv: vec2f,
}

@vertex
fn physical_vertex(vertex: Vertex) -> Surface {
    let world = placed(vertex);
    let clip = frame.view_projection * vec4f(bent(world), 1.0);
    return Surface(clip, world, turned(vertex, vertex.normal.xyz), vertex.color, vec4f(vertex.finish.xyz, vertex.stance.y), vertex.uv);
}

fn lit_by(map: texture_depth_2d, into_map: mat4x4f, world: vec3f) -> f32 {
    let place = (into_map * vec4f(world, 1.0)).xyz;
    let uv = place.xy * vec2f(0.5, -0.5) + 0.5;
    let step = 0.6 / vec2f(textureDimensions(map));
    let lit = textureSampleCompareLevel(map, shadow_sampler, uv + step, place.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv - step, place.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv + step * vec2f(1.0, -1.0), place.z)
        + textureSampleCompareLevel(map, shadow_sampler, uv - step * vec2f(1.0, -1.0), place.z);
    return select(lit / 4.0, 1.0, any(abs(place.xy) > vec2f(0.99)));
}

fn sky_light(direction: vec3f) -> vec3f {
    let sky = mix(frame.horizon, frame.zenith, saturate(direction.y * 1.4));
    return mix(vec3f(0.2, 0.26, 0.13), sky * sky, smoothstep(-0.2, 0.1, direction.y));
}

// What one light adds: Lambert's diffuse term, and GGX with Schlick's Fresnel term.
fn reflected(normal: vec3f, view: vec3f, light: vec3f, diffuse: vec3f, specular: vec3f, roughness: f32) -> vec3f {
    let half = normalize(view + light);
    let facing_light = saturate(dot(normal, light));
    let facing_view = max(dot(normal, view), 0.01);
    let alpha = roughness * roughness;
    let aligned = saturate(dot(normal, half));
    let peak = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / max(mix(2.0 * facing_light * facing_view, facing_light + facing_view, alpha), 0.01);
    let fresnel = mix(specular, vec3f(1.0), pow(1.0 - saturate(dot(view, half)), 5.0));
    return (diffuse + fresnel * min(peak * peak * visibility, 24.0)) * facing_light;
}

fn shade(in: Surface, color: vec3f) -> vec4f {
    let albedo = color * color;
    let swell = in.world.xz * 1.7 + sin(in.world.zx * 0.9 + frame.seconds * 0.7) * 1.5 + frame.seconds * 1.2;
    let normal = normalize(in.normal + in.finish.z * 0.07 * vec3f(sin(swell.x), 0.0, sin(swell.y)));
    let view = normalize(frame.eye - in.world);
    let roughness = max(in.finish.y, 0.15);
    // Metals keep some diffuse colour: with only the sky to mirror, they would go dark.
    let diffuse = albedo * (1.0 - 0.6 * in.finish.x);
    let specular = mix(vec3f(0.04), albedo, in.finish.x);

    var sunlit = 1.0;
    if frame.sun_shadows > 0.0 {
        let lifted = in.world + normal * 0.09;
        sunlit = lit_by(scenery_shadow, frame.scenery_shadow, lifted) * lit_by(actor_shadow, frame.actor_shadow, lifted);
    }
    var light = diffuse * (vec3f(0.33, 0.37, 0.47) + vec3f(0.07, 0.09, 0.11) * normal.y);
    light += reflected(normal, view, frame.sun, diffuse, specular, roughness) * SUNLIGHT * sunlit;
    for (var index = 0u; index < frame.light_count; index++) {
        let lamp = frame.lights[index];
        let offset = lamp.place.xyz - in.world;
        let reach = saturate(1.0 - length(offset) / lamp.place.w);
        let glare = lamp.color.rgb * lamp.color.rgb * reach * reach * 3.5;
        light += reflected(normal, view, normalize(offset), diffuse + 0.04, specular, roughness) * glare;
    }
    let grazing = pow(1.0 - saturate(dot(normal, view)), 4.0);
    let mirror = mix(specular + in.finish.z * 0.08, vec3f(1.0), grazing) * (1.0 - roughness);
    light += sky_light(reflect(-view, normal)) * mirror * frame.reflections;

    let shown = sqrt(mix(light, albedo * 1.1, in.color.a));
    return vec4f(mix(mix(shown, vec3f(1.0), in.finish.w), frame.horizon, fog(in.world)), 1.0);
}

@fragment
fn physical_fragment(in: Surface) -> @location(0) vec4f {
    return shade(in, in.color.rgb);
}

@fragment
fn physical_textured_fragment(in: Surface) -> @location(0) vec4f {
    return shade(in, in.color.rgb * texel(in.uv));
}
