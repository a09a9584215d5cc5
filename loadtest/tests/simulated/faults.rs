//! `realmcast simulate --seeds 1000` runs many more of these.

use realmcast_loadtest::ordeal;

#[test]
fn a_few_seeds_keep_every_invariant_while_bots_fight_and_trade() {
    for outcome in (1..=4).map(ordeal) {
        assert_eq!(outcome.failure, None, "{outcome:#?}");
        assert!(
            outcome.faults.len() > 5 && outcome.kills > 0 && outcome.trades > 0,
            "{outcome:#?}"
        );
    }
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(ordeal(5), ordeal(5));
}
