//! Who is turned away, and how they are told.

use crate::support::*;

const WRONG: &str = "long-enough-but-not-the-right-one";
const GUESTS_PER_MINUTE: usize = 60;
const ACCOUNT_REQUESTS_PER_MINUTE: usize = 60;

#[test]
fn a_render_or_a_world_process_with_the_wrong_secret_cannot_join() {
    let realm = Realm::serve(args![]);

    for role in ["render", "world"] {
        let stranger =
            run_with(args![role, "--join", realm.bus_address()], &[("REALMCAST_SECRET", WRONG)]);

        stranger.assert_refused(1, "REALMCAST_SECRET");
        assert_eq!(realm.admin("nodes").list().len(), 1);
    }
}

#[test]
fn a_load_test_with_the_wrong_secret_gets_no_bot_in() {
    let realm = Realm::without_rendering(args![]);
    let arguments = args!["loadtest", "--bots", 1, realm.tool_flags(), "--json"];

    run_with(arguments, &[("REALMCAST_SECRET", WRONG)]).assert_refused(1, "REALMCAST_SECRET");

    assert_eq!(realm.sessions(), json!([]));
}

#[test]
fn the_admin_command_says_where_its_token_should_come_from() {
    let realm = Realm::without_rendering(args![]);
    let arguments = args!["admin", "nodes", "--url", realm.url];

    run(&arguments).assert_refused(2, ["REALMCAST_ADMIN_TOKEN", "--data"]);
    run_with(&arguments, &[("REALMCAST_ADMIN_TOKEN", WRONG)])
        .assert_refused(1, "REALMCAST_ADMIN_TOKEN");
}

#[test]
fn no_admin_or_testing_route_opens_without_a_token_to_a_wrong_one_or_to_a_guests() {
    let realm = Realm::without_rendering(args![]);
    let callers = [realm.api(), realm.api().with_token(WRONG), Visitor::guest(&realm).api()];
    let mut guarded = operations_in(&realm.api().get("openapi.json").body);
    guarded.retain(|operation| {
        operation.path.starts_with("/admin/") || operation.path.starts_with("/testing/")
    });

    assert!(guarded.iter().any(|operation| operation.path == "/admin/nodes"));
    for Operation { method, path, .. } in guarded {
        for caller in &callers {
            caller.call(&method, &path, Value::Null).assert_problem(401, "unauthorized");
        }
    }
}

#[test]
fn no_players_route_opens_without_a_token_to_a_wrong_one_or_to_the_admins() {
    let realm = Realm::without_rendering(args![]);
    let callers = [realm.api(), realm.api().with_token(WRONG), realm.admin_api()];
    let body =
        json!({ "name": "Wren", "password": WRONG, "old_password": WRONG, "new_password": WRONG });
    let mut guarded = operations_in(&realm.api().get("openapi.json").body);
    guarded.retain(|operation| {
        let schemes = operation.description["security"].as_array();
        schemes.is_some_and(|schemes| schemes.len() == 1 && schemes[0].get("player").is_some())
    });

    assert!(
        guarded
            .iter()
            .any(|operation| operation.method == "delete" && operation.path == "/account")
    );
    for Operation { method, path, .. } in guarded {
        for caller in &callers {
            let body = if method == "get" { Value::Null } else { body.clone() };
            caller.call(&method, &path, body).assert_problem(401, "unauthorized");
        }
    }
}

#[test]
fn a_ticket_for_a_reload_works_although_the_stream_that_it_replaces_has_ended_first() {
    let realm = Realm::serve(args![]);
    let guest = Visitor::guest(&realm);
    guest.enter(&realm, &guest.character);
    let is_streaming = || realm.admin("nodes")[0]["sessions"].integer() > 0;
    until("the node to report the stream", is_streaming);
    let ticket = guest.ticket(&guest.character);
    until("the stream, which never connects, to end", || !is_streaming());

    guest.connect(&ticket).assert_status(201);
}

#[test]
fn a_ticket_is_refused_wherever_it_is_altered() {
    let realm = Realm::serve(args![]);
    let guest = Visitor::guest(&realm);
    let ticket = guest.ticket(&guest.character);
    let altered = [0, 60, 150, ticket.len() - 3].map(|at: usize| {
        let other = if ticket[at..].starts_with('A') { 'B' } else { 'A' };
        format!("{}{other}{}", &ticket[..at], &ticket[at + 1..])
    });

    for forged in args![altered, ticket[..ticket.len() - 8], ""] {
        realm
            .api()
            .post("connections", json!({ "ticket": forged, "offer": "" }))
            .assert_problem(403, "bad_ticket");
    }
}

#[test]
fn one_address_gets_60_guests_a_minute_and_a_tester_at_that_address_is_exempt() {
    let realm = Realm::serve(args![]);
    let new_guest = || realm.api().post("guests", json!({}));

    let responses = race(GUESTS_PER_MINUTE + 5, |_| new_guest());

    assert_eq!(count_status(&responses, 201), GUESTS_PER_MINUTE);
    new_guest().assert_problem(429, "too_many_requests");
    let bots = GUESTS_PER_MINUTE + 1;
    let result = realm.result_of(args![
        "loadtest",
        "--bots",
        bots,
        "--viewers",
        1,
        "--size",
        "320x180",
        "--duration",
        "1s"
    ]);
    assert_eq!(result.pick(&["bots.joined", "viewers.joined"]), json!([bots, 1]));
}

#[test]
fn one_address_gets_60_tries_at_accounts_a_minute_whatever_address_it_claims_to_forward() {
    let realm = Realm::orchestrator(args![]);

    let responses = race(ACCOUNT_REQUESTS_PER_MINUTE + 5, |index| {
        let caller = realm.api().with_header("X-Forwarded-For", &format!("192.0.2.{index}"));
        caller.post("accounts", json!({ "username": "Wren", "password": "short" }))
    });

    assert_eq!(count_status(&responses, 429), 5);
    Visitor::new(&realm).sign_in("Wren", WRONG).assert_problem(429, "too_many_requests");
}

#[test]
fn a_tool_says_which_server_it_cannot_reach() {
    let realm = Realm::orchestrator(args![]);

    realm.stop();

    for arguments in [args!["loadtest", "--bots", 1], args!["admin", "nodes"]] {
        realm.run(arguments).assert_refused(1, args![realm.url, "cannot be reached"]);
    }
}
