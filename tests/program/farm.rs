//! Roles that run apart: sharing seats, dying, and being replaced.

use std::sync::Arc;

use crate::support::{lists::sorted_texts, *};

/// Seats are limited by `--max-views` alone, whatever else this machine is doing.
const UNMEASURED: [&str; 2] = ["--risk", "100%"];
const SMALL: [&str; 4] = ["--size", "320x180", "--quality", "low"];
/// The players stay until the test ends, and wait for whatever has died to be replaced.
const PERSISTENT: [&str; 4] = ["--duration", "10m", "--patience", "60s"];

/// The load test plays until it is interrupted, and that is then its only error.
#[track_caller]
fn finish(load: &Process) -> Value {
    load.signal(Signal::INT);
    let result = load.wait().json();
    assert_eq!(result["errors"], 1, "{result}");
    result
}

/// Starts an orchestrator at the HTTP address of one that has ended.
fn replace_orchestrator(farm: &Farm, old: &Process, bus: &str) {
    farm.add_orchestrator(args!["--listen", host_of(&old.url()), "--bus", bus], UNMEASURED);
    farm.wait_until_settled();
}

#[test]
fn of_200_joins_that_race_through_two_orchestrators_for_10_seats_exactly_10_win() {
    let farm = Farm::start(FarmLayout {
        flags: args![UNMEASURED, BEHIND_PROXY],
        nodes: vec![args!["--max-views", 4], args!["--max-views", 6]],
        ..FarmLayout::default()
    });
    let urls: Vec<String> = farm.role("orchestrator").iter().map(|process| process.url()).collect();
    let guests = race(200, |number| {
        let api = Api::new(&urls[0]).with_header("X-Forwarded-For", &format!("192.0.2.{number}"));
        api.post("guests", json!({})).assert_status(201)
    });
    let join = |number: usize| {
        let api = Api::new(&urls[number % 2]).with_token(guests[number]["token"].text());
        api.post("sessions", json!({}))
    };

    race(200, join);
    let answers = race(200, join);

    let refused = answers.iter().filter(|answer| answer.status != 201);
    let mut positions: Vec<i64> = refused.map(|answer| answer.body["position"].integer()).collect();
    positions.sort_unstable();
    assert_eq!(positions, (1..=190).collect::<Vec<i64>>());
}

#[test]
fn each_kind_of_process_is_killed_in_turn_and_everyone_plays_on_with_nothing_lost() {
    let farm = Farm::start(FarmLayout {
        flags: args![UNMEASURED],
        worlds: vec![args![]; 2],
        nodes: vec![args![]; 3],
    });
    let receipts = scratch_path("receipts.json");
    let players = args!["--scenario", "market", "--bots", 12, "--viewers", 2, SMALL];
    let load = farm.tool(args!["loadtest", players, "--receipts", receipts, PERSISTENT]);
    let everyone_plays = || farm.wait_until_playing(12, 2);
    let busy_node = || {
        let sessions = everyone_plays();
        let viewer = sessions.list().iter().find(|session| session["fps"].as_f64() > Some(0.0));
        farm.process_of(viewer.unwrap()["node"].text()).unwrap()
    };
    until("a trade", || farm.admin_api().get("admin/audit").body["trades"].as_u64() > Some(0));

    farm.end(&busy_node(), Signal::KILL);
    everyone_plays();
    let orchestrator = farm.role("orchestrator").remove(0);
    farm.end(&orchestrator, Signal::KILL);
    let before = everyone_plays();
    farm.redis.stop();
    farm.redis.start();
    assert_eq!(everyone_plays().pluck("id"), before.pluck("id"));
    replace_orchestrator(&farm, &orchestrator, "127.0.0.1:0");
    farm.end(&busy_node(), Signal::KILL);
    everyone_plays();
    farm.end(&farm.world_of("market"), Signal::KILL);
    everyone_plays();

    let result = finish(&load);
    assert_eq!(result.pick(&["bots.returns", "viewers.decode_errors"]), json!([12, 0]));
    assert!(result["viewers"]["reconnections"].integer() >= 4, "{result}");
    let audit = farm.result_of(args!["admin", "audit", "--receipts", receipts]);
    assert_eq!(audit.pick(&["ok", "lost"]), json!([true, []]));
}

