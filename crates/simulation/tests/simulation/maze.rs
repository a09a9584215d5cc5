//! The maze in the real world, with its runner moved by Rapier and its state replicated.

use std::{sync::Arc, time::Duration};

use content::Pack;
use game_server::{Event, SeatKey};
use glam::Vec2;
use maze::{MazeState, Phase};
use protocol::{Tick, calls::world::ZoneSpec, input::Heading, play::Command};
use realmcast_simulation::{NetworkFaults, Simulation};

fn maze() -> Simulation {
    Simulation::new(&Arc::new(Pack::bundled()), &ZoneSpec::named("maze"), 1, Tick(u32::MAX - 70))
        .unwrap()
}

fn hold(
    simulation: &mut Simulation,
    (_, seat): SeatKey,
    direction: Vec2,
    seconds: f32,
) -> MazeState {
    simulation.step();
    simulation.replicas[0].at_seat_mut(seat).unwrap().0.heading = Heading::new(direction);
    simulation.run_for(Duration::from_secs_f32(seconds));
    MazeState::newest(simulation.replicas[0].at_seat(seat).unwrap().0).unwrap()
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
    simulation.faults = NetworkFaults { loss: 0.1, delay: 0.1 };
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
    let state = hold(&mut simulation, seat, Vec2::NEG_X, 1.1);

    assert_eq!(state.phase, Phase::Playing);
    assert!(state.runner.at.x > 23.0 && state.runner.at.y.floor() == 17.0, "{:?}", state.runner);
}

#[test]
fn leaving_takes_the_portal_back_to_the_village() {
    let mut simulation = maze().with_physics();
    let seat = simulation.enter(0, false);
    hold(&mut simulation, seat, Vec2::NEG_X, 3.0);

    let command = Command::Mode(maze::LEAVE.into());
    simulation.events.push(Event::Command { seat, id: 1, command });
    simulation.run_for(Duration::from_secs(1));

    let (avatar, _) = simulation.replicas[0].at_seat(seat.1).unwrap();
    assert_eq!((&*avatar.attached.spec.name, MazeState::newest(avatar)), ("vale", None));
}
