use protocol::play::{Command, Goods};

use crate::town::{TO_CAVE, Town, goods, town_files};

#[test]
fn a_crash_at_any_step_of_loot_a_sale_and_a_trade_keeps_exactly_what_was_confirmed() {
    let mut outcomes: Vec<[Goods; 2]> = Vec::new();
    for entries in 0..12 {
        let mut town = Town::new();
        let pair @ [ada, _] = ["Ada", "Bea"].map(|name| town.player(name));
        town.entries_left = entries;
        town.kill_the_slime(ada);
        town.sell(ada, "potion", 1).unwrap();
        town.trade(pair, [goods(0, &[("jelly", 1)]), goods(6, &[])]).unwrap();
        let confirmed = pair.map(|player| town.bag(player));

        town.restart(&town_files());
        pair.into_iter().for_each(|player| town.log_in(player));

        assert_eq!(pair.map(|player| town.bag(player)), confirmed, "after {entries} entries");
        assert!(town.audit().ok, "after {entries} entries");
        outcomes.push(confirmed);
    }
    outcomes.dedup();
    assert_eq!(outcomes.len(), 4, "before the loot, and after each of the three: {outcomes:?}");
}

#[test]
fn a_crash_at_any_step_through_a_portal_leaves_the_character_in_one_zone() {
    let zones = [0, 1, 2, 3].map(|entries| {
        let mut town = Town::new();
        let ada = town.player("Ada");
        town.entries_left = entries;
        town.put(ada, TO_CAVE);

        town.restart(&town_files());
        town.log_in(ada);
        assert_eq!(town.neighbours(ada), 1);
        town.views[&ada].attached.spec.name.clone()
    });

    assert_eq!((zones[0].as_str(), zones[3].as_str()), ("vale", "cave"));
}

#[test]
fn of_two_logins_in_two_worlds_the_loser_cannot_save_and_leaves() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.runtime.block_on(town.store.commit(&[], &[ada])).unwrap();

    _ = town.command(ada, Command::Discard(crate::town::lot("potion", 3)));

    assert_eq!(town.neighbours(ada), 0);
    town.log_in(ada);
    assert_eq!(town.bag(ada), goods(20, &[("potion", 3)]));
}
