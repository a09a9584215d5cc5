//! Where `auto` puts a scene, in virtual time.

use std::time::Duration;

use protocol::TICK;

use crate::{PhysicsMode, policy::OffloadPolicy};

/// A service, as the world would measure it.
#[derive(Clone, Copy)]
struct ServiceModel {
    /// Its time for a step, as a share of the host's.
    pace: f64,
    round_trip_ms: f64,
    /// What a step's bytes add, which no probe shows.
    transfer_ms: f64,
}

const NEARBY: ServiceModel = ServiceModel { pace: 1.0, round_trip_ms: 0.3, transfer_ms: 0.2 };

/// The seconds at which the scene changes its backend, given a local step's time at each second.
fn moves(seconds: u64, edge: ServiceModel, mut local_ms: impl FnMut(u64) -> f64) -> Vec<u64> {
    let time = |ms: f64| Duration::from_secs_f64(ms / 1000.0);
    let mut policy = OffloadPolicy::new(PhysicsMode::Auto);
    let mut now = Duration::ZERO;
    let mut moves = Vec::new();
    let mut was_at_edge = false;
    while now.as_secs() < seconds {
        let is_at_edge = policy.wants_edge(now, Some(time(edge.round_trip_ms)));
        policy.note_backend(is_at_edge, now);
        let (pace, overhead_ms) = if is_at_edge {
            (edge.pace, edge.round_trip_ms + edge.transfer_ms)
        } else {
            (1.0, 0.0)
        };
        let simulation_ms = local_ms(now.as_secs()) * pace;
        policy.record(time(simulation_ms + overhead_ms), time(simulation_ms));
        moves.extend((is_at_edge != was_at_edge).then_some(now.as_secs()));
        was_at_edge = is_at_edge;
        now += TICK;
    }
    moves
}

#[test]
fn a_small_scene_a_brief_blast_and_a_distant_service_all_stay_local() {
    let distant = ServiceModel { round_trip_ms: 20.0, ..NEARBY };

    assert!(moves(300, NEARBY, |_| 1.0).is_empty());
    assert!(moves(300, NEARBY, |second| if second % 10 == 0 { 20.0 } else { 0.1 }).is_empty());
    assert!(moves(300, distant, |_| 20.0).is_empty());
}

#[test]
fn a_large_scene_goes_to_the_service_and_comes_back_when_it_has_calmed() {
    assert_eq!(moves(300, NEARBY, |second| if second < 100 { 20.0 } else { 0.2 }), [2, 102]);
}

#[test]
fn a_fast_service_is_not_mistaken_for_a_small_scene() {
    assert_eq!(moves(300, ServiceModel { pace: 0.1, ..NEARBY }, |_| 8.0), [2]);
}

#[test]
fn a_scene_that_hovers_at_the_threshold_does_not_flap() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let swell = |second: u64| if second % 8 < 4 { 3.6 } else { 2.6 };

        let moves = moves(600, NEARBY, |second| swell(second) + random.f64() - 0.5);

        assert_eq!(moves.len(), 1, "seed {seed}: {moves:?}");
    }
}

#[test]
fn a_service_that_proves_slower_is_left_alone_for_minutes() {
    for edge in [ServiceModel { pace: 3.0, ..NEARBY }, ServiceModel { transfer_ms: 30.0, ..NEARBY }]
    {
        assert_eq!(moves(300, edge, |_| 10.0), [2, 4]);
    }
}

#[test]
fn the_backoff_doubles_while_a_service_keeps_failing() {
    let mut policy = OffloadPolicy::new(PhysicsMode::Edge);
    let mut attempts = Vec::new();

    for now in (0..100).map(Duration::from_secs) {
        if policy.wants_edge(now, Some(Duration::ZERO)) {
            attempts.push(now.as_secs());
            policy.failed(now);
        }
    }

    assert_eq!(attempts, [0, 1, 3, 7, 15, 31, 63, 95]);
}
