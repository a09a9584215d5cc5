//! What a frame shows, and how the renderer goes about it.

use codec::RgbConverter;
use protocol::video::Quality;

use crate::Gpu;

/// What goes into a picture. The presets are sets of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes {
    /// Every model starts at its second level of detail.
    pub coarse_lod: bool,
    /// Decals in place of shadow maps: baked for props, and blob shadows for characters.
    pub decal_shadows: bool,
    /// The deferred back end, with physically based shading for each pixel, in place of the forward
    /// one with Gouraud shading. All that follow need it.
    pub pbr: bool,
    /// Levels of detail may stray by less.
    pub fine_lod: bool,
    pub sun_shadows: bool,
    /// Less of the sky's light under roofs.
    pub sky_occlusion: bool,
    pub point_lights: bool,
    /// For the lights of levels and of listed props.
    pub light_shadows: bool,
    pub reflections: bool,
    pub bloom: bool,
    /// In screen space (SSAO).
    pub ssao: bool,
    pub anti_aliasing: bool,
    /// Anti-aliasing blends in the last frame.
    pub temporal: bool,
    pub motion_blur: bool,
}

impl Passes {
    /// A preset. Only `high` has motion blur, and only if the player wants it.
    pub fn of(quality: Quality, motion_blur: bool) -> Self {
        let low = quality == Quality::Low;
        let high = quality == Quality::High;
        Self {
            coarse_lod: low,
            decal_shadows: low,
            pbr: !low,
            fine_lod: high,
            sun_shadows: !low,
            sky_occlusion: !low,
            point_lights: !low,
            light_shadows: !low,
            reflections: !low,
            bloom: !low,
            ssao: high,
            anti_aliasing: !low,
            temporal: !low,
            motion_blur: high && motion_blur,
        }
    }
}

/// Where RGB becomes YUV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YuvConversion {
    /// After RGBA has been read back. Best for a software device.
    Cpu(RgbConverter),
    /// On the GPU, which also shrinks what is read back to three eighths.
    Shader,
}

impl YuvConversion {
    pub const SIMD: Self = Self::Cpu(RgbConverter::Simd);
    pub const SWSCALE: Self = Self::Cpu(RgbConverter::Swscale);
}

/// The ways in which a renderer saves work. Benchmarks switch them off to see what each is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Techniques {
    /// Poses, crowds, shadow maps and framebuffers serve every view and frame, and views go to the
    /// device together.
    pub sharing: bool,
    pub levels_of_detail: bool,
    /// Leaves out props that would cover only a few pixels, or that fog all but hides.
    pub detail_culling: bool,
    /// On `low`, caches the scenery's colour and depth while the camera stands still.
    pub scenery_cache: bool,
    /// The software back end: on `low`, the CPU rasterises the flat scenery itself, and gives
    /// the device only those of the other triangles that cover a pixel.
    pub software_rasteriser: bool,
    /// For frames that are read back.
    pub conversion: YuvConversion,
    /// Times each pass on the device. This one costs work instead of saving it.
    pub timing: bool,
}

impl Techniques {
    /// Instanced and frustum-culled, and no more.
    pub const PLAIN: Self = Self {
        sharing: false,
        levels_of_detail: false,
        detail_culling: false,
        scenery_cache: false,
        software_rasteriser: false,
        conversion: YuvConversion::SWSCALE,
        timing: false,
    };

    pub fn best_for(gpu: &Gpu) -> Self {
        let is_software = gpu.report().software;
        Self {
            sharing: true,
            levels_of_detail: true,
            detail_culling: true,
            scenery_cache: true,
            software_rasteriser: is_software,
            conversion: if is_software { YuvConversion::SIMD } else { YuvConversion::Shader },
            timing: true,
        }
    }
}
