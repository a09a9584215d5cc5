//! Nodes that the orchestrator starts and stops on this machine.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
};

use crate::support::{
    lists::{filter_by, sorted_texts},
    *,
};

const LIMITS: [&str; 9] =
    ["--no-render", "--risk", "100%", "--min-nodes", "1", "--max-nodes", "3", "--buffer", "1"];

/// The flags of a realm whose scaler runs these shell commands.
fn command_scaler(start: &str, stop: &str) -> Vec<String> {
    args![LIMITS, "--scaler", "command", "--start-command", start, "--stop-command", stop]
}

/// Waits until there are `count` nodes, and gives them.
#[track_caller]
fn wait_for_nodes(realm: &Realm, count: usize) -> Value {
    until_some(&format!("{count} nodes"), || {
        let nodes = realm.admin_api().get("admin/nodes").body;
        (nodes.list().len() == count).then_some(nodes)
    })
}

/// A file that does not exist yet has none.
fn lines_of(file: &str) -> Vec<String> {
    fs::read_to_string(file).unwrap_or_default().lines().map(str::to_owned).collect()
}

#[test]
fn local_nodes_follow_the_players_and_none_is_stopped_under_one() {
    let scaler = ["--scaler", "local", "--node-args", "--max-views 1", "--node-start", "4s"];
    let realm = Realm::serve(args![LIMITS, scaler]);
    wait_for_nodes(&realm, 1);

    let viewers = args!["--bots", 0, "--viewers", 2, "--size", "320x180"];
    let load = realm.tool(args!["loadtest", viewers, "--duration", "10m"]);
    wait_for_nodes(&realm, 3);
    until("two streams", || {
        let sessions = realm.sessions();
        sessions.list().iter().filter(|session| session["fps"].as_f64() > Some(0.0)).count() == 2
    });
    realm.admin(["scale", "2"]);
    wait_for_nodes(&realm, 2);
    load.signal(Signal::INT);
    assert_eq!(load.wait().json()["viewers"]["reconnections"], 0);

    realm.admin(["scale", "auto"]);
    wait_for_nodes(&realm, 1);
    let decisions = realm.admin("decisions");
    assert_eq!(filter_by(&decisions, "action", "start").list().len(), 3, "{decisions}");
    assert_eq!(filter_by(&decisions, "action", "stop").list().len(), 2, "{decisions}");
}

#[test]
fn an_admins_own_commands_are_given_the_nodes_name_and_stop_the_one_that_was_drained() {
    let folder = scratch_folder();
    let start =
        format!("echo $$ > {folder}/$REALMCAST_NAME; exec {BINARY} render --calibrate never");
    let stop = format!("kill $(cat {folder}/$REALMCAST_NAME)");
    let realm = Realm::serve(command_scaler(&start, &stop));
    realm.admin(["scale", "2"]);
    let names = sorted_texts(&wait_for_nodes(&realm, 2).pluck("name"));

    realm.admin(["scale", "0"]);
    wait_for_nodes(&realm, 0);

    let stops = filter_by(&realm.admin("decisions"), "action", "stop");
    assert_eq!(sorted_texts(&stops.pluck("subject")), names);
    for name in names {
        assert_match(&read_text(&format!("{folder}/{name}")), r"^[1-9]\d*\n$");
    }
}

