//! `realmcast simulate --seeds 1000` runs many more of these.

use realmcast_simulation::simulate_faults;

/// A fight that lasts minutes, a reservation that outlives its orchestrator, and a refused seat.
const HARD_SEEDS: [u64; 3] = [5, 193, 337];

#[test]
fn a_few_seeds_keep_every_invariant_while_bots_fight_and_trade() {
    for report in (1..=4).chain(HARD_SEEDS).map(simulate_faults) {
        assert_eq!(report.failure, None, "{report:#?}");
        assert!(report.faults.len() > 5 && report.kills > 0 && report.trades > 0, "{report:#?}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(simulate_faults(6), simulate_faults(6));
}

#[test]
fn the_faults_include_a_stray_world_and_a_second_orchestrator() {
    let faults: Vec<_> = (1..=2).flat_map(|seed| simulate_faults(seed).faults).collect();

    for kind in ["StrayWorld", "SecondOrchestrator"] {
        assert!(faults.iter().any(|fault| fault.contains(kind)), "{faults:#?}");
    }
}
