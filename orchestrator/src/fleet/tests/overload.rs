//! Moving players and stepping their views down, for a drain or a hot device.

use super::*;

const SMALLEST: VideoMode = VideoMode { quality: Quality::Low, pixels: PIXELS_360P, fps: 30 };

#[test]
fn a_drain_waits_while_there_is_nowhere_to_go_and_then_moves_everyone() {
    let mut farm = TestFarm::new(&[3, 3]);
    farm.join_slowly(5);
    farm.nodes[0].drain_state = DrainState::DrainedByAdmin;

    farm.wait(2.0);
    assert_eq!(farm.sessions(), [2, 3]);
    let (_, drain) = farm.fleet.drain_of(EngineId(0)).unwrap();
    assert!(drain.blocked.unwrap().contains("no other node has room"));

    farm.nodes[1].max_views = 5;
    farm.wait(2.0);
    assert_eq!(farm.sessions(), [0, 5]);
}

#[test]
fn a_join_that_races_a_drain_keeps_the_node_from_counting_as_empty_and_is_moved() {
    let mut farm = TestFarm::new(&[3, 3]);
    assert_eq!(farm.join(), JoinStatus::Placed(EngineId(0)));
    let drained = NodeReport { drain_state: DrainState::DrainedByScaler, ..farm.nodes[0].clone() };
    farm.connect(&farm.players[0].clone());

    farm.fleet.handle_report(EngineId(0), drained, farm.now);
    let (_, drain) = farm.fleet.drain_of(EngineId(0)).unwrap();
    assert_eq!(drain.sessions, 1);

    farm.nodes[0].drain_state = DrainState::DrainedByScaler;
    farm.wait(2.0);
    assert_eq!(farm.sessions(), [0, 1]);
}

#[test]
fn a_hot_device_is_relieved_by_a_move_before_anyone_loses_quality() {
    let mut farm = TestFarm::new(&[32, 32]);
    farm.join_slowly(6);

    farm.cost_factor = |_, _| 2.5;
    farm.wait(60.0);

    assert!(farm.sessions()[1] >= 2, "{:?}", farm.sessions());
    assert_eq!(farm.steps, 0);
}

#[test]
fn a_hot_device_steps_its_costliest_view_down_and_later_back_up() {
    let mut farm = TestFarm::new(&[32]);
    farm.join();
    farm.join_with(1280, Quality::Medium, None);
    farm.wait(10.0);
    let wishes = farm.modes();

    farm.cost_factor = |_, _| 4.0;
    farm.wait(30.0);
    assert_eq!(
        farm.modes(),
        [SMALLEST, VideoMode { quality: Quality::Low, pixels: PIXELS_540P, fps: 30 }]
    );

    farm.cost_factor = |_, _| 1.0;
    farm.wait(120.0);
    assert_eq!((farm.modes(), farm.steps), (wishes, 4));
}

#[test]
fn a_load_that_comes_and_goes_does_not_make_a_view_flap() {
    let mut farm = TestFarm {
        cost_factor: |_, slot| if slot % 1800 < 150 { 3.5 } else { 1.0 },
        ..TestFarm::new(&[32])
    };
    farm.join_with(1280, Quality::Medium, None);

    farm.wait(1200.0);

    assert!((1..=10).contains(&farm.steps), "{} steps in twenty fights", farm.steps);
}
