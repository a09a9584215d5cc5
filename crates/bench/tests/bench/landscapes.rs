//! Pictures of the world: terrain, the sun, water and lights.

use content::PackFiles;
use glam::Vec3;
use image::RgbImage;
use protocol::{Tick, ticks_in, video::Quality};
use renderer::{FrameJob, Passes, Renderer, Techniques, scene::Scene};
use serde_json::json;

use crate::{
    canvas::{GPU, SMALL, ZoneCanvas, brightness, color_at, difference, draw, techniques},
    quad::Quad,
};

fn medium() -> Passes {
    Passes::of(Quality::Medium, false)
}

fn at_hour(scene: &Scene, hour: f32) -> Scene {
    Scene { hour, ..scene.clone() }
}

fn mean_brightness(image: &RgbImage) -> f32 {
    image.pixels().map(brightness).sum::<f32>() / image.pixels().len() as f32
}

/// With a `block` that is 4 m every way.
fn with_block() -> PackFiles {
    let mut files = PackFiles::bundled();
    let (_, models) = files.iter().find(|(path, _)| *path == "models.toml").unwrap();
    let models = format!("{}\n[block]\nfile = 'block.toml'", String::from_utf8_lossy(models));
    files.insert("models.toml", models);
    files.insert(
        "block.toml",
        "parts = [{ shape = 'box', size = [4, 4, 4], at = [0, 2, 0], color = '#ff2020' }]",
    );
    files
}

#[test]
fn a_tower_is_seen_half_a_kilometre_away_with_mountains_behind_it() {
    let mut canvas = ZoneCanvas::with_zone(
        with_block(),
        "props = [{ model = 'block', at = [256, 30], scale = 10 }]",
    );
    let scene = canvas.scene([256.0, 10.0, 510.0], [256.0, 10.0, 500.0]);

    let image = canvas.draw(&scene, medium());

    let tower = color_at(&image, &scene, [256.0, 20.0, 50.0]);
    let [hills, sky] =
        [60.0, 1100.0].map(|height| color_at(&image, &scene, [900.0, height, -2000.0]));
    assert!(tower.x > tower.z + 40.0, "{tower}");
    assert!(sky.z > 200.0 && hills.z < sky.z - 25.0, "{hills} {sky}");
}

#[test]
fn a_large_picture_of_cliffs_keeps_its_terrain_from_frame_to_frame() {
    let mut canvas = ZoneCanvas::bundled("heights");
    let size = protocol::Size::new(1280, 720);
    let [eye, focus] = [Vec3::new(153.0, 33.0, 119.0), Vec3::new(137.0, 29.0, 106.0)];
    let scene = render_node::snapshot_scene(&canvas.layout, eye, focus, size, true);
    let mut target = canvas.renderer.target(size, None);
    let passes = Passes { fine_lod: true, ..medium() };

    let [first, second] = [(); 2].map(|()| draw(&mut canvas.renderer, &mut target, &scene, passes));

    assert!(difference(&first, &second) < 0.001);
}

#[test]
fn shadows_fall_near_and_far_and_follow_the_sun() {
    let props = "props = [{ model = 'block', at = [256, 490] }, { model = 'block', at = [256, 350], scale = 5 }]";
    let mut canvas = ZoneCanvas::with_zone(with_block(), props);
    let scene = canvas.scene([256.0, 25.0, 520.0], [256.0, 8.0, 480.0]);
    let mut shaded_sides = |hour, passes| {
        let image = canvas.draw(&at_hour(&scene, hour), passes);
        [(3.5, 489.5), (18.0, 352.0)].map(|(aside, z)| {
            let [west, east] =
                [-aside, aside].map(|x| color_at(&image, &scene, [256.0 + x, 0.0, z]).y);
            ((west - east) / 25.0).clamp(-1.0, 1.0) as i32
        })
    };

    assert_eq!(shaded_sides(8.0, medium()), [-1, -1]);
    assert_eq!(shaded_sides(16.0, medium()), [1, 1]);
    assert_eq!(shaded_sides(16.0, Passes { sun_shadows: false, ..medium() }), [0, 0]);
}

