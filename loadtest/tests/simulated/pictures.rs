//! Set `REALMCAST_TEST_PICTURES` to a folder to keep each preset's picture.

use image::RgbImage;
use protocol::channel::Quality;
use realmcast_loadtest::bench::{self, Battle, RenderCase};
use render_node::{
    Backend, Conversion, EncoderSettings, Gpu, Passes, Renderer, Scene, Size, Techniques,
    VideoEncoder,
};

const SIZE: Size = Size::new(640, 360);

/// Two frames in a row of a turning camera, at a moment with fire on the ground.
struct Studio {
    renderer: Renderer,
    scenes: [Scene; 2],
}

impl Studio {
    fn new() -> Self {
        let (gpu, mut battle) = (Gpu::open(None).unwrap(), Battle::new(1));
        let scenes = [30, 1].map(|ticks| {
            (0..ticks).for_each(|_| battle.step());
            battle.scene(0, SIZE)
        });
        Self {
            renderer: Renderer::new(
                &gpu,
                &battle.pack,
                Techniques { conversion: Conversion::Simd, ..Techniques::best_for(&gpu) },
            ),
            scenes,
        }
    }

    fn draw(&mut self, passes: Passes) -> RgbImage {
        let mut canvas = self.renderer.canvas(SIZE, passes);
        let [_, last] = self
            .scenes
            .each_ref()
            .map(|scene| self.renderer.draw(&mut canvas, scene).unwrap().into_image().unwrap());
        last
    }

    /// The share of the preset's pixels that one pass makes darker, and the share that it makes lighter.
    fn effect_of(&mut self, preset: Passes, switch: fn(&mut Passes) -> &mut bool) -> (f32, f32) {
        let mut without = preset;
        *switch(&mut without) = false;
        let (with, without) = (self.draw(preset), self.draw(without));
        let share = |changed: fn(f32) -> bool| {
            with.pixels()
                .zip(without.pixels())
                .filter(|(with, without)| changed(brightness(with) - brightness(without)))
                .count() as f32
                / SIZE.pixels() as f32
        };
        (share(|change| change < -3.0), share(|change| change > 3.0))
    }
}

fn brightness(pixel: &image::Rgb<u8>) -> f32 {
    pixel.0.iter().map(|channel| f32::from(*channel)).sum::<f32>() / 3.0
}

/// The sum of squared steps between neighbouring pixels.
fn harshness(image: &RgbImage) -> f32 {
    image
        .pixels()
        .zip(image.pixels().skip(1))
        .map(|(left, right)| (brightness(left) - brightness(right)).powi(2))
        .sum()
}

#[test]
fn each_preset_shows_sky_above_green_land() {
    let mut studio = Studio::new();

    for quality in Quality::ALL {
        let image = studio.draw(Passes::of(quality, false));
        if let Some(folder) = std::env::var_os("REALMCAST_TEST_PICTURES") {
            image.save(std::path::Path::new(&folder).join(format!("{quality}.png"))).unwrap();
        }
        let share = |rows: std::ops::Range<u32>, looks: fn([u8; 3]) -> bool| {
            let pixels: Vec<_> =
                image.enumerate_pixels().filter(|(_, y, _)| rows.contains(y)).collect();
            pixels.iter().filter(|(.., pixel)| looks(pixel.0)).count() as f32 / pixels.len() as f32
        };
        assert!(
            share(0..20, |[red, green, blue]| blue > green && green > red) > 0.4,
            "{quality} has no sky"
        );
        assert!(
            share(180..360, |[red, green, blue]| green > red && green > blue) > 0.4,
            "{quality} has no grass"
        );
    }
}

#[test]
fn low_paints_shadows_on_simple_models() {
    let (mut studio, low) = (Studio::new(), Passes::of(Quality::Low, false));

    let (darker, lighter) = studio.effect_of(low, |passes| &mut passes.painted_shadows);

    assert!(darker > 0.005 && lighter == 0.0, "{darker} {lighter}");
    assert!(!low.physical);
    let gpu = Gpu::open(None).unwrap();
    studio.renderer = Renderer::new(&gpu, &content::Pack::bundled(), Techniques::PLAIN);
    assert!(studio.effect_of(low, |passes| &mut passes.simple_models).0 > 0.001);
}

#[test]
fn medium_shades_physically_with_sun_shadows_point_lights_and_reflections() {
    let (mut studio, medium) = (Studio::new(), Passes::of(Quality::Medium, false));

    let shading = studio.effect_of(medium, |passes| &mut passes.physical);
    let shadows = studio.effect_of(medium, |passes| &mut passes.sun_shadows);
    let lights = studio.effect_of(medium, |passes| &mut passes.point_lights);
    let reflections = studio.effect_of(medium, |passes| &mut passes.reflections);

    assert!(shading.0 + shading.1 > 0.1, "{shading:?}");
    assert!((0.01..0.5).contains(&shadows.0) && shadows.1 == 0.0, "{shadows:?}");
    assert!(lights.1 > 0.002 && lights.0 == 0.0, "{lights:?}");
    assert!(reflections.1 > 0.0005 && reflections.0 == 0.0, "{reflections:?}");
}

