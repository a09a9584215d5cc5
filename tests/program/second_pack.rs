//! A studio's own game: a pack that shares nothing with the bundled one.

use crate::support::{ffmpeg::largest_change, figures::assert_positive, *};

fn outpost() -> Vec<String> {
    args!["--content", in_repository("tests/packs/outpost")]
}

#[test]
fn a_bot_plays_it_to_its_end_and_the_realm_stores_what_the_bot_earned() {
    let realm = Realm::without_rendering(outpost());
    let receipts = args!["--receipts", scratch_path("receipts.json")];

    let tester = realm.tool(args!["loadtest", "--scenario", "adventure", "--bots", 1, receipts]);

    let result = tester.wait_within(DEADLINE * 5).assert_exit(0).json();
    let bots = &result["bots"];
    assert_positive(bots, &["quests_in_pack", "kills"]);
    assert_eq!(bots["quests_finished"], bots["quests_in_pack"]);
    assert_positive(&realm.admin(args!["audit", receipts]), &["items"]);
}

#[test]
fn a_viewer_sees_pictures_that_move() {
    let realm = Realm::serve(outpost());
    let scenario = scratch_file("visit.toml", "");
    let folder = scratch_folder();
    let watching = ["--viewers", "1", "--size", "320x180", "--duration", "4s"];

    let result =
        realm.result_of(args!["loadtest", "--scenario", scenario, watching, "--record", folder]);

    assert_eq!(result["viewers"].pick(&["joined", "decode_errors"]), json!([1, 0]));
    assert!(largest_change(&format!("{folder}/viewer-1.mp4")) > 0.05);
}