#[test]
fn the_clock_brings_night_on_every_preset_unless_a_zone_stops_it() {
    let mut canvas = ZoneCanvas::bundled("vale");
    let scene = canvas.scene([128.0, 5.0, 185.0], [128.0, 2.0, 165.0]);
    let hour = |canvas: &ZoneCanvas, minutes: i32| {
        renderer::hour_at(
            &canvas.layout,
            Tick(0).plus(minutes * i32::from(ticks_in(std::time::Duration::from_secs(60)))),
        )
    };

    assert_eq!(
        [0, 30, 75, 120].map(|minutes| hour(&canvas, minutes).round() % 24.0),
        [9.0, 15.0, 0.0, 9.0]
    );
    let cave = ZoneCanvas::bundled("depths");
    assert_eq!(hour(&cave, 0), hour(&cave, 30));
    for quality in [Quality::Low, Quality::Medium] {
        let [day, night] = [12.0, 0.0].map(|it| {
            mean_brightness(&canvas.draw(&at_hour(&scene, it), Passes::of(quality, false)))
        });
        assert!((day * 0.25..day * 0.65).contains(&night), "{quality}: {day} {night}");
    }
}

#[test]
fn a_zones_own_textures_cover_its_grass_and_its_paths() {
    let files = Quad::new()
        .mapped("normalTexture", [[200, 0, 0, 255]; 2])
        .mapped("emissiveTexture", [[0, 0, 200, 255]; 2])
        .in_pack();
    let zone = "paths = [{ width = 6, points = [[100, 0], [100, 200]] }]
textures = { grass = { file = '0.png' }, path = { file = '1.png', metres = 2 } }";
    let mut canvas = ZoneCanvas::with_zone(files, zone);
    let scene = canvas.scene([100.0, 12.0, 110.0], [100.0, 0.0, 100.0]);

    let image = canvas.draw(&scene, medium());

    let [path, grass] = [100.0, 108.0].map(|x| color_at(&image, &scene, [x, 0.0, 100.0]));
    assert!(path.z > path.x + 100.0 && grass.x > grass.z + 100.0, "{path} {grass}");
}

#[test]
fn a_pond_and_a_lake_mirror_what_stands_beside_them() {
    for (water, level) in
        [("ponds = [{ at = [100, 112], radius = 11 }]", -0.45), ("water = { level = 0.3 }", 0.3)]
    {
        let zone = format!("{water}\nprops = [{{ model = 'block', at = [100, 97], scale = 1.5 }}]");
        let mut canvas = ZoneCanvas::with_zone(with_block(), &zone);
        let scene = canvas.scene([100.0, 2.0, 124.0], [100.0, 0.0, 100.0]);
        let mut redness = |passes| {
            let image = canvas.draw(&scene, passes);
            let [mirrored, beside] =
                [100.0, 109.0].map(|x| color_at(&image, &scene, [x, level * 2.0 - 4.0, 100.0]));
            (mirrored.x - mirrored.z) - (beside.x - beside.z)
        };

        assert!(redness(medium()) > 50.0, "{water}");
        assert!(redness(Passes { reflections: false, ..medium() }) < 20.0, "{water}");
    }
}

#[test]
fn a_pond_of_lava_glows_at_night() {
    let [water, lava] = [false, true].map(|lava| {
        let zone = format!("ponds = [{{ at = [100, 100], radius = 8 }}]\nlava = {lava}\ncolors = {{ water = ['#ff8020', '#ff8020'] }}");
        let mut canvas = ZoneCanvas::with_zone(PackFiles::bundled(), &zone);
        let scene = at_hour(&canvas.scene([100.0, 12.0, 110.0], [100.0, 0.0, 100.0]), 0.0);
        color_at(&canvas.draw(&scene, medium()), &scene, [100.0, 0.0, 100.0]).x
    });

    assert!(lava > 200.0 && water < 130.0, "{lava} {water}");
}

#[test]
fn a_hall_is_dim_by_day_and_lit_by_its_own_braziers_which_do_not_shine_through_its_walls() {
    let mut canvas = ZoneCanvas::bundled("heights");
    let inside = canvas.scene([128.0, 29.5, 67.0], [128.0, 28.0, 60.0]);
    let behind = at_hour(&canvas.scene([139.0, 31.0, 60.0], [136.0, 27.0, 60.5]), 0.0);
    let mut seen = |scene: &Scene, passes| mean_brightness(&canvas.draw(scene, passes));
    let unlit = Passes { point_lights: false, ..medium() };

    assert!(seen(&inside, unlit) < 0.8 * seen(&inside, Passes { sky_occlusion: false, ..unlit }));
    assert!(seen(&inside, medium()) > 1.3 * seen(&inside, unlit));
    assert!(seen(&behind, medium()) < 1.01 * seen(&behind, unlit));
    assert!(
        seen(&behind, Passes { light_shadows: false, ..medium() }) > 1.07 * seen(&behind, unlit)
    );
}