#[test]
fn a_rolling_restart_of_every_role_keeps_each_viewers_session_and_stream() {
    let farm = Farm::start(FarmLayout {
        flags: args![UNMEASURED],
        nodes: vec![args![]],
        ..FarmLayout::default()
    });
    let load =
        farm.tool(args!["loadtest", "--bots", 4, "--viewers", 2, SMALL, "--duration", "10m"]);
    let session_ids = || sorted_texts(&farm.wait_until_playing(4, 2).pluck("id"));
    let before = session_ids();

    for old in farm.role("orchestrator") {
        farm.end(&old, Signal::TERM).assert_exit(0);
        replace_orchestrator(&farm, &old, "127.0.0.1:0");
    }
    for old in farm.role("world").into_iter().chain(farm.role("render")) {
        farm.add(&old.name, args![]);
        farm.wait_until_settled();
        farm.end(&old, Signal::TERM).assert_exit(0);
        assert_eq!(session_ids(), before);
    }

    let result = finish(&load);
    assert_eq!(
        result["viewers"].pick(&["moves", "reconnections", "decode_errors"]),
        json!([2, 0, 0])
    );
}

#[test]
fn a_world_that_was_cut_off_and_comes_back_cannot_save_over_its_successor() {
    let farm = Farm::start(FarmLayout { worlds: vec![args![]; 2], ..FarmLayout::default() });
    let load = farm.tool(args!["loadtest", "--bots", 1, PERSISTENT]);
    let session = farm.wait_until_playing(1, 0)[0].clone();
    let old = farm.world_of(session["zone"].text());

    old.signal(Signal::STOP);
    until("the successor", || !Arc::ptr_eq(&farm.world_of("vale"), &old));
    farm.result_of(args!["admin", "teleport", session["character"], "ring"]);
    farm.world_of("ring");
    old.signal(Signal::CONT);
    old.wait_for_log("gave a zone up");
    farm.end(&old, Signal::TERM).assert_exit(0);

    assert_eq!(farm.wait_until_playing(1, 0).pluck("zone"), json!(["ring"]));
    assert_eq!(finish(&load)["bots"]["returns"], 1);
    assert_eq!(farm.result_of(["admin", "audit"])["ok"], true);
}

#[test]
fn a_world_that_dies_during_a_hand_off_to_it_leaves_that_character_in_one_zone() {
    let worlds = vec![args!["--zone", "ring"], args![]];
    let farm = Farm::start(FarmLayout { worlds, ..FarmLayout::default() });
    let load = farm.tool(args!["loadtest", "--bots", 1, PERSISTENT]);
    let session = farm.wait_until_playing(1, 0)[0].clone();
    let ring = farm.role("world").remove(0);

    ring.signal(Signal::STOP);
    farm.result_of(args!["admin", "teleport", session["character"], "ring"]);
    farm.end(&ring, Signal::KILL);

    assert_eq!(farm.wait_until_playing(1, 0).pluck("zone"), json!(["ring"]));
    finish(&load);
}

#[test]
fn a_node_that_dies_while_no_orchestrator_runs_is_delisted_and_its_viewer_is_placed_again() {
    let farm = Farm::start(FarmLayout {
        flags: args![UNMEASURED],
        nodes: vec![args![]; 2],
        ..FarmLayout::default()
    });
    let load = farm.tool(args!["loadtest", "--bots", 0, "--viewers", 1, SMALL, PERSISTENT]);
    let session = farm.wait_until_playing(0, 1)[0].clone();
    let orchestrators = farm.role("orchestrator");
    let cluster = farm.admin_api().get("admin/cluster").body;

    for orchestrator in &orchestrators {
        farm.end(orchestrator, Signal::KILL);
    }
    farm.end(&farm.process_of(session["node"].text()).unwrap(), Signal::KILL);
    replace_orchestrator(&farm, &orchestrators[0], cluster["bus"].text());

    farm.wait_until_playing(0, 1);
    assert_eq!(finish(&load)["viewers"]["reconnections"], 1);
}
