//! Running the farm with `realmcast admin`.

use crate::support::*;

fn add_node(realm: &Realm, name: &str) {
    realm.add("render", args!["--name", name, "--device", format!("{name}-gpu")]);
}

/// An idle realm with one node, north, and no scaler.
fn realm_with_one_node() -> Realm {
    let realm = Realm::without_rendering(args![]);
    add_node(&realm, "north");
    realm
}

fn attempt(realm: &Realm, arguments: impl Arguments) -> Finished {
    realm.run(args!["admin", arguments])
}

/// What a person reads, without `--json`.
#[track_caller]
fn text_of(realm: &Realm, arguments: impl Arguments) -> String {
    run(args!["admin", arguments, realm.tool_flags()]).assert_exit(0).output
}

fn start_viewer(realm: &Realm) -> Process {
    realm.tool([
        "loadtest",
        "--bots",
        "0",
        "--viewers",
        "1",
        "--size",
        "320x180",
        "--duration",
        "10m",
    ])
}

fn streaming_session(realm: &Realm) -> Value {
    until_some("a stream", || {
        let sessions = realm.sessions();
        sessions.list().iter().find(|session| session["fps"].as_f64() > Some(0.0)).cloned()
    })
}

/// Starts a drain of north, and waits until it says that it is blocked.
fn blocked_drain(realm: &Realm) -> Process {
    let drain = realm.tool(["admin", "drain", "north"]);
    drain.wait_for_log(r"cannot move 1 session: \S");
    drain
}

#[test]
fn farm_shows_the_device_with_its_node_and_its_budgets() {
    let realm = realm_with_one_node();

    let farm = realm.admin("farm");

    assert_eq!(farm.pick(&["orchestrators", "worlds", "queued"]), json!([1, 1, 0]));
    assert_eq!(farm["devices"].pluck("label"), json!(["north-gpu"]));
    let device = &farm["devices"][0];
    assert_eq!(device["nodes"].pluck("name"), json!(["north"]));
    assert!(device["resources"].find_by("resource", "cpu").unwrap()["budget"].number() > 0.0);
    assert_match(&text_of(&realm, "farm"), r"(?m)^north-gpu +1 +0 .*cpu \d+%");
    assert_match(&text_of(&realm, "nodes"), " north +north-gpu +ready ");
}

#[test]
fn zones_names_each_zones_world_and_size() {
    let realm = realm_with_one_node();

    let vale = until_some("the vale", || realm.admin("zones").find_by("name", "vale"));

    assert_ne!(vale["world"].text(), "");
    assert!(vale["metres"].number() > vale["region_metres"].number());
    assert_match(&text_of(&realm, "zones"), "(?m)^vale .* ms$");
}

#[test]
fn a_mistake_is_refused_with_status_2_and_scaling_without_a_scaler_with_1() {
    let realm = realm_with_one_node();

    attempt(&realm, ["drain", "no/such node"]).assert_refused(2, args![]);
    attempt(&realm, ["drain", "nowhere", "--undo"]).assert_refused(2, args![]);
    attempt(&realm, ["history", "abc"]).assert_refused(2, args![]);
    attempt(&realm, ["scale", "many"]).assert_refused(2, "a number of nodes, or auto");
    attempt(&realm, ["scale", "2"]).assert_refused(1, "scaler");
    assert_eq!(realm.admin("scale").get("scaler"), Some(&Value::Null));
}

#[test]
fn an_empty_node_is_drained_at_once_and_takes_nobody_until_that_is_undone() {
    let realm = realm_with_one_node();
    let id = realm.admin("nodes")[0]["id"].clone();
    let visitor = Visitor::guest(&realm);

    let drained = realm.admin(args!["drain", id]);

    assert_eq!(drained, json!({ "node": id, "draining": true, "sessions": 0, "blocked": null }));
    until("the node to be drained", || realm.admin("nodes")[0]["state"] == "drained");
    assert_eq!(visitor.api().post("sessions", json!({})).body["code"], "full");
    let queue = realm.admin("queue");
    assert_eq!(queue.pluck("position"), json!([1]));
    assert_eq!(queue[0]["character"], visitor.character["name"].text());

    assert_match(&text_of(&realm, ["drain", "north", "--undo"]), "takes players again");
    visitor.ticket(&visitor.character);
}