#[test]
fn a_levels_own_sun_and_lights_are_where_its_file_puts_them() {
    let mut floor = Quad::new();
    let lights = json!([{ "type": "directional", "color": [0, 0, 1], "intensity": 50000 }, { "type": "point", "color": [1, 0, 0], "intensity": 4000 }]);
    let light = |index| json!({ "KHR_lights_punctual": { "light": index } });
    let face_up = json!([-std::f32::consts::FRAC_1_SQRT_2, 0, 0, std::f32::consts::FRAC_1_SQRT_2]);
    floor.json["extensions"]["KHR_lights_punctual"]["lights"] = lights;
    floor.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    floor.json["nodes"] = json!([
        { "mesh": 0, "rotation": face_up, "scale": [10, 10, 10] },
        { "rotation": face_up, "extensions": light(0) },
        { "translation": [-4, 1, 0], "extensions": light(1) },
    ]);
    let mut canvas = ZoneCanvas::with_zone(
        floor.in_pack(),
        "terrain = false\nlevel = { file = 'quad.gltf', at = [10, 0, 10] }",
    );
    let scene = canvas.scene([10.0, 9.0, 18.0], [10.0, 0.0, 10.0]);

    let image = canvas.draw(&scene, medium());

    let [under_lamp, in_sun] = [6.0, 15.0].map(|x| color_at(&image, &scene, [x, 0.0, 10.0]));
    assert!(under_lamp.x > in_sun.x + 80.0 && in_sun.z > in_sun.y + 60.0, "{under_lamp} {in_sun}");
}

/// The frames of a camera that walks through the vale's flowers and trees.
fn walk(canvas: &mut ZoneCanvas, metres_a_frame: f32, passes: Passes) -> Vec<RgbImage> {
    let mut target = canvas.renderer.target(SMALL, None);
    let frames = (0..14_u8).map(|frame| {
        let x = 120.0 + f32::from(frame) * metres_a_frame;
        let scene = canvas.scene([x, 5.0, 150.0], [x, 2.0, 130.0]);
        draw(&mut canvas.renderer, &mut target, &scene, passes)
    });
    frames.skip(6).collect()
}

#[test]
fn anti_aliasing_calms_shimmer_in_motion_and_leaves_a_still_picture_the_same() {
    let mut canvas = ZoneCanvas::bundled("vale");
    // Smooth motion changes a pixel evenly from frame to frame, and shimmer does not.
    let mut shimmer = |passes| {
        let frames = walk(&mut canvas, 0.02, passes);
        let jolts = frames.array_windows().flat_map(|[a, b, c]| {
            a.pixels()
                .zip(b.pixels())
                .zip(c.pixels())
                .map(|((a, b), c)| (brightness(a) - 2.0 * brightness(b) + brightness(c)).powi(2))
        });
        jolts.sum::<f32>()
    };

    let [none, spatial, both] = [
        Passes { anti_aliasing: false, ..medium() },
        Passes { temporal: false, ..medium() },
        medium(),
    ]
    .map(&mut shimmer);
    let still = walk(&mut canvas, 0.0, medium());

    assert!(spatial < none * 0.8 && both < spatial * 0.4, "{none} {spatial} {both}");
    assert!(still.iter().all(|frame| *frame == still[0]));
}

#[test]
fn views_that_are_drawn_in_one_submission_each_get_the_frame_that_they_would_alone() {
    let mut canvas = ZoneCanvas::bundled("heights");
    let places = [
        Vec3::new(128.0, 31.0, 110.0),
        Vec3::new(128.0, 30.0, 80.0),
        Vec3::new(115.0, 40.0, 190.0),
    ];
    let scenes =
        places.map(|eye| canvas.scene(eye.into(), (eye - Vec3::new(0.0, 3.0, 15.0)).into()));
    let presets =
        [Quality::Medium, Quality::High, Quality::Low].map(|quality| Passes::of(quality, false));
    let batching = Techniques { software_rasteriser: false, ..techniques() };
    let [mut renderer, alone] =
        [(); 2].map(|()| Renderer::new(&GPU, canvas.layout.pack(), batching));
    let mut targets = [(); 3].map(|()| renderer.target(SMALL, None));
    canvas.renderer = alone;

    let jobs = targets
        .iter_mut()
        .zip(&scenes)
        .zip(presets)
        .map(|((target, scene), passes)| FrameJob { target, scene, passes });
    let together = renderer.draw_all(&mut jobs.collect::<Vec<_>>());

    assert!(renderer.batch_size() >= 3);
    for ((frame, scene), passes) in together.into_iter().zip(&scenes).zip(presets) {
        assert!(
            difference(&frame.unwrap().wait().unwrap().to_image(), &canvas.draw(scene, passes))
                < 0.002
        );
    }
}
