//! A realm in one process or in several, as an operator sees it.

use crate::support::*;

#[track_caller]
fn assert_healthy(realm: &Realm, url: &str) {
    for route in ["healthz", "readyz"] {
        assert_eq!(fetch(&format!("{url}/{route}")).status, 200, "/{route}");
    }
    let metrics =
        if url == realm.url { realm.metrics() } else { fetch(&format!("{url}/metrics")).text };
    assert_match(&metrics, r"(?m)^# TYPE realmcast_\w+ (counter|gauge|histogram)$");
}

#[test]
fn metrics_need_the_admin_token_on_the_players_port_and_none_on_their_own() {
    let address = format!("127.0.0.1:{}", free_port());
    let realm = Realm::orchestrator(args!["--metrics", address]);

    fetch(&format!("{}/metrics", realm.url)).assert_status(401);
    assert_healthy(&realm, &format!("http://{address}"));
    fetch(&format!("http://{address}/api/v1/realm")).assert_status(404);
}

#[test]
fn serve_is_healthy_and_lists_its_own_render_node() {
    let realm = Realm::serve(["--device", "left-gpu"]);

    let nodes = realm.admin("nodes");

    assert_healthy(&realm, &realm.url);
    assert_eq!(nodes.list().len(), 1);
    assert_ne!(nodes[0]["id"].text(), "");
    assert_eq!(nodes[0].pick(&["device", "state", "sessions"]), json!(["left-gpu", "ready", 0]));
}

#[test]
fn an_orchestrator_a_world_and_a_render_node_in_three_processes_carry_a_load_test() {
    let realm = Realm::orchestrator(args![]);
    let world = realm.add("world", args![]);
    let node = realm.add("render", args![]);

    let players = ["--bots", "5", "--viewers", "1", "--size", "320x180"];
    let result = realm.result_of(args!["loadtest", players, "--duration", "2s"]);

    let counts = result.pick(&["bots.joined", "viewers.joined", "viewers.decode_errors", "errors"]);
    assert_eq!(counts, json!([5, 1, 0, 0]));
    assert!(result["viewers"]["fps"]["p50"].number() > 0.0);
    for process in [&realm.server, &world, &node] {
        assert_healthy(&realm, &process.url());
    }
}

#[test]
fn serve_with_bots_fills_the_starting_zone_with_players_who_move() {
    let realm = Realm::without_rendering(["--bots", "4"]);

    let sessions = realm.sessions();

    let first = &sessions[0];
    assert_eq!(sessions.list().len(), 4);
    assert_eq!(first["zone"], "vale");
    until("a bot to move", || {
        realm.session_of(first["character"].text())["position"] != first["position"]
    });
}

#[test]
fn purging_testers_removes_their_characters_and_leaves_a_guests() {
    let realm = Realm::serve(args![]);
    let guest = Visitor::guest(&realm);
    realm.result_of(["loadtest", "--bots", "3", "--duration", "1s"]);

    assert_eq!(realm.admin("purge-testers"), json!({ "characters": 3 }));

    assert_eq!(realm.admin("purge-testers"), json!({ "characters": 0 }));
    assert_eq!(realm.sessions(), json!([]));
    guest.api().post("sessions", json!({})).assert_status(201);
}
