//! Drawing in tests, on one device, so that its shaders are compiled once.

use std::sync::{Arc, LazyLock};

use content::{Pack, PackFiles, ZoneLayout};
use glam::Vec3;
use image::RgbImage;
use protocol::{Size, calls::world::ZoneSpec};
use renderer::{Gpu, Passes, RenderTarget, Renderer, Techniques, YuvConversion, scene::Scene};

pub(crate) static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open(None).unwrap());

pub(crate) const SMALL: Size = Size::new(320, 180);

/// As a node has them, with pictures that can be looked at.
pub(crate) fn techniques() -> Techniques {
    Techniques { conversion: YuvConversion::SIMD, ..Techniques::best_for(&GPU) }
}

pub(crate) fn draw(
    renderer: &mut Renderer,
    target: &mut RenderTarget,
    scene: &Scene,
    passes: Passes,
) -> RgbImage {
    renderer.draw(target, scene, passes).unwrap().wait().unwrap().to_image()
}

/// A zone, and a renderer for its pack.
pub(crate) struct ZoneCanvas {
    pub(crate) layout: Arc<ZoneLayout>,
    pub(crate) renderer: Renderer,
}

impl ZoneCanvas {
    pub(crate) fn bundled(zone: &str) -> Self {
        Self::of(&PackFiles::bundled(), zone)
    }

    /// The bundled pack with one more zone, which has `more` in its file.
    pub(crate) fn with_zone(mut files: PackFiles, more: &str) -> Self {
        files.insert(
            "zones/test.toml",
            format!("name = 'Test'\nmetres = 512\nstart = {{ at = [5, 5] }}\n{more}"),
        );
        Self::of(&files, "test")
    }

    fn of(files: &PackFiles, zone: &str) -> Self {
        let pack = Arc::new(Pack::load(files).unwrap());
        let layout = Arc::new(ZoneLayout::new(&pack, &ZoneSpec::named(zone)).unwrap());
        Self { layout, renderer: Renderer::new(&GPU, &pack, techniques()) }
    }

    pub(crate) fn scene(&self, eye: [f32; 3], target: [f32; 3]) -> Scene {
        render_node::snapshot_scene(&self.layout, eye.into(), target.into(), SMALL, true)
    }

    /// As a view's first frame.
    pub(crate) fn draw(&mut self, scene: &Scene, passes: Passes) -> RgbImage {
        let mut target = self.renderer.target(scene.camera.size, None);
        draw(&mut self.renderer, &mut target, scene, passes)
    }
}

pub(crate) fn brightness(pixel: &image::Rgb<u8>) -> f32 {
    pixel.0.iter().map(|channel| f32::from(*channel)).sum::<f32>() / 3.0
}

/// The mean colour of the nine pixels that show a point.
pub(crate) fn color_at(image: &RgbImage, scene: &Scene, point: [f32; 3]) -> Vec3 {
    let (pixel, _) = scene.camera.project(point.into());
    let around =
        (0..9).map(|index| image[(pixel.x as u32 + index % 3 - 1, pixel.y as u32 + index / 3 - 1)]);
    around.map(|pixel| Vec3::from(pixel.0.map(f32::from))).sum::<Vec3>() / 9.0
}

/// The share of their pixels in which two pictures clearly differ.
pub(crate) fn difference(one: &RgbImage, other: &RgbImage) -> f32 {
    let differs = |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| {
        (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 12)
    };
    one.pixels().zip(other.pixels()).filter(differs).count() as f32 / one.pixels().len() as f32
}
