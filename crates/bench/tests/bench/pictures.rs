//! Set `REALMCAST_TEST_PICTURES` to a folder to keep each preset's picture.

use calibration::Battle;
use codec::{EncoderConfig, EncoderKind, VideoDecoder, VideoEncoder, VideoFormat};
use image::RgbImage;
use protocol::{Size, video::Quality};
use realmcast_bench::{RenderCase, RenderScenario, render};
use renderer::{Passes, Renderer, Techniques, YuvConversion, scene::Scene};

use crate::canvas::{GPU, brightness, draw};

const SIZE: Size = Size::new(640, 360);

/// Two frames in a row of a turning camera, at a moment with fire on the ground.
struct Fixture {
    renderer: Renderer,
    scenes: [Scene; 2],
}

impl Fixture {
    fn new() -> Self {
        let gpu = GPU.clone();
        let mut battle = Battle::new(1);
        let scenes = [30, 1].map(|ticks| {
            (0..ticks).for_each(|_| battle.step());
            battle.scene(0, SIZE, true)
        });
        Self {
            renderer: Renderer::new(
                &gpu,
                &battle.pack,
                Techniques { conversion: YuvConversion::SIMD, ..Techniques::best_for(&gpu) },
            ),
            scenes,
        }
    }

    fn draw(&mut self, passes: Passes) -> RgbImage {
        let mut target = self.renderer.target(SIZE, None);
        let [_, last] = self
            .scenes
            .each_ref()
            .map(|scene| draw(&mut self.renderer, &mut target, scene, passes));
        last
    }

