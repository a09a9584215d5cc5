//! What the HTTP API says about itself, and about requests that it cannot use.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
fn openapi_json_lists_the_routes_and_each_one_that_it_lists_exists() {
    let realm = Realm::without_rendering(args![]);

    let document = realm.api().get("openapi.json").body;

    let playing = ["/realm", "/guests", "/sessions", "/connections", "/events"];
    let accounts = [
        "/accounts",
        "/logins",
        "/account",
        "/account/password",
        "/recoveries",
        "/characters/{id}",
    ];
    let orders =
        ["kick", "ban", "unban", "mute", "unmute", "announce", "teleport", "grant", "recover"];
    let queries = ["nodes", "sessions", "log", "reports", "audit"];
    let admin: Vec<String> =
        orders.iter().chain(&queries).map(|name| format!("/admin/{name}")).collect();
    for path in args![playing, accounts, admin] {
        assert!(document["paths"].object().contains_key(&path), "{path} is not described");
    }
    for Operation { method, path, .. } in operations_in(&document) {
        let code = realm.admin_api().call(&method, &path, Value::Null).body["code"].clone();
        assert!(code != "not_found" && code != "wrong_method", "{method} {path}: {code}");
    }
}

#[test]
fn openapi_json_defines_every_body_that_it_refers_to_and_names_each_operation_once() {
    let realm = Realm::without_rendering(args![]);

    let document = realm.api().get("openapi.json").body;

    let references = captures(&document.to_string(), r##""#/components/schemas/(\w+)""##);
    assert!(!references.is_empty());
    for name in references {
        assert!(
            document["components"]["schemas"].object().contains_key(&name),
            "{name} is not defined"
        );
    }
    let operations = operations_in(&document);
    let names: BTreeSet<&str> =
        operations.iter().map(|operation| operation.description["operationId"].text()).collect();
    assert_eq!(names.len(), operations.len());
}

#[test]
fn a_request_that_makes_no_sense_gets_a_problem() {
    let realm = Realm::without_rendering(args![]);
    let anyone = realm.api();
    let admin = realm.admin_api();

    anyone.get("nowhere").assert_problem(404, "not_found");
    anyone.get("guests").assert_problem(405, "wrong_method");
    admin.post("admin/nodes", json!({})).assert_problem(405, "wrong_method");
    anyone.get("logins").assert_problem(405, "wrong_method");
    anyone.post("logins", json!({ "username": "Wren" })).assert_problem(400, "bad_request");
    admin.get("admin/log?limit=many").assert_problem(400, "bad_request");
    let misspelt = json!({ "account": { "username": "Wren" }, "second": 60 });
    admin.post("admin/ban", misspelt).assert_problem(400, "bad_request");
    anyone.post("guests", json!({ "class": 7 })).assert_problem(400, "bad_request");
    anyone.post("guests", json!({ "class": "bard" })).assert_problem(400, "bad_request");
}

#[test]
fn without_a_render_node_a_guest_is_told_that_there_is_no_seat() {
    let realm = Realm::without_rendering(args![]);

    Visitor::guest(&realm).api().post("sessions", json!({})).assert_problem(503, "full");
}
