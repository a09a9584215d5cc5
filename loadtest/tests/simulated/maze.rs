//! The maze in the real world, with its runner moved by Rapier and its board replicated.

use std::{collections::HashSet, sync::Arc, time::Duration};

use content::{Layout, Pack};
use game_server::{Event, SeatKey};
use glam::{IVec2, Vec2};
use protocol::{
    Size, Tick,
    arcade::{ArcadeRequest, Board, Mood, Phase, Piece, Tiles, Way},
    calls::world::ZoneSpec,
    channel::Quality,
    input::Heading,
    play::Command,
};
use realmcast_loadtest::{Faults, Simulation, bench::Mazes};
use render_node::compose_mazes;
use renderer::{Conversion, Gpu, Passes, Renderer, Techniques};

fn maze() -> Simulation {
    Simulation::new(&Arc::new(Pack::bundled()), &ZoneSpec::named("maze"), 1, Tick(u32::MAX - 70))
        .unwrap()
}

fn hold(simulation: &mut Simulation, (_, seat): SeatKey, direction: Vec2, seconds: f32) -> Board {
    simulation.step();
    simulation.replicas[0].view_mut(seat).unwrap().0.heading = Heading::new(direction);
    simulation.run_for(Duration::from_secs_f32(seconds));
    *simulation.replicas[0].view(seat).unwrap().0.arcade.newest().unwrap()
}

fn played(ticks: u32) -> (u64, Vec<Board>) {
    let mut mazes = Mazes::new(&Arc::new(Pack::bundled()), 2);
    for _ in 0..ticks {
        mazes.steer();
        mazes.simulation.step();
    }
    (mazes.simulation.realm.state_hash(), mazes.boards())
}

#[test]
fn two_scripted_runs_end_in_the_same_state() {
    let one = played(1200);
    let other = played(1200);

    assert_eq!(one, other);
    assert!(one.1.iter().all(|board| board.score > 1000), "{:?}", one.1);
    assert_ne!(one.0, played(1199).0);
}

#[test]
fn only_physics_moves_the_runner() {
    let mut with = maze().with_physics();
    let mut without = maze();
    let seats = [with.enter(0, false), without.enter(0, false)];

    let moved = hold(&mut with, seats[0], Vec2::NEG_X, 3.0);
    let unmoved = hold(&mut without, seats[1], Vec2::NEG_X, 3.0);

    assert!(moved.runner.at.abs_diff_eq(Vec2::new(9.5, 20.5), 0.05), "{:?}", moved.runner);
    assert_eq!((moved.score, unmoved.score, unmoved.runner.at), (40, 0, Vec2::new(13.5, 20.5)));
}

#[test]
fn a_body_runs_round_corners_and_through_a_tunnel_on_a_bad_network() {
    let mut simulation = maze().with_physics();
    simulation.faults = Faults { loss: 0.1, delay: 0.1 };
    let seat = simulation.enter(0, false);

    // West to the wall, south, west to the next wall, north, and west along the tunnel's row.
    hold(&mut simulation, seat, Vec2::NEG_X, 2.4);
    for (direction, tiles) in [
        (Vec2::Y, 1.5),
        (Vec2::NEG_X, 3.0),
        (Vec2::NEG_Y, 3.0),
        (Vec2::NEG_X, 3.0),
        (Vec2::NEG_Y, 3.0),
    ] {
        hold(&mut simulation, seat, direction, tiles / 6.5 - 0.03);
    }
    let board = hold(&mut simulation, seat, Vec2::NEG_X, 1.1);

    assert_eq!(board.phase, Phase::Playing);
    assert!(board.runner.at.x > 23.0 && board.runner.at.y.floor() == 17.0, "{:?}", board.runner);
}

#[test]
fn leaving_takes_the_portal_back_to_the_village() {
    let mut simulation = maze().with_physics();
    let seat = simulation.enter(0, false);
    hold(&mut simulation, seat, Vec2::NEG_X, 3.0);

    let command = Command::Arcade(ArcadeRequest::Leave);
    simulation.events.push(Event::Command { seat, id: 1, command });
    simulation.run_for(Duration::from_secs(1));

    let (avatar, _) = simulation.replicas[0].view(seat.1).unwrap();
    assert_eq!((&*avatar.attached.spec.name, avatar.arcade.newest()), ("vale", None));
}

/// With `REALMCAST_TEST_PICTURES`, each preset's picture is kept in that folder.
#[test]
fn each_preset_shows_roofs_and_a_ghost_that_the_ground_shows_through() {
    const SIZE: Size = Size::new(960, 540);
    let gpu = Gpu::open(None).unwrap();
    let pack = Arc::new(Pack::bundled());
    let techniques = Techniques { conversion: Conversion::SIMD, ..Techniques::best_for(&gpu) };
    let mut renderer = Renderer::new(&gpu, &pack, techniques);
    let mut mazes = Mazes::new(&pack, 1);
    for _ in 0..420 {
        mazes.steer();
        mazes.simulation.step();
    }
    let layout = Arc::new(Layout::new(&pack, &ZoneSpec::named("maze")).unwrap());
    // One ghost that stands between the camera and a biscuit, or nothing.
    let mut lone = Board { food: Tiles::default(), ..mazes.boards()[0] };
    lone.ghosts[0] = (Piece { at: Vec2::new(13.5, 29.8), way: Way::Up }, Mood::Dangerous);
    let fed = Board { food: [IVec2::new(13, 29)].into_iter().collect(), ..lone };

    for quality in Quality::ALL {
        let mut draw = |board| {
            let mut target = renderer.target(SIZE, None);
            let scene = compose_mazes(&layout, &[board], SIZE, 0.0);
            let pending = renderer.draw(&mut target, &scene, Passes::of(quality, false)).unwrap();
            pending.wait().unwrap().to_image()
        };
        let image = draw(mazes.boards()[0]);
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
