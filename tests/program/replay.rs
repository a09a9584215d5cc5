//! Recording a run, and running it again.

use crate::support::*;

/// The path of the recording.
fn record_battle() -> String {
    let path = scratch_path("battle.rec");
    let realm = Realm::without_rendering(args!["--bots", 3, "--record", path]);
    realm.result_of(["loadtest", "--bots", "10", "--duration", "2s"]);
    realm.stop();
    path
}

fn replay(bytes: &[u8]) -> Finished {
    run(args!["replay", scratch_file("other.rec", bytes), "--json"])
}

#[test]
fn a_recorded_battle_comes_out_the_same() {
    let result = result_of(args!["replay", record_battle()]);

    assert!(result["ticks"].integer() > 0);
    assert_eq!(result["matches"], json!(true));
}

#[test]
fn a_recording_is_found_out_when_its_last_state_hash_is_not_the_worlds() {
    let mut recording = read_bytes(&record_battle());
    *recording.last_mut().unwrap() ^= 1;

    let result = replay(&recording).assert_exit(1).json();

    assert_eq!(result["matches"], json!(false));
    assert_eq!(result["first_mismatch"], result["ticks"].integer());
}

#[test]
fn a_recording_still_replays_when_a_crash_has_cut_off_its_end() {
    let mut recording = read_bytes(&record_battle());
    recording.pop();

    let result = replay(&recording).json();

    assert_eq!(result.pick(&["matches", "cut_short"]), json!([true, true]));
}

#[test]
fn a_damaged_recording_is_refused() {
    let mut recording = read_bytes(&record_battle());
    let length = recording.len();
    replay(&recording[..100]).assert_refused(2, ["other.rec", "damaged"]);

    recording[length - 3000..length - 1000].fill(0xc1);

    replay(&recording).assert_refused(2, ["other.rec", "damaged"]);
}

#[test]
fn another_kind_of_file_is_not_mistaken_for_a_recording() {
    for text in ["", "Dear diary, today I slew eleven slimes.\n"] {
        replay(text.as_bytes()).assert_refused(2, ["other.rec", "not a recording"]);
    }
}

#[test]
fn a_recording_is_not_overwritten_by_the_next_run() {
    let path = record_battle();
    let recording = read_bytes(&path);

    run(args!["serve", FREE_PORTS, "--no-render", "--record", path]).assert_refused(2, &path);

    assert!(read_bytes(&path) == recording, "the recording has changed");
}