    /// The share of the preset's pixels that one pass makes darker, and the share that it makes lighter.
    fn effect_of(&mut self, preset: Passes, switch: fn(&mut Passes) -> &mut bool) -> (f32, f32) {
        let mut without = preset;
        *switch(&mut without) = false;
        let with = self.draw(preset);
        let without = self.draw(without);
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
    let mut fixture = Fixture::new();

    for quality in Quality::ALL {
        let image = fixture.draw(Passes::of(quality, false));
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
    let mut fixture = Fixture::new();
    let low = Passes::of(Quality::Low, false);

    let (darker, lighter) = fixture.effect_of(low, |passes| &mut passes.decal_shadows);

    assert!(darker > 0.005 && lighter < darker / 100.0, "{darker} {lighter}");
    assert!(!low.pbr);
    let gpu = GPU.clone();
    fixture.renderer = Renderer::new(&gpu, &content::Pack::bundled(), Techniques::PLAIN);
    assert!(fixture.effect_of(low, |passes| &mut passes.coarse_lod).0 > 0.001);
}

#[test]
fn medium_shades_physically_with_sun_shadows_point_lights_and_reflections() {
    let mut fixture = Fixture::new();
    let medium = Passes::of(Quality::Medium, false);

    let shading = fixture.effect_of(medium, |passes| &mut passes.pbr);
    let shadows = fixture.effect_of(medium, |passes| &mut passes.sun_shadows);
    let lights = fixture.effect_of(medium, |passes| &mut passes.point_lights);
    let reflections = fixture.effect_of(medium, |passes| &mut passes.reflections);

    assert!(shading.0 + shading.1 > 0.1, "{shading:?}");
    assert!((0.01..0.5).contains(&shadows.0) && shadows.1 < shadows.0 / 20.0, "{shadows:?}");
    assert!(lights.1 > 0.002 && lights.0 < lights.1 / 10.0, "{lights:?}");
    assert!(reflections.1 > 0.0005 && reflections.0 < reflections.1 / 10.0, "{reflections:?}");
}

#[test]
fn high_has_occlusion_smooth_edges_and_motion_blur() {
    let mut fixture = Fixture::new();
    let high = Passes::of(Quality::High, false);

    let occlusion =
        fixture.effect_of(Passes { anti_aliasing: false, ..high }, |passes| &mut passes.ssao);
    let [jagged, smooth, blurred] =
        [Passes { anti_aliasing: false, ..high }, high, Passes::of(Quality::High, true)]
            .map(|passes| harshness(&fixture.draw(passes)));

    assert!((0.01..0.4).contains(&occlusion.0) && occlusion.1 == 0.0, "{occlusion:?}");
    assert!(smooth < jagged * 0.9 && blurred < smooth * 0.9, "{jagged} {smooth} {blurred}");
}

#[test]
fn kept_scenery_and_shared_poses_change_no_pixel() {
    let gpu = GPU.clone();
    let mut battle = Battle::new(2);
    let plain = Techniques { conversion: YuvConversion::SIMD, ..Techniques::PLAIN };
    let mut renderers =
        [plain, Techniques { scenery_cache: true, sharing: true, ..plain }].map(|techniques| {
            let mut renderer = Renderer::new(&gpu, &battle.pack, techniques);
            (renderer.target(SIZE, None), renderer)
        });

    // The standing view, then the moving one, then the standing one again.
    for view in [1, 1, 1, 1, 0, 1, 1, 1] {
        battle.step();
        let [fresh, kept] = renderers.each_mut().map(|(target, renderer)| {
            draw(
                renderer,
                target,
                &battle.scene(view, SIZE, false),
                Passes::of(Quality::Low, false),
            )
        });
        assert!(fresh == kept);
    }
}

#[test]
fn views_that_share_their_surfaces_each_get_their_own_frame() {
    let gpu = GPU.clone();
    let mut battle = Battle::new(2);
    let techniques = Techniques { conversion: YuvConversion::SIMD, ..Techniques::best_for(&gpu) };
    let mut renderer = Renderer::new(&gpu, &battle.pack, techniques);
    let passes = Passes::of(Quality::Low, false);
    battle.step();
    let scenes = [0, 1].map(|view| battle.scene(view, SIZE, false));
    let mut targets = [(); 2].map(|()| renderer.target(SIZE, None));

    let pending =
        [0, 1].map(|view| renderer.draw(&mut targets[view], &scenes[view], passes).unwrap());
    let together = pending.map(|frame| frame.wait().unwrap().to_image());

    for (scene, image) in scenes.iter().zip(&together) {
        let mut target = renderer.target(SIZE, None);
        assert!(draw(&mut renderer, &mut target, scene, passes) == *image);
    }
    assert!(together[0] != together[1]);
}

#[test]
fn rasterising_on_the_processor_gives_the_shaders_picture() {
    let gpu = GPU.clone();
    let mut battle = Battle::new(1);
    (0..30).for_each(|_| battle.step());

    let [shaded, rasterised] = [false, true].map(|software_rasteriser| {
        let mut renderer = Renderer::new(
            &gpu,
            &battle.pack,
            Techniques {
                software_rasteriser,
                conversion: YuvConversion::SIMD,
                ..Techniques::PLAIN
            },
        );
        let mut target = renderer.target(SIZE, None);
        draw(
            &mut renderer,
            &mut target,
            &battle.scene(0, SIZE, true),
            Passes::of(Quality::Low, false),
        )
    });

    let differing = shaded
        .pixels()
        .zip(rasterised.pixels())
        .filter(|(one, other)| (brightness(one) - brightness(other)).abs() > 5.0);
    assert!(differing.count() < SIZE.pixels() as usize / 500);
}

#[test]
fn our_picture_stays_within_32_db_of_the_baseline() {
    let result = render(RenderCase {
        scenario: RenderScenario::Battle,
        views: 8,
        size: SIZE,
        quality: Quality::Low,
        frames: 10,
        baseline: true,
        adapter: None,
        characters: None,
        encoder: Some(EncoderKind::X264),
    })
    .unwrap();

    assert!(result.psnr_db >= Some(32.0), "{result:?}");
}

#[test]
fn colour_bars_come_out_alike_from_every_conversion_into_every_encoder() {
    let gpu = GPU.clone();
    let pack = content::Pack::bundled();
    let size = Size::new(418, 242);
    let conversions = [YuvConversion::SIMD, YuvConversion::Shader, YuvConversion::SWSCALE];

    for (conversion, kind) in conversions
        .into_iter()
        .flat_map(|conversion| [(conversion, EncoderKind::X264), (conversion, EncoderKind::VPX)])
    {
        let mut renderer =
            Renderer::new(&gpu, &pack, Techniques { conversion, ..Techniques::PLAIN });
        let mut target = renderer.target(size, None);
        let format = VideoFormat { size, fps: 30, bits_per_second: 1_000_000, regions: false };
        let mut encoder = VideoEncoder::open(EncoderConfig::new(kind), format).unwrap();
        let passes = Passes::of(Quality::Low, false);
        let pending = renderer.draw(&mut target, &Scene::color_bars(size), passes).unwrap();
        encoder.load(pending.wait().unwrap().frame()).unwrap();
        let decoded = VideoDecoder::open(kind.codec())
            .unwrap()
            .decode(&encoder.encode(true).unwrap().unwrap().bytes)
            .unwrap();

        for (expected, bar) in Scene::BARS.iter().zip(0..) {
            let shown = decoded.rgb(size.width * (2 * bar + 1) / 16, size.height - 20);
            let close = shown
                .iter()
                .zip(expected)
                .all(|(shown, expected)| (shown - f32::from(*expected)).abs() <= 4.0);
            assert!(close, "{conversion:?} into {kind}: {shown:?} for {expected:?}");
        }
    }
}