#[test]
fn a_command_is_given_what_a_node_needs_and_nothing_that_leads_to_the_database() {
    let seen = scratch_path("environment");
    let database = Database::postgres();
    let scaler = command_scaler(&format!("env > {seen}.new; mv {seen}.new {seen}"), "true");
    let realm = Realm::start(
        args!["serve", FREE_PORTS, scaler, "--advertise", "bus.example"],
        &[
            ("REALMCAST_DATABASE", database.url.as_str()),
            ("DATABASE_URL", database.url.as_str()),
            ("PGPASSWORD", "hunter2"),
            ("AWS_PROFILE", "games"),
        ],
    );

    until("a start", || exists(&seen));

    let text = read_text(&seen);
    let variables: BTreeMap<&str, &str> =
        text.lines().filter_map(|line| line.split_once('=')).collect();
    let own: Vec<&str> =
        variables.keys().filter_map(|name| name.strip_prefix("REALMCAST_")).collect();
    assert_eq!(own, ["JOIN", "NAME", "REALM", "SECRET"]);
    let port = capture(&realm.bus_address(), r":(\d+)$");
    assert_eq!(variables["REALMCAST_JOIN"], format!("bus.example:{port}"));
    assert_eq!(variables["AWS_PROFILE"], "games");
    assert!(!variables.contains_key("DATABASE_URL"));
    assert!(!variables.contains_key("PGPASSWORD"));
}

#[test]
fn a_node_that_is_starting_when_its_orchestrator_crashes_is_neither_started_twice_nor_forgotten() {
    let starts = scratch_path("starts");
    let stops = scratch_path("stops");
    let start = format!("echo $REALMCAST_NAME >> {starts}");
    let stop = format!("echo $REALMCAST_NAME >> {stops}");
    let flags = args![command_scaler(&start, &stop), "--node-start", "3s"];
    let mut realm = Realm::serve(&flags);
    let name = until_some("a start", || lines_of(&starts).first().cloned());

    realm.crash(&realm.server);
    realm.restart(flags);

    until("the silent node to be stopped", || lines_of(&stops).first() == Some(&name));
    let decisions = until_some("its replacement", || {
        Some(realm.admin("decisions")).filter(|all| all.find_by("action", "start").is_some())
    });
    let oldest: Value = decisions.list().iter().rev().take(2).cloned().collect();
    assert_eq!(oldest.pluck("action"), json!(["stop", "start"]));
}

#[test]
fn a_stop_that_fails_is_tried_again_and_one_that_works_is_not() {
    let stops = scratch_path("stops");
    let fails_once =
        format!("echo $REALMCAST_NAME >> {stops}; [ $(grep -c $REALMCAST_NAME {stops}) -gt 1 ]");
    let _realm = Realm::serve(args![command_scaler("true", &fails_once), "--node-start", "1s"]);

    until("four nodes to have been stopped", || {
        lines_of(&stops).into_iter().collect::<HashSet<String>>().len() >= 4
    });

    let stopped = lines_of(&stops);
    assert_eq!(stopped.iter().filter(|name| **name == stopped[0]).count(), 2, "{stopped:?}");
}

#[test]
fn a_scaler_that_lacks_what_it_needs_is_refused() {
    let scaler = args!["orchestrator", FREE_PORTS, "--scaler"];

    run(args![scaler, "command"]).assert_refused(2, "--start-command");
    run(args![scaler, "local", "--min-nodes", 9]).assert_refused(2, "--max-nodes");
}

#[test]
fn bench_fleet_replays_a_rise_and_a_fall_and_moves_save_device_hours() {
    let demand =
        scratch_file("demand.csv", "minute,players\n0,10000\n120,30000\n180,10000\n240,10000\n");
    let times: Vec<String> = (0..1200_u32).map(|frame| (16 + frame % 7).to_string()).collect();
    let frames = scratch_file("frames.txt", times.join("\n"));

    let result = result_of(args!["bench", "fleet", demand, frames]);

    assert_eq!(result["results"].pluck("way"), json!(["moves", "no_moves", "fixed_slices"]));
    let with_moves = &result["results"][0];
    let without_moves = &result["results"][1];
    assert!(with_moves["moves"].number() > 0.0, "{result}");
    assert!(
        with_moves["device_hours"].number() < without_moves["device_hours"].number(),
        "{result}"
    );
    assert!(with_moves["joins_within_5_s_percent"].number() >= 99.0, "{result}");
    let bad = scratch_file("bad.csv", "minute,players\n5,1\n0,x\n");
    run(args!["bench", "fleet", bad, frames]).assert_refused(2, "bad.csv:3");
}