#[test]
fn a_drain_with_nowhere_to_go_waits_until_a_node_joins_and_the_history_has_the_stream() {
    let realm = realm_with_one_node();
    let _viewer = start_viewer(&realm);
    let session = streaming_session(&realm);
    let id = session["id"].text();
    let character = session["character"].text();

    assert_eq!(realm.admin(["drain", "north", "--no-wait"])["sessions"], 1);
    let timed_out = attempt(&realm, ["drain", "north", "--timeout", "1s"]).assert_exit(1);
    assert_eq!(timed_out.json().pick(&["draining", "sessions"]), json!([true, 1]));
    assert_match(&timed_out.log, "(?m)^error: .*--undo");

    let drain = blocked_drain(&realm);
    add_node(&realm, "south");

    assert_eq!(drain.wait().assert_exit(0).json()["sessions"], 0);
    let moved = realm.session_of(character);
    assert_eq!(moved["id"], id);
    assert_ne!(moved["node"], session["node"]);
    assert_match(&text_of(&realm, "decisions"), r"(?m)^\S+Z +move +\S");

    let stream =
        until_some("the history", || realm.admin(["history", &id[..8]]).list().first().cloned());
    assert_eq!(stream.pick(&["session", "character"]), json!([id, character]));
    assert_eq!(stream.pick(&["device", "end"]), json!(["north-gpu", "moved"]));
    assert!(stream["frames"].integer() > 0);
    let by_name = text_of(&realm, ["history", "--character", character]);
    assert_match(&by_name, &format!("(?m){id} .* moved$"));
    assert_eq!(realm.admin(["history", "ffffffffffff"]), json!([]));
}

#[test]
fn a_waiting_drain_fails_when_someone_undoes_it_and_succeeds_when_its_node_goes() {
    let realm = realm_with_one_node();
    let _viewer = start_viewer(&realm);
    let session = streaming_session(&realm);

    let overruled = blocked_drain(&realm);
    realm.admin(["drain", "north", "--undo"]);
    assert_eq!(overruled.wait().assert_exit(1).json()["draining"], false);

    let drain = blocked_drain(&realm);
    realm.crash(&realm.process_of(session["node"].text()).unwrap());
    assert_eq!(drain.wait().assert_exit(0).json()["sessions"], 0);
}

#[test]
fn scale_fixes_the_number_of_nodes_within_the_maximum_and_hands_it_back() {
    let scaler = ["--scaler", "command", "--start-command", "true", "--stop-command", "true"];
    let realm = Realm::without_rendering(args![scaler, "--min-nodes", 0, "--max-nodes", 2]);

    assert_eq!(realm.admin(["scale", "2"])["fixed_nodes"], 2);
    attempt(&realm, ["scale", "3"]).assert_refused(2, args![]);
    assert_match(&text_of(&realm, "scale"), "2 nodes, until `admin scale auto`");
    assert_eq!(realm.admin(["scale", "auto"]).get("fixed_nodes"), Some(&Value::Null));
    assert!(realm.admin("log").find_by("action", "scale").is_some());
}

#[test]
fn content_push_publishes_a_sound_pack_and_no_broken_one_and_reset_goes_back() {
    let realm = Realm::without_rendering(args![]);
    let own = realm.admin(["content", "show"]);
    let broken = Pack::bundled();
    broken.edit(
        "models.toml",
        r#"file = "models/warrior.toml""#,
        r#"file = "models/missing.toml""#,
    );
    let renamed = Pack::bundled();
    renamed.edit("pack.toml", r#"(?m)^name = ".*""#, r#"name = "Farhollow""#);

    let refused = attempt(&realm, args!["content", "push", broken.folder]).assert_exit(2).json();
    assert_eq!(refused["problems"][0]["file"], broken.path("models.toml"));
    assert_eq!(realm.admin(["content", "show"]), own);

    let pushed = realm.admin(args!["content", "push", renamed.folder]);
    assert_eq!(own["pushed"], false);
    assert_eq!(pushed.pick(&["pushed", "name"]), json!([true, "Farhollow"]));
    assert_ne!(pushed["hash"], own["hash"]);
    until("the realm to run it", || realm.api().get("realm").body["name"] == "Farhollow");

    assert_eq!(realm.admin(["content", "reset"]), own);
}
