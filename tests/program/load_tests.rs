//! The load tester: its scenarios, its results and its exit status.

use crate::support::{
    ffmpeg::{decode_frames, largest_change},
    figures::assert_positive,
    *,
};

const BRIEFLY: [&str; 5] = ["loadtest", "--bots", "4", "--duration", "1s"];
const ONE_VIEWER: [&str; 5] = ["loadtest", "--viewers", "1", "--size", "320x180"];

#[track_caller]
fn assert_world_ticked(result: &Value) {
    assert_positive(result, &["world.tick_ms.p50", "world.tick_ms.p99"]);
    assert_figures(result, &["world.late_ticks"]);
}

#[test]
fn the_battle_boss_crowd_and_churn_scenarios_have_their_bots_fight_without_errors() {
    let scenarios = ["battle", "boss", "crowd", "churn"];
    let realm = Realm::without_rendering(args![]);

    let testers = scenarios.map(|scenario| {
        realm.tool(["loadtest", "--scenario", scenario, "--bots", "8", "--duration", "6s"])
    });

    let mut kills = 0;
    for (scenario, tester) in scenarios.iter().zip(&testers) {
        let result = tester.wait().assert_exit(0).json();
        assert_eq!(
            result.pick(&["bots.asked", "bots.joined", "errors"]),
            json!([8, 8, 0]),
            "{scenario}"
        );
        assert_figures(&result, &["bots.kills", "bots.confirmed_trades"]);
        // These are null unless the world answered some actions.
        assert_positive(&result, &["bots.action_ms.p50", "bots.action_ms.p99"]);
        assert_world_ticked(&result);
        kills += result["bots"]["kills"].integer();
    }
    // Only the total, since a boss outlasts so short a fight.
    assert!(kills > 0, "no bot killed anything");
}

#[test]
fn it_measures_what_a_viewer_sees_and_records_it_as_a_video_that_moves() {
    let realm = Realm::serve(args![]);
    let folder = scratch_path("videos");

    let result = realm.result_of(args![ONE_VIEWER, "--record", folder, "--duration", "5s"]);

    let viewers = &result["viewers"];
    assert_eq!(viewers.pick(&["asked", "joined", "decode_errors"]), json!([1, 1, 0]));
    assert_figures(viewers, &["fps.p10", "longest_freeze_ms"]);
    assert_positive(viewers, &["fps.p50", "kbps", "input_ms.p50", "input_ms.p95"]);
    assert_eq!(names_in(&folder), ["viewer-1.mp4"]);
    assert!(largest_change(&format!("{folder}/viewer-1.mp4")) > 0.1);
}

#[test]
fn it_puts_a_viewer_behind_a_bad_link_whose_picture_and_recording_outlive_an_outage() {
    let realm = Realm::serve(args![]);
    let periods = json!([
        { "duration_ms": 4000, "bandwidth_kbps": 2000, "latency_ms": 40 },
        { "duration_ms": 2000, "bandwidth_kbps": 0, "latency_ms": 40 },
        { "duration_ms": 60_000, "bandwidth_kbps": 2000, "latency_ms": 40 },
    ]);
    let link = args!["--link", scratch_file("tunnel.json", periods.to_string()), "--loss", "1%"];
    let folder = scratch_folder();
    let report = scratch_path("report.html");
    let outputs = args!["--record", folder, "--report", report];

    let result = realm.result_of(args![ONE_VIEWER, outputs, link, "--duration", "10s"]);

    let viewers = &result["viewers"];
    assert_eq!(viewers.pick(&["joined", "decode_errors", "link.dips"]), json!([1, 0, 1]));
    assert_eq!(result["errors"], 0);
    assert_figures(&viewers["link"], &["share_at_24_fps", "longest_freeze_ms", "dips_recovered"]);
    assert_positive(&viewers["link"], &["packets_dropped", "capacity_used"]);
    assert!(!decode_frames(&format!("{folder}/viewer-1.mp4")).is_empty());
    assert_match(&read_text(&report), "link, mean");
}

