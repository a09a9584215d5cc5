use glam::Vec2;
use protocol::play::{Command, Notice};

use crate::town::{SLIME, TO_CAVE, TO_MEADOW, Town};

#[test]
fn cooldowns_hold_through_a_portal_and_a_log_out() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    let drink = || Command::Use { item: "potion".into() };
    town.put(ada, SLIME + Vec2::X);
    town.wait(4.0);
    town.command(ada, drink()).unwrap();
    town.whirl(ada);

    town.put(ada, TO_CAVE);
    assert_eq!(town.views[&ada].attached.spec.name, "cave");
    assert!(town.views[&ada].attached.hud.cooldowns[1] > 150);
    town.log_out(ada);
    town.log_in(ada);

    assert!(town.views[&ada].attached.hud.cooldowns[1] > 150);
    assert_eq!(town.command(ada, drink()), Err(Notice::PotionNotReady));
}

#[test]
fn a_full_zone_opens_a_copy_but_keeps_a_party_together() {
    let mut town = Town::new();
    let players @ [ada, stranger, bea] = ["Ada", "Stranger", "Bea"].map(|name| town.player(name));
    town.party(&[ada, bea]);

    players.into_iter().for_each(|player| town.put(player, TO_MEADOW));

    assert_eq!([ada, stranger, bea].map(|player| town.neighbours(player)), [2, 1, 2]);
}

#[test]
fn each_party_has_a_dungeon_of_its_own() {
    let mut town = Town::new();
    let players @ [ada, bea, ..] = ["Ada", "Bea", "One", "Other"].map(|name| town.player(name));
    town.party(&[ada, bea]);

    players.into_iter().for_each(|player| town.put(player, TO_CAVE));

    assert_eq!(players.map(|player| town.neighbours(player)), [2, 2, 1, 1]);
}

#[test]
fn where_players_may_fight_a_party_still_spares_its_own() {
    let mut town = Town::new();
    let players @ [ada, bea, cid] = ["Ada", "Bea", "Cid"].map(|name| town.player(name));
    town.party(&players);
    for player in players {
        town.put(player, TO_MEADOW);
        town.put(player, Vec2::splat(30.0));
    }
    town.party(&[ada, bea]);

    town.whirl(ada);

    assert_eq!(
        [bea, cid].map(|player| town.views[&player].attached.hud.health < 220),
        [false, true]
    );
}
