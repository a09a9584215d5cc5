//! Ground from a picture.

use std::io::Cursor;

use base64::{Engine, engine::general_purpose::STANDARD};
use exr::prelude::WritableImage;
use glam::Vec2;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgba, RgbaImage};
use protocol::calls::world::ZoneSpec;
use realmcast_content::ZoneLayout;

use crate::test_pack::TestPack;

/// Black and then white, at one bit a pixel, from a palette that has them the other way round.
const PALETTE_PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABAQMAAADO7O3JAAAABlBMVEX///8AAABVwtN+AAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

pub(crate) fn png(picture: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// With a zone "hill", in which white is 16 metres high.
fn hill(png: Vec<u8>, more: &str) -> TestPack {
    hill_from("hill.png", png, more)
}

fn hill_from(file: &str, bytes: Vec<u8>, more: &str) -> TestPack {
    let heightmap = format!("heightmap = {{ file = '{file}', metres = 16 }}\n{more}");
    TestPack::new().with(file, bytes).with_zone("hill", &heightmap)
}

/// Black in the west and white in the east.
fn exr_ramp(black: f32, white: f32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let pixels = exr::prelude::SpecificChannels::rgb(|at: exr::math::Vec2<usize>| {
        let grey = if at.0 == 0 { black } else { white };
        (grey, grey, grey)
    });
    exr::prelude::Image::from_channels((2, 2), pixels).write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

#[track_caller]
fn assert_height(layout: &ZoneLayout, at: [f32; 2], metres: f32) {
    let height = layout.ground.height(at.into());
    assert!((height - metres).abs() < 0.002, "{height} at {at:?} is not {metres}");
}

#[test]
fn a_ramp_is_the_same_however_its_picture_was_saved() {
    let ramp = DynamicImage::from(GrayImage::from_fn(2, 1, |x, _| Luma([x as u8 * 255])));
    let white_on_nothing = RgbaImage::from_fn(2, 1, |x, _| Rgba([255, 255, 255, x as u8 * 255]));
    let forms = [
        png(ramp.to_luma8()),
        png(ramp.to_luma16()),
        png(ramp.to_luma_alpha8()),
        png(ramp.to_rgb8()),
        png(ramp.to_rgb16()),
        png(ramp.to_rgba8()),
        png(ramp.to_rgba16()),
        png(white_on_nothing),
        STANDARD.decode(PALETTE_PNG).unwrap(),
    ];
    let others = [
        ("hill.raw", vec![0, 255, 0, 255]),
        ("hill.R16", vec![0, 0, 255, 255, 0, 0, 255, 255]),
        ("hill.exr", exr_ramp(0.0, 1.0)),
        ("hill.exr", exr_ramp(1200.0, 1850.0)),
    ];
    for (file, bytes) in forms.map(|form| ("hill.png", form)).into_iter().chain(others) {
        let layout = hill_from(file, bytes, "").lay_out("hill");
        for (x, metres) in [(-9.0, 0.0), (0.0, 0.0), (16.0, 4.0), (64.0, 16.0), (99.0, 16.0)] {
            assert_height(&layout, [x, 20.0], metres);
        }
    }
}

#[test]
fn north_is_at_the_top_and_all_sixteen_bits_count() {
    let picture = ImageBuffer::<Luma<u16>, _>::from_fn(2, 2, |x, y| {
        Luma([if (x, y) == (1, 0) { 32_896 + 100 } else { 0 }])
    });
    let peak = 16.0 * 32_996.0 / 65_535.0;

    let layout = hill(png(picture), "").lay_out("hill");

    assert_height(&layout, [64.0, 0.0], peak);
    assert_height(&layout, [64.0, 64.0], 0.0);
    assert_height(&layout, [32.0, 32.0], peak / 4.0);
}

#[test]
fn a_picture_that_cannot_be_used_is_reported_at_its_zone() {
    let whole = png(GrayImage::from_fn(64, 64, |x, y| Luma([(x * y) as u8])));
    let cases = [
        (hill(png(GrayImage::new(8194, 1)), ""), "a side may have 8193"),
        (hill(whole[..whole.len() / 2].to_vec(), ""), "not a whole PNG"),
        (hill_from("hill.r16", vec![0; 7], ""), "not a square"),
        (hill_from("hill.exr", whole.clone(), ""), "not a whole EXR"),
        (hill(b"GIF89a".to_vec(), ""), "not a whole PNG"),
        (hill(whole.clone(), "").without("hill.png"), "not in the pack"),
        (hill(whole, "").editing("zones/hill.toml", "16", "nan"), "from 0 to 2000"),
    ];
    for (test_pack, words) in cases {
        test_pack.assert_problems(&[("zones/hill.toml", "heightmap", words)]);
    }
}

#[test]
fn on_any_picture_water_and_clearings_are_level_and_in_format_1_no_slope_is_steep() {
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let side = random.u32(2..80);
        let block = random.u32(1..40);
        let cliffs = GrayImage::from_fn(side, side, |x, y| {
            Luma([if (x / block + y / block).is_multiple_of(2) { 255 } else { 40 }])
        });
        let [pond, clearing] =
            [(); 2].map(|()| Vec2::new(10.0 + 40.0 * random.f32(), 30.0 + 30.0 * random.f32()));
        let joined = pond + Vec2::X * 7.0;
        let features = format!(
            "ponds = [{{ at = {pond}, radius = 5 }}, {{ at = {joined}, radius = 4 }}]
             clearings = [{{ at = {clearing}, radius = 8 }}]"
        );
        let metres = [32.0, 64.0, 200.0][seed as usize % 3];
        let spec = ZoneSpec { metres: Some(metres), ..ZoneSpec::named("hill") };
        let is_format_1 = seed % 2 == 0;
        let test_pack =
            hill(png(cliffs), &features).editing("zones/hill.toml", "spread = 1", "spread = 20");
        let test_pack = if is_format_1 { test_pack.in_format_1() } else { test_pack };
        let ground = ZoneLayout::new(&test_pack.load(), &spec).unwrap().ground;
        let [pond, joined, clearing] = [pond, joined, clearing].map(|at| at * metres / 64.0);

        for _ in 0..2000 {
            let point = Vec2::new(random.f32(), random.f32()) * metres;
            let height = ground.sample(point);
            let is_level_with = |other: Vec2| (height - ground.sample(other)).abs() < 1e-3;
            let is_dry = |point: Vec2| ground.distance_to_water(point) > 4.0;
            if ground.distance_to_water(point) < 1.0 {
                assert!(is_level_with(pond) || is_level_with(joined), "seed {seed}");
                assert!(
                    metres > 64.0 || is_level_with(pond) && is_level_with(joined),
                    "seed {seed}"
                );
            } else if point.distance(clearing) < 8.0 && is_dry(point) && is_dry(clearing) {
                assert!(is_level_with(clearing), "seed {seed}");
            }
            let behind = point + Vec2::from_angle(random.f32() * 6.3) * 7.0;
            assert!(!is_format_1 || ground.sample(behind) - height < 4.5, "seed {seed}");
        }
    }
}
