//! The mazes that play themselves.

use std::{collections::HashSet, sync::Arc};

use calibration::Mazes;
use content::{Direction, Pack, Tiles, ZoneLayout};
use glam::{IVec2, Vec2};
use maze::{GhostMode, MazeState, Piece, compose_mazes};
use protocol::{Size, calls::world::ZoneSpec, video::Quality};
use renderer::{Gpu, Passes, Renderer, Techniques, YuvConversion};

fn played(ticks: u32) -> (u64, Vec<MazeState>) {
    let mut mazes = Mazes::new(&Arc::new(Pack::bundled()), 2);
    for _ in 0..ticks {
        mazes.steer();
        mazes.simulation.step();
    }
    (mazes.simulation.realm.state_hash(), mazes.states())
}

#[test]
fn two_scripted_runs_end_in_the_same_state() {
    let one = played(1200);
    let other = played(1200);

    assert_eq!(one, other);
    assert!(one.1.iter().all(|state| state.score > 1000), "{:?}", one.1);
    assert_ne!(one.0, played(1199).0);
}

/// With `REALMCAST_TEST_PICTURES`, each preset's picture is kept in that folder.
#[test]
fn each_preset_shows_roofs_and_a_ghost_that_the_ground_shows_through() {
    const SIZE: Size = Size::new(960, 540);
    let gpu = Gpu::open(None).unwrap();
    let pack = Arc::new(Pack::bundled());
    let techniques = Techniques { conversion: YuvConversion::SIMD, ..Techniques::best_for(&gpu) };
    let mut renderer = Renderer::new(&gpu, &pack, techniques);
    let mut mazes = Mazes::new(&pack, 1);
    for _ in 0..420 {
        mazes.steer();
        mazes.simulation.step();
    }
    let layout = Arc::new(ZoneLayout::new(&pack, &ZoneSpec::named("maze")).unwrap());
    // One ghost that stands between the camera and a biscuit, or nothing.
    let mut lone = MazeState { food: Tiles::default(), ..mazes.states()[0] };
    lone.ghosts[0] =
        (Piece { at: Vec2::new(13.5, 29.8), way: Direction::Up }, GhostMode::Dangerous);
    let fed = MazeState { food: [IVec2::new(13, 29)].into_iter().collect(), ..lone };

    for quality in Quality::ALL {
        let mut draw = |state| {
            let mut target = renderer.target(SIZE, None);
            let scene = compose_mazes(&layout, &[state], SIZE, 0.0);
            let pending = renderer.draw(&mut target, &scene, Passes::of(quality, false)).unwrap();
            pending.wait().unwrap().to_image()
        };
        let image = draw(mazes.states()[0]);
        if let Some(folder) = std::env::var_os("REALMCAST_TEST_PICTURES") {
            image.save(std::path::Path::new(&folder).join(format!("maze-{quality}.png"))).unwrap();
        }

        let is_tiled = |pixel: &&image::Rgb<u8>| pixel[0] > 110 && pixel[0] / 3 * 2 > pixel[1];
        let roofs: Vec<_> = image.pixels().filter(is_tiled).collect();
        assert!(roofs.len() > 50_000, "{quality}: {}", roofs.len());
        assert!(roofs.iter().collect::<HashSet<_>>().len() > 500, "{quality} has no texture");
        assert!(draw(lone) != draw(fed), "{quality}");
    }
}
