//! What a frame shows, and how the renderer goes about it.

use codec::RgbConverter;
use protocol::video::Quality;

use crate::Gpu;

/// What goes into a picture. The presets are sets of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes {
    /// Every model starts at its second level of detail.
    pub simple_models: bool,
    /// Decals in place of shadow maps: baked for props, and blob shadows for characters.
    pub painted_shadows: bool,
    /// Physically based shading for each pixel, instead of Gouraud shading.
    pub physical: bool,
    pub sun_shadows: bool,
    pub point_lights: bool,
    pub reflections: bool,
    /// In screen space (SSAO).
    pub occlusion: bool,
    pub anti_aliasing: bool,
    pub motion_blur: bool,
}

impl Passes {
    /// A preset. Only `high` has motion blur, and only if the player wants it.
    pub fn of(quality: Quality, motion_blur: bool) -> Self {
        let low = quality == Quality::Low;
        let high = quality == Quality::High;
        Self {
            simple_models: low,
            painted_shadows: low,
            physical: !low,
            sun_shadows: !low,
            point_lights: !low,
            reflections: !low,
            occlusion: high,
            anti_aliasing: high,
            motion_blur: high && motion_blur,
        }
    }
}

/// Where RGB becomes YUV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// After RGBA has been read back. Best for a software device.
    Cpu(RgbConverter),
    /// On the GPU, which also shrinks what is read back to three eighths.
    Shader,
}

impl Conversion {
    pub const SIMD: Self = Self::Cpu(RgbConverter::Simd);
    pub const SWSCALE: Self = Self::Cpu(RgbConverter::Swscale);
}

/// The ways in which a renderer saves work. Benchmarks switch them off to see what each is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Techniques {
    /// A posed mesh, the scenery's shadow map and the framebuffer serve every view and frame.
    pub sharing: bool,
    pub levels_of_detail: bool,
    /// Leaves out what is hidden behind the horizon.
    pub horizon_culling: bool,
    /// Caches the scenery's colour and depth while the camera stands still.
    pub kept_scenery: bool,
    /// The software back end: on `low`, the CPU rasterises the flat scenery itself, and gives
    /// the device only those of the other triangles that cover a pixel.
    pub software_rasteriser: bool,
    /// For frames that are read back.
    pub conversion: Conversion,
    /// Times each pass on the device. This one costs work instead of saving it.
    pub timing: bool,
}

impl Techniques {
    /// Instanced and frustum-culled, and no more.
    pub const PLAIN: Self = Self {
        sharing: false,
        levels_of_detail: false,
        horizon_culling: false,
        kept_scenery: false,
        software_rasteriser: false,
        conversion: Conversion::SWSCALE,
        timing: false,
    };

    pub fn best_for(gpu: &Gpu) -> Self {
        let software_rasteriser = gpu.report().software;
        let conversion = if gpu.report().software { Conversion::SIMD } else { Conversion::Shader };
        Self {
            sharing: true,
            levels_of_detail: true,
            horizon_culling: true,
            kept_scenery: true,
            software_rasteriser,
            conversion,
            timing: true,
        }
    }
}