#[test]
fn high_adds_occlusion_smooth_edges_and_motion_blur() {
    let (mut studio, high) = (Studio::new(), Passes::of(Quality::High, false));

    let occlusion =
        studio.effect_of(Passes { anti_aliasing: false, ..high }, |passes| &mut passes.occlusion);
    let [jagged, smooth, blurred] =
        [Passes { anti_aliasing: false, ..high }, high, Passes::of(Quality::High, true)]
            .map(|passes| harshness(&studio.draw(passes)));

    assert!((0.01..0.4).contains(&occlusion.0) && occlusion.1 == 0.0, "{occlusion:?}");
    assert!(smooth < jagged * 0.9 && blurred < smooth * 0.9, "{jagged} {smooth} {blurred}");
}

#[test]
fn kept_scenery_and_shared_poses_change_no_pixel() {
    let (gpu, mut battle) = (Gpu::open(None).unwrap(), Battle::new(2));
    let plain = Techniques { conversion: Conversion::Simd, ..Techniques::PLAIN };
    let mut renderers =
        [plain, Techniques { kept_scenery: true, sharing: true, ..plain }].map(|techniques| {
            let renderer = Renderer::new(&gpu, &battle.pack, techniques);
            (renderer.canvas(SIZE, Passes::of(Quality::Low, false)), renderer)
        });

    // The standing view, then the moving one, then the standing one again.
    for view in [1, 1, 1, 1, 0, 1, 1, 1] {
        battle.step();
        let [fresh, kept] = renderers.each_mut().map(|(canvas, renderer)| {
            renderer.draw(canvas, &battle.scene(view, SIZE)).unwrap().into_image().unwrap()
        });
        assert!(fresh == kept);
    }
}

#[test]
fn sifting_on_the_processor_gives_the_shaders_picture() {
    let (gpu, mut battle) = (Gpu::open(None).unwrap(), Battle::new(1));
    (0..30).for_each(|_| battle.step());

    let [shaded, sifted] = [false, true].map(|sifting| {
        let mut renderer = Renderer::new(
            &gpu,
            &battle.pack,
            Techniques { sifting, conversion: Conversion::Simd, ..Techniques::PLAIN },
        );
        let mut canvas = renderer.canvas(SIZE, Passes::of(Quality::Low, false));
        renderer.draw(&mut canvas, &battle.scene(0, SIZE)).unwrap().into_image().unwrap()
    });

    let differing = shaded
        .pixels()
        .zip(sifted.pixels())
        .filter(|(one, other)| (brightness(one) - brightness(other)).abs() > 5.0);
    assert!(differing.count() < SIZE.pixels() as usize / 500);
}

#[test]
fn our_picture_stays_within_32_db_of_the_baseline() {
    let result = bench::render(RenderCase {
        views: 8,
        size: SIZE,
        quality: Quality::Low,
        frames: 10,
        baseline: true,
        adapter: None,
    })
    .unwrap();

    assert!(result.psnr_db >= Some(32.0), "{result:?}");
}

#[test]
fn colour_bars_come_out_alike_from_every_conversion_into_every_encoder() {
    let (gpu, pack, size) =
        (Gpu::open(None).unwrap(), content::Pack::bundled(), Size::new(418, 242));
    let conversions = [Conversion::Simd, Conversion::Shader, Conversion::Swscale];

    for (conversion, backend) in conversions
        .into_iter()
        .flat_map(|conversion| [(conversion, Backend::X264), (conversion, Backend::Vpx)])
    {
        let mut renderer =
            Renderer::new(&gpu, &pack, Techniques { conversion, ..Techniques::PLAIN });
        let mut canvas = renderer.canvas(size, Passes::of(Quality::Low, false));
        let mut encoder = VideoEncoder::open(EncoderSettings::new(backend, size)).unwrap();
        encoder.load(renderer.draw(&mut canvas, &Scene::color_bars(size)).unwrap()).unwrap();
        let decoded = render_node::VideoDecoder::open(backend.codec())
            .unwrap()
            .decode(&encoder.encode(true).unwrap().unwrap().bytes)
            .unwrap();

        for (expected, bar) in Scene::BARS.iter().zip(0..) {
            let shown = decoded.rgb(size.width * (2 * bar + 1) / 16, size.height - 20);
            let close = shown
                .iter()
                .zip(expected)
                .all(|(shown, expected)| (shown - f32::from(*expected)).abs() <= 4.0);
            assert!(close, "{conversion:?} into {backend}: {shown:?} for {expected:?}");
        }
    }
}
