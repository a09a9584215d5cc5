//! A load test passes only a server that has answered.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use crate::support::{figures::assert_positive, *};

const BOTS: usize = 30;

/// Starts a load test, and returns once it has been measuring for a moment.
#[track_caller]
fn start_measuring(realm: &Realm, flags: impl Arguments) -> Process {
    let tester = realm.tool(args!["loadtest", "--bots", BOTS, "--ramp", "0s", flags]);
    tester.wait_for_log("(?m)^ *[2-9] s ");
    tester
}

fn freeze(process: &Process, duration: Duration) {
    process.signal(Signal::STOP);
    sleep(duration);
    process.signal(Signal::CONT);
}

fn lock_characters(database: &Database, seconds: u32) {
    database.sql(&format!("BEGIN; LOCK characters; SELECT pg_sleep({seconds}); COMMIT"));
}

#[track_caller]
fn assert_missed(result: &Value, figure: &str) {
    let missed = &result["missed"];
    assert!(missed.list().iter().any(|miss| miss.text().starts_with(figure)), "{missed}");
}

/// Starts a viewer who would wait a minute for a lost server. Once it has a picture, gives its load
/// test and its node's id.
fn start_waiting_viewer(realm: &Realm) -> (Process, String) {
    let watching = ["--viewers", "1", "--size", "320x180", "--duration", "8s"];
    let tester = realm.tool(args!["loadtest", watching, "--patience", "60s"]);
    let stream = until_some("a stream", || {
        let sessions = realm.sessions();
        sessions.list().iter().find(|session| session["fps"].as_f64() > Some(0.0)).cloned()
    });
    (tester, stream["node"].text().to_owned())
}

#[test]
fn a_server_that_stops_answering_just_before_the_end_fails_with_the_time_for_which_bots_waited() {
    let realm = Realm::without_rendering(args![]);
    let tester = start_measuring(&realm, ["--duration", "3s", "--threshold", "action_p99_ms=1000"]);

    realm.server.signal(Signal::STOP);
    let finished = tester.wait();
    realm.server.signal(Signal::CONT);

    let result = finished.assert_exit(1).json();
    let bots = &result["bots"];
    assert_positive(bots, &["unanswered"]);
    assert!(bots["action_ms"]["p99"].number() > 1000.0, "{bots}");
    assert_missed(&result, "action_p99_ms");
}

#[test]
fn a_freeze_that_a_test_waits_out_is_in_its_figures() {
    let realm = Realm::without_rendering(args![]);
    let flags = ["--duration", "14s", "--patience", "30s", "--threshold", "action_p99_ms=1000"];
    let tester = start_measuring(&realm, flags);

    freeze(&realm.server, Duration::from_secs(8));

    let result = tester.wait().assert_exit(1).json();
    let bots = &result["bots"];
    assert_eq!(bots["returns"], BOTS);
    assert!(bots["action_ms"]["p99"].number() > 7000.0, "{bots}");
}

#[test]
fn a_database_that_stores_nothing_fails_a_market_and_the_time_to_confirm_shows_it() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(database.flag());
    let tester = start_measuring(&realm, ["--scenario", "market", "--duration", "12s"]);
    tester.wait_for_log("trades [1-9]");

    lock_characters(&database, 7);

    let result = tester.wait().assert_exit(1).json();
    let bots = &result["bots"];
    assert_positive(bots, &["unanswered"]);
    assert!(bots["confirm_ms"]["p99"].number() >= 5000.0, "{bots}");
    assert!(bots["confirm_ms"]["p50"].number() < 5000.0, "{bots}");
    assert_match(&result["error_messages"].to_string(), "not confirmed");
}

#[test]
fn a_database_that_stores_nothing_fails_a_battle_too_in_which_bots_give_no_commands() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(database.flag());
    let tester = start_measuring(&realm, ["--duration", "16s"]);

    lock_characters(&database, 12);

    let result = tester.wait().assert_exit(1).json();
    assert_match(&result["error_messages"].to_string(), "not confirmed");
}

#[test]
fn waiting_viewers_fail_a_test_whose_server_never_comes_back() {
    let realm = Realm::serve(args![]);
    let (tester, _) = start_waiting_viewer(&realm);

    realm.crash(&realm.server);

    assert_positive(&tester.wait().assert_exit(1).json(), &["errors"]);
}

#[test]
fn waiting_viewers_fail_a_test_whose_only_node_never_comes_back() {
    let realm = Realm::without_rendering(args![]);
    realm.add("render", args![]);
    let (tester, node) = start_waiting_viewer(&realm);

    realm.crash(&realm.process_of(&node).unwrap());

    assert_positive(&tester.wait().assert_exit(1).json(), &["errors"]);
}

#[test]
fn a_world_whose_clock_runs_slow_fails_by_default_and_the_tester_is_not_blamed() {
    let realm = Realm::without_rendering(args![]);
    let tester = start_measuring(&realm, ["--duration", "5s"]);

    let start = Instant::now();
    while tester.is_running() {
        assert!(start.elapsed() < DEADLINE, "the load test did not end");
        freeze(&realm.server, Duration::from_millis(400));
        sleep(Duration::from_millis(40));
    }

    let result = tester.wait().assert_exit(1).json();
    assert!(result["world"]["clock_rate"].number() < 0.8, "{}", result["world"]);
    assert_missed(&result, "clock_rate");
    assert_no_match(result["tester"]["bottleneck"].as_str().unwrap_or_default(), "late");
}

#[test]
fn waiting_bots_play_again_after_a_pack_is_pushed() {
    let realm = Realm::without_rendering(args![]);
    let pack = Pack::bundled();
    pack.edit("pack.toml", "(?m)^name = .*", "name = \"Pushed\"");
    let flags = ["--scenario", "market", "--duration", "10m", "--patience", "30s"];
    let tester = start_measuring(&realm, flags);

    realm.admin(args!["content", "push", pack.folder]);

    realm.server.wait_for_log("another content pack");
    until("the bots to be back", || {
        let mut sessions = realm.sessions().list().to_vec();
        sessions.retain(|session| session["node"].is_string() && session["zone"] == "vale");
        sessions.len() == BOTS
    });
    tester.signal(Signal::INT);
    assert_eq!(tester.wait().json()["bots"]["returns"], BOTS);
}

#[test]
fn a_merge_fails_if_any_of_its_testers_did() {
    let realm = Realm::without_rendering(args![]);
    let briefly = ["loadtest", "--bots", "5", "--duration", "1s"];
    let passed = realm.run(briefly);
    let failed = realm.run(args![briefly, "--threshold", "tick_p99_ms=0"]);
    let files = [passed, failed].map(|tester| scratch_file("result.json", tester.output));

    let merged = run(args!["loadtest", "merge", files, "--json"]).assert_exit(1).json();

    assert_missed(&merged, "tick_p99_ms");
}
