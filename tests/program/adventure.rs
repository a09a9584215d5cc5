//! Bots on an adventure in a real realm. The bundled game's quests are played in virtual time elsewhere.

use crate::support::*;

#[test]
fn three_bots_form_a_party_and_finish_every_quest_which_ends_the_test() {
    let realm = Realm::without_rendering(args!["--content", in_repository("tests/packs/outpost")]);

    let tester = realm.tool(["loadtest", "--scenario", "adventure"]).wait_within(DEADLINE * 5);

    let result = tester.assert_exit(0).json();
    let bots = &result["bots"];
    let quests = 3 * bots["quests_in_pack"].integer();
    assert_eq!(bots.pick(&["joined", "joined_parties", "quests_finished"]), json!([3, 3, quests]));
}
