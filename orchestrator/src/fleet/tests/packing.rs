//! Which node a player goes to, and at what quality.

use super::*;

#[test]
fn a_burst_is_packed_as_tightly_as_players_who_come_slowly() {
    let farm = || TestFarm {
        cost_factor: |_, slot| if slot % 300 < 24 { 1.3 } else { 1.0 },
        ..TestFarm::new(&[32; 5])
    };
    let mut burst = farm();
    let mut slow = farm();

    (0..25).for_each(|_| _ = burst.join());
    burst.wait(25.0);
    slow.join_slowly(25);

    assert_eq!(slow.sessions(), [7, 7, 7, 4, 0]);
    assert_eq!(burst.sessions(), [8, 8, 8, 1, 0]);
    assert_eq!(burst.fleet.frames.predicted_late, 0.0);
}

#[test]
fn players_who_spike_together_take_more_room_than_those_who_spike_apart() {
    let admitted = |cost_factor| {
        let mut farm = TestFarm { cost_factor, ..TestFarm::new(&[32]) };
        farm.join_slowly(11);
        farm.sessions()[0]
    };

    let together = admitted(|_, slot| if slot % 300 < 24 { 2.0 } else { 1.0 });
    let apart = admitted(|player, slot| if (slot + player * 27) % 300 < 24 { 2.0 } else { 1.0 });

    assert_eq!((together, apart), (5, 9));
}

#[test]
fn spreading_uses_every_device() {
    let mut farm = TestFarm::new(&[32; 3]);
    farm.fleet.strategy = PlacementStrategy::Spread;

    farm.join_slowly(6);

    assert_eq!(farm.sessions(), [2, 2, 2]);
}

#[test]
fn at_equal_risk_a_player_goes_to_the_node_that_follows_their_regions() {
    let mut farm = TestFarm::new(&[32; 2]);
    farm.fleet.strategy = PlacementStrategy::Spread;
    let mut join_at = |x| {
        let status = farm.join_with(
            640,
            Quality::Low,
            Some(Surroundings { zone: ZoneId(0), position: Vec3::new(x, 0.0, x), crowd: 0 }),
        );
        farm.wait(5.0);
        status
    };

    let west = join_at(0.0);
    let east = join_at(500.0);

    assert_ne!(west, east);
    assert_eq!(join_at(505.0), east);
}

#[test]
fn a_player_who_does_not_fit_at_their_quality_is_placed_at_a_lower_one() {
    let mut farm = TestFarm::new(&[32]);

    farm.join_with(1920, Quality::High, None);
    farm.wait(1.0);

    assert_eq!(
        farm.modes(),
        [VideoMode { quality: Quality::Medium, pixels: PIXELS_1080P, fps: 30 }]
    );
}