#[test]
fn it_refuses_a_link_that_it_cannot_follow_or_that_no_viewer_would_use() {
    let realm = Realm::without_rendering(args![]);
    let empty = scratch_file("empty.json", "[]");

    realm
        .run(args![BRIEFLY, "--viewers", 1, "--link", empty])
        .assert_refused(2, ["empty.json", "no period"]);
    realm.run(args![BRIEFLY, "--viewers", 1, "--loss", 2]).assert_refused(2, ["--loss", "2%"]);
    realm.run(args![BRIEFLY, "--delay", "40ms"]).assert_refused(2, "--viewers");
}

#[test]
fn one_that_misses_a_threshold_fails_and_still_gives_its_results_and_a_self_contained_report() {
    let realm = Realm::without_rendering(args![]);
    let report = scratch_path("report.html");

    let tester = realm.run(args![BRIEFLY, "--threshold", "tick_p99_ms=0", "--report", report]);

    let result = tester.assert_exit(1).json();
    assert_match(result["missed"][0].text(), "^tick_p99_ms is");
    let html = read_text(&report);
    assert_match(&html, "<svg");
    assert_match(&html, "tick_p99_ms is");
    assert_no_match(&html, r#"(src|href)=["']?(https?:)?//"#);
}

#[test]
fn it_merges_with_another_that_ran_beside_it() {
    let realm = Realm::without_rendering(args![]);
    let results = race(2, |_| realm.result_of(BRIEFLY));
    let files: Vec<String> =
        results.iter().map(|result| scratch_file("result.json", result.to_string())).collect();

    let merged = result_of(args!["loadtest", "merge", files]);

    let kills: i64 = results.iter().map(|result| result["bots"]["kills"].integer()).sum();
    assert_eq!(merged["bots"].pick(&["asked", "joined", "kills"]), json!([8, 8, kills]));
    let notes = scratch_file("notes.json", "{}");
    run(args!["loadtest", "merge", files[0], notes]).assert_refused(2, "notes.json");
}

#[test]
fn it_refuses_a_misspelt_scenario_key_or_threshold() {
    let realm = Realm::without_rendering(args![]);
    let run_briefly = |flag: &str, value: &str| realm.run(args![BRIEFLY, flag, value]);
    let file = scratch_file("raid.toml", "bots = 2\nduraton = '1s'\n");

    run_briefly("--scenario", "batle").assert_refused(2, ["batle", "battle"]);
    run_briefly("--scenario", &file).assert_refused(2, ["raid.toml:2", "duraton", "duration"]);
    run_briefly("--threshold", "tick_p99=5").assert_refused(2, ["--threshold", "tick_p99_ms"]);
}

#[test]
fn it_refuses_a_scenario_with_a_zone_or_a_class_that_the_realm_lacks() {
    let realm = Realm::without_rendering(args![]);
    let run_scenario =
        |text: &str| realm.run(args![BRIEFLY, "--scenario", scratch_file("raid.toml", text)]);

    run_scenario("zone = 'feild'").assert_refused(2, ["feild", "field"]);
    run_scenario("classes = ['bard']").assert_refused(2, ["bard", "warrior"]);
}

#[test]
fn viewers_who_find_no_seat_wait_in_the_queue_and_are_not_errors() {
    let realm = Realm::serve(["--max-views", "1"]);
    let filling = ["--scenario", "fill", "--bots", "2", "--size", "320x180"];

    let result = realm.result_of(args!["loadtest", filling, "--duration", "2s"]);

    let viewers = &result["viewers"];
    let others = viewers["asked"].integer() - 1;
    assert_eq!(viewers.pick(&["joined", "queued"]), json!([1, others]));
    assert_eq!(result["errors"], 0);
    assert_positive(viewers, &["queued"]);
    // These shares are null unless some frames were drawn.
    assert_figures(viewers, &["late_frames.measured", "late_frames.predicted"]);
}

#[test]
fn one_whose_server_dies_fails_and_still_prints_what_it_measured() {
    let realm = Realm::without_rendering(args![]);
    let tester = realm.tool(["loadtest", "--bots", "4", "--duration", "5m"]);
    until("some seconds of measuring", || tester.log().matches("bots 4").count() >= 4);

    realm.crash(&realm.server);

    let result = tester.wait().assert_exit(1).json();
    assert_eq!(result["bots"]["joined"], 4);
    assert_positive(&result, &["errors"]);
    assert_world_ticked(&result);
}
