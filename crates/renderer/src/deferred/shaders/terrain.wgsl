// The ground, in layers: grass, bare earth, shore, rock and snow, and the water of ponds.

struct Terrain {
    // What each layer's texture is multiplied by. The fourth part is its repeats in a metre.
    grass: array<vec4f, 2>,
    path: vec4f,
    shore: vec4f,
    rock: vec4f,
    // The upward part of a normal at which rock begins.
    steepest: f32,
    snow: f32,
    lava: f32,
}

@group(1) @binding(0) var<uniform> terrain: Terrain;
@group(1) @binding(1) var grass_map: texture_2d<f32>;
@group(1) @binding(2) var path_map: texture_2d<f32>;
@group(1) @binding(3) var shore_map: texture_2d<f32>;
@group(1) @binding(4) var rock_map: texture_2d<f32>;
@group(1) @binding(5) var ground_sampler: sampler;

struct Vertex {
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    // Metres to a path and to a pond, which of its colours the grass leans to, and how wild the land is.
    @location(2) cover: vec4f,
}

struct Ground {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) cover: vec4f,
}

@vertex
fn terrain_vertex(vertex: Vertex) -> Ground {
    return Ground(frame.view_projection * vec4f(vertex.world, 1.0), vertex.world, vertex.normal, vertex.cover);
}

@vertex
fn terrain_depth(vertex: Vertex) -> @builtin(position) vec4f {
    return caster_clip(vertex.world);
}

// A place on a plane, with how it changes from one pixel to the next.
struct Footprint {
    at: vec2f,
    across: vec2f,
    down: vec2f,
}

fn layer(map: texture_2d<f32>, tint: vec4f, place: Footprint) -> vec3f {
    return tint.rgb * textureSampleGrad(map, ground_sampler, place.at * tint.w, place.across * tint.w, place.down * tint.w).rgb;
}

// From 0 to 1 as `metres` falls through 0, never sharper than a pixel.
fn within(metres: f32, softness: f32, pixel_metres: f32) -> f32 {
    return saturate(0.5 - metres / (softness + pixel_metres));
}

@fragment
fn terrain_fragment(in: Ground) -> GBuffer {
    let across = dpdx(in.world);
    let down = dpdy(in.world);
    let pixel_metres = max(length(across), length(down));
    let flat = Footprint(in.world.xz, across.xz, down.xz);
    let broad = textureSample(noise, repeating, in.world.xz / 610.0) - 0.5;
    let fine = textureSample(noise, repeating, in.world.xz / 23.0) - 0.5;
    var normal = normalize(in.normal);

    // Beyond the zone, where nothing is scattered, darker patches stand for woods.
    let woods = smoothstep(-0.06, 0.04, broad.a + fine.r * 0.15) * in.cover.w;
    let grass = mix(terrain.grass[0], terrain.grass[1], saturate(in.cover.z + fine.a * 0.7));
    var albedo = layer(grass_map, grass, flat) * (1.0 + broad.r * 0.5) * mix(vec3f(1.0), vec3f(0.3, 0.45, 0.42), woods);
    var roughness = 1.0;

    let path = within(in.cover.x + fine.a * 1.1, 0.3, pixel_metres);
    if path > 0.0 {
        albedo = mix(albedo, layer(path_map, terrain.path, flat) * mix(0.8, 1.0, saturate(-in.cover.x)), path);
    }
    let freeboard = in.world.y - frame.water_level;
    let shore = within(min(in.cover.y - 1.3, (freeboard - 0.35) * 3.0) + fine.a, 0.4, pixel_metres);
    if shore > 0.0 {
        let dry = saturate(min(in.cover.y * 2.0, freeboard * 7.0));
        albedo = mix(albedo, layer(shore_map, terrain.shore, flat) * mix(0.65, 1.0, dry), shore);
    }
    let rock = 1.0 - smoothstep(-0.03, 0.03, normal.y - terrain.steepest - in.cover.w * 0.04 + fine.r * 0.12 + broad.r * 0.15 * in.cover.w);
    if rock > 0.0 {
        let side = normal.x * normal.x / max(dot(normal.xz, normal.xz), 1e-4);
        // Mountains take the same texture at a larger scale, where it would otherwise show its repeats.
        let tint = terrain.rock * vec4f(1.0, 1.0, 1.0, select(1.0, 0.08, in.cover.w > 0.99));
        let east = layer(rock_map, tint, Footprint(in.world.zy, across.zy, down.zy));
        let south = layer(rock_map, tint, Footprint(in.world.xy, across.xy, down.xy));
        albedo = mix(albedo, mix(south, east, smoothstep(0.3, 0.7, side)) * (1.0 + broad.a * 0.5), rock);
        // A cliff shows its facets.
        let facet = normalize(cross(down, across));
        normal = mix(normal, facet * sign(facet.y), rock * 0.6 * (1.0 - in.cover.w));
        roughness = mix(1.0, 0.85, rock);
    }
    let tilt = fine.gb * (0.25 + rock * 0.9) + broad.gb * in.cover.w * (0.5 + rock);
    normal = normalize(normal - vec3f(tilt.x, 0.0, tilt.y));
    let snow = smoothstep(0.0, 2.0 + pixel_metres, in.world.y - mix(terrain.snow, 340.0, in.cover.w) + (broad.a * 4.0 + fine.r) * (12.0 + 30.0 * in.cover.w));
    albedo = mix(albedo, vec3f(0.82, 0.86, 0.92), snow * smoothstep(0.5, 0.68, normal.y));

    if in.cover.y < 0.0 {
        let color = mix(frame.water[0].rgb, frame.water[1].rgb, smoothstep(0.3, 3.5, -in.cover.y));
        if terrain.lava > 0.0 {
            let heat = smoothstep(0.0, 0.5, -in.cover.y) * (1.1 + fine.a * 1.5);
            return pack_surface(Surface(albedo, 1.0, normal, 1.0, color * color * heat, 0.0, STILL));
        }
        return pack_surface(Surface(mix(albedo, color * 0.7, smoothstep(0.0, 0.7, -in.cover.y)), 1.0, vec3f(0.0, 1.0, 0.0), 1.0, vec3f(0.0), 0.0, WATER));
    }
    return pack_surface(Surface(saturate(albedo), 1.0, normal, roughness, vec3f(0.0), 0.0, STILL));
}
