// Labels, over the finished picture.

@group(0) @binding(0) var glyphs: texture_2d<f32>;

struct LabelFragment {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
    @location(1) @interpolate(linear) texel: vec2f,
}

@vertex
fn label_vertex(@location(0) clip: vec2f, @location(1) texel: vec2f, @location(2) color: vec4f) -> LabelFragment {
    return LabelFragment(vec4f(clip, 0.0, 1.0), color, texel);
}

// A glyph's red channel is the letter, and its green one the letter with a dark outline.
@fragment
fn label_fragment(in: LabelFragment) -> @location(0) vec4f {
    let coverage = textureLoad(glyphs, vec2u(in.texel), 0);
    return vec4f(mix(vec3f(0.11, 0.09, 0.13), in.color.rgb, coverage.r), coverage.g);
}
