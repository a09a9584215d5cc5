//! Registering, signing in, recovering and deleting, on each kind of database.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant, UNIX_EPOCH},
};

use reqwest::Url;

use crate::support::*;

const OTHER: &str = "another good password";

/// Makes a test of each function on SQLite, and another on PostgreSQL.
macro_rules! on_each_database {
    ($($test:ident,)+) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(&crate::support::Database::sqlite()) })+
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(&crate::support::Database::postgres()) })+
        }
    };
}

on_each_database! {
    a_player_registers_makes_a_character_and_finds_it_from_another_device,
    a_wrong_password_and_an_unknown_name_get_the_same_answer,
    a_name_that_could_pass_for_another_is_refused_and_one_in_any_single_script_is_not,
    a_refusal_shows_the_character_that_a_name_cannot_hold_and_numbers_an_invisible_one,
    of_those_who_race_for_a_name_one_gets_it,
    a_password_has_8_to_256_characters_and_is_the_same_from_any_keyboard,
    a_guest_keeps_their_character_by_registering,
    a_registration_whose_answer_was_lost_can_be_repeated_until_the_account_is_used,
    a_ticket_ends_with_the_token_that_it_was_given_to,
    an_account_holds_8_characters_however_they_race_and_nobody_else_can_use_them,
    changing_the_password_signs_every_other_device_out,
    changing_the_password_voids_the_recovery_code_and_the_password_gets_another,
    a_recovery_code_works_once_however_it_is_typed_and_throws_an_intruder_out,
    a_deleted_character_leaves_the_world_and_its_ticket_is_no_use,
    deleting_an_account_takes_its_password_frees_its_names_and_leaves_the_audit_clean,
    a_ban_throws_all_of_an_account_out_and_says_why_and_until_when,
    guests_expire_by_the_time_for_which_the_realm_was_up_and_accounts_do_not,
}

fn realm_on(database: &Database) -> Realm {
    Realm::without_rendering(args![database.flag(), BEHIND_PROXY])
}

fn playable_realm_on(database: &Database) -> Realm {
    Realm::serve(args![database.flag(), BEHIND_PROXY])
}

#[track_caller]
fn assert_signed_out(visitor: &Visitor) {
    visitor.api().get("account").assert_problem(401, "unauthorized");
}

fn change_password(visitor: &Visitor, old: &str, new: &str) -> Response {
    visitor.api().call(
        "PUT",
        "account/password",
        json!({ "old_password": old, "new_password": new }),
    )
}

fn a_player_registers_makes_a_character_and_finds_it_from_another_device(database: &Database) {
    let realm = realm_on(database);
    let mut home = Visitor::new(&realm);
    let mut away = Visitor::new(&realm);

    let mut account = json!({ "username": "Wren", "characters": [], "has_recovery_code": true });
    assert_eq!(home.register("Wren", PASSWORD).assert_status(201)["account"], account);
    home.api().post("sessions", json!({})).assert_problem(404, "no_such_character");
    let wish = json!({ "name": "Wren the Bold", "class": "warrior" });
    let character = home.api().post("characters", wish).assert_status(201);

    assert_eq!(
        character,
        json!({ "id": character["id"], "name": "Wren the Bold", "class": "warrior", "level": 1 })
    );
    account["characters"] = json!([character]);
    assert_eq!(away.sign_in(" wREN", PASSWORD).assert_status(201)["account"], account);
    away.api().delete("logins").assert_status(204);
    assert_signed_out(&away);
    assert_eq!(home.characters(), json!([character]));
}

fn a_wrong_password_and_an_unknown_name_get_the_same_answer(database: &Database) {
    let realm = realm_on(database);
    Visitor::registered(&realm, "Lark", &[]);
    let mut stranger = Visitor::new(&realm);

    let wrong = stranger.sign_in("Lark", OTHER);

    wrong.assert_problem(403, "wrong_password");
    for name in ["Nobody", "", "\0", "x".repeat(50_000).as_str()] {
        let unknown = stranger.sign_in(name, PASSWORD);
        unknown.assert_problem(403, "wrong_password");
        assert_eq!(unknown.body, wrong.body);
    }
}

fn a_name_that_could_pass_for_another_is_refused_and_one_in_any_single_script_is_not(
    database: &Database,
) {
    let realm = realm_on(database);
    let owner = Visitor::registered(&realm, "Paco", &["Paco"]);
    let account_and_character = |name: &str| {
        [
            Visitor::new(&realm).register(name, PASSWORD),
            owner.api().post("characters", json!({ "name": name })),
        ]
    };
    let cyrillic = "\u{420}\u{430}\u{441}\u{43e}";
    let mixed = "P\u{430}co";

    for name in ["PACO", "Pa co", cyrillic] {
        for response in account_and_character(name) {
            response.assert_problem(409, "name_taken");
        }
    }
    for name in ["Pa\u{200b}co", mixed, "P", "<b>Paco", "Paco\n", "a".repeat(49).as_str()] {
        for response in account_and_character(name) {
            response.assert_problem(400, "bad_name");
        }
    }
    for name in ["Мария", "山田太郎", "Zoë O'Neill"] {
        for response in account_and_character(name) {
            response.assert_status(201);
        }
    }
}

fn a_refusal_shows_the_character_that_a_name_cannot_hold_and_numbers_an_invisible_one(
    database: &Database,
) {
    let realm = realm_on(database);
    let refusal_of = |name: &str| Visitor::new(&realm).register(name, PASSWORD).body;

    assert_match(refusal_of("Jay!")["detail"].text(), r"^A name cannot hold “!”\.");
    assert_match(refusal_of("Ja\u{200b}y")["detail"].text(), r"U\+200B");
}

fn of_those_who_race_for_a_name_one_gets_it(database: &Database) {
    let realm = realm_on(database);

    let responses =
        race(5, |index| Visitor::new(&realm).register("Swift", &format!("{PASSWORD} {index}")));

    assert_eq!([count_status(&responses, 201), count_status(&responses, 409)], [1, 4]);
}

fn a_password_has_8_to_256_characters_and_is_the_same_from_any_keyboard(database: &Database) {
    let realm = realm_on(database);
    let mut player = Visitor::new(&realm);

    for weak in ["", "1234567", "éééé", "x".repeat(257).as_str()] {
        player.register("Heron", weak).assert_problem(400, "weak_password");
    }
    player.register("Heron", "caf\u{e9} au lait 1").assert_status(201);
    player.sign_in("Heron", "cafe\u{301} au\u{a0}lait \u{ff11}").assert_status(201);
    Visitor::new(&realm).register("Egret", &"x".repeat(256)).assert_status(201);
    player.sign_in("Egret", &"x".repeat(257)).assert_problem(403, "wrong_password");
}

fn a_guest_keeps_their_character_by_registering(database: &Database) {
    let realm = realm_on(database);
    let mut guest = Visitor::guest(&realm);
    let mut before = Visitor::with_token(&realm, &guest.token);
    let characters = json!([guest.character]);
    guest.api().post("characters", json!({ "name": "Second" })).assert_problem(403, "forbidden");

    let registered = guest.register("Finch", PASSWORD).assert_status(201);

    assert_eq!(registered["account"]["characters"], characters);
    let signed_in = Visitor::new(&realm).sign_in("Finch", PASSWORD).assert_status(201);
    assert_eq!(signed_in["account"]["characters"], characters);
    assert_signed_out(&before);
    before.register("Linnet", PASSWORD).assert_problem(401, "unauthorized");
    guest.register("Linnet", PASSWORD).assert_problem(409, "already_registered");
}

fn a_registration_whose_answer_was_lost_can_be_repeated_until_the_account_is_used(
    database: &Database,
) {
    let realm = realm_on(database);
    let guest = Visitor::guest(&realm);
    let characters = json!([guest.character]);
    let with_dead_token = || Visitor::with_token(&realm, &guest.token);
    let lost = with_dead_token().register("Dunlin", PASSWORD).assert_status(201);
    with_dead_token().register("Dunlin", OTHER).assert_problem(401, "unauthorized");
    Visitor::new(&realm).register("Dunlin", OTHER).assert_problem(409, "name_taken");

    let second = Visitor::new(&realm).register("Dunlin", PASSWORD).assert_status(201);
    let mut owner = with_dead_token();
    let third = owner.register("Dunlin", PASSWORD).assert_status(201);

    assert_eq!(second["account"]["characters"], characters);
    assert_eq!(third["account"]["characters"], characters);
    let mut secrets = BTreeSet::new();
    for answer in [&lost, &second, &third] {
        secrets.extend([answer["token"].text(), answer["recovery_code"].text()]);
    }
    assert_eq!(secrets.len(), 6);
    assert_eq!(owner.characters(), characters);
    with_dead_token().register("Dunlin", PASSWORD).assert_problem(401, "unauthorized");
    Visitor::new(&realm).register("Dunlin", PASSWORD).assert_problem(409, "name_taken");
    owner
        .recover("Dunlin", lost["recovery_code"].text(), OTHER)
        .assert_problem(403, "wrong_password");
    owner.recover("Dunlin", third["recovery_code"].text(), OTHER).assert_status(201);
}

fn a_ticket_ends_with_the_token_that_it_was_given_to(database: &Database) {
    let realm = playable_realm_on(database);
    let owner = Visitor::registered(&realm, "Plover", &["Plover"]);
    let mut guest = Visitor::guest(&realm);
    let tickets = [owner.ticket(&owner.character), guest.ticket(&guest.character)];

    owner.api().delete("logins").assert_status(204);
    guest.register("Dotterel", PASSWORD).assert_status(201);

    for ticket in tickets {
        owner.connect(&ticket).assert_problem(401, "unauthorized");
    }
}

fn an_account_holds_8_characters_however_they_race_and_nobody_else_can_use_them(
    database: &Database,
) {
    let realm = realm_on(database);
    let owner = Visitor::registered(&realm, "Rook", &[]);
    let stranger = Visitor::guest(&realm).api();
    let create = |name: &str| owner.api().post("characters", json!({ "name": name }));

    let responses = race(10, |index| create(&format!("Rook {index}")));

    assert_eq!(count_status(&responses, 201), 8);
    create("Rookie").assert_problem(409, "too_many_characters");
    let first = owner.characters()[0].clone();
    let id = first["id"].text();
    stranger.post("sessions", json!({ "character": id })).assert_problem(404, "no_such_character");
    for path in [
        format!("characters/{id}"),
        "characters/nonsense".to_owned(),
        format!("queue?character={id}"),
    ] {
        stranger.delete(&path).assert_problem(404, "no_such_character");
    }
    owner.api().delete(&format!("characters/{id}")).assert_status(204);
    create(first["name"].text()).assert_status(201);
}

fn changing_the_password_signs_every_other_device_out(database: &Database) {
    let realm = realm_on(database);
    let home = Visitor::registered(&realm, "Tern", &[]);
    let mut away = Visitor::new(&realm);
    away.sign_in("Tern", PASSWORD).assert_status(201);

    change_password(&home, OTHER, OTHER).assert_problem(403, "wrong_password");
    change_password(&home, PASSWORD, "short").assert_problem(400, "weak_password");
    change_password(&home, PASSWORD, OTHER).assert_status(204);

    assert_signed_out(&away);
    assert_eq!(home.characters(), json!([]));
    away.sign_in("Tern", PASSWORD).assert_problem(403, "wrong_password");
    away.sign_in("Tern", OTHER).assert_status(201);
}

fn changing_the_password_voids_the_recovery_code_and_the_password_gets_another(
    database: &Database,
) {
    let realm = realm_on(database);
    let mut owner = Visitor::registered(&realm, "Stilt", &[]);
    let account_of = |visitor: &Visitor| visitor.api().get("account").assert_status(200);
    let new_code = |visitor: &Visitor, password: &str| {
        visitor.api().post("account/recovery-code", json!({ "password": password }))
    };

    change_password(&owner, PASSWORD, OTHER).assert_status(204);

    Visitor::new(&realm)
        .recover("Stilt", &owner.code, PASSWORD)
        .assert_problem(403, "wrong_password");
    assert_eq!(account_of(&owner)["has_recovery_code"], json!(false));
    new_code(&owner, PASSWORD).assert_problem(403, "wrong_password");
    new_code(&Visitor::new(&realm), OTHER).assert_problem(401, "unauthorized");
    new_code(&Visitor::guest(&realm), OTHER).assert_problem(403, "forbidden");
    let replaced = new_code(&owner, OTHER).assert_status(201);
    let current = new_code(&owner, OTHER).assert_status(201);
    assert_eq!(account_of(&owner)["has_recovery_code"], json!(true));
    owner
        .recover("Stilt", replaced["recovery_code"].text(), PASSWORD)
        .assert_problem(403, "wrong_password");
    owner.recover("Stilt", current["recovery_code"].text(), PASSWORD).assert_status(201);
}

fn a_recovery_code_works_once_however_it_is_typed_and_throws_an_intruder_out(database: &Database) {
    let realm = playable_realm_on(database);
    let intruder = Visitor::registered(&realm, "Crane", &["Crane"]);
    let mut owner = Visitor::new(&realm);
    let code = &intruder.code;
    intruder.enter(&realm, &intruder.character);

    owner.recover("Crane", &code[1..], OTHER).assert_problem(403, "wrong_password");
    owner.recover("Nobody", code, OTHER).assert_problem(403, "wrong_password");
    owner.recover("Crane", code, "short").assert_problem(400, "weak_password");
    let typed = code.to_lowercase().replace('-', " ");
    let responses = race(3, |_| owner.clone().recover("crane", &typed, OTHER));

    assert_eq!([count_status(&responses, 201), count_status(&responses, 403)], [1, 2]);
    assert_signed_out(&intruder);
    assert_eq!(realm.sessions(), json!([]));
    let recovered = responses.iter().find(|response| response.status == 201).unwrap();
    owner.sign_in("Crane", OTHER).assert_status(201);
    owner.recover("Crane", recovered.body["recovery_code"].text(), PASSWORD).assert_status(201);
}

fn a_deleted_character_leaves_the_world_and_its_ticket_is_no_use(database: &Database) {
    let realm = playable_realm_on(database);
    let owner = Visitor::registered(&realm, "Owl", &["Barn Owl", "Snowy Owl"]);
    let characters = owner.characters();
    let second = &characters[1];
    owner.enter(&realm, second);
    let ticket = owner.ticket(second);

    owner.api().delete(&format!("characters/{}", second["id"].text())).assert_status(204);

    assert_ne!(owner.connect(&ticket).status, 201);
    assert_eq!(realm.sessions(), json!([]));
    assert_eq!(owner.characters(), json!([characters[0]]));
}

fn deleting_an_account_takes_its_password_frees_its_names_and_leaves_the_audit_clean(
    database: &Database,
) {
    let realm = playable_realm_on(database);
    let mut owner = Visitor::registered(&realm, "Kite", &["Red Kite"]);
    let guest = Visitor::guest(&realm);
    owner.enter(&realm, &owner.character);

    for body in [Value::Null, json!({ "password": OTHER })] {
        owner.api().call("DELETE", "account", body).assert_problem(403, "wrong_password");
    }
    owner.api().call("DELETE", "account", json!({ "password": PASSWORD })).assert_status(204);
    guest.api().delete("account").assert_status(204);

    assert_eq!(realm.sessions(), json!([]));
    assert_signed_out(&owner);
    assert_signed_out(&guest);
    owner.sign_in("Kite", PASSWORD).assert_problem(403, "wrong_password");
    Visitor::registered(&realm, "Kite", &["Red Kite"]);
    assert_eq!(realm.admin("audit")["ok"], json!(true));
}

fn a_ban_throws_all_of_an_account_out_and_says_why_and_until_when(database: &Database) {
    let realm = playable_realm_on(database);
    let mut player = Visitor::registered(&realm, "Magpie", &["Thief", "Fence"]);
    let code = player.code.clone();
    player.enter(&realm, &player.characters()[1]);

    realm.admin(["ban", "Thief", "--for", "2h", "--reason", "Stealing spoons"]);

    assert_eq!(realm.sessions(), json!([]));
    let banned_at = realm.admin("log")[0]["time"].number();
    let refusals = [
        player.api().post("sessions", json!({})),
        player.api().call("DELETE", "account", json!({ "password": PASSWORD })),
        player.sign_in("Magpie", PASSWORD),
        player.recover("Magpie", &code, OTHER),
    ];
    for refusal in refusals {
        refusal.assert_problem(403, "banned");
        let end =
            capture(refusal.body["detail"].text(), r"until (.+) UTC\. Reason: Stealing spoons$");
        let end = humantime::parse_rfc3339_weak(&end).unwrap().duration_since(UNIX_EPOCH).unwrap();
        assert_eq!(((end.as_secs_f64() - banned_at) / 3600.0).round(), 2.0);
    }
    player.sign_in("Magpie", OTHER).assert_problem(403, "wrong_password");
    realm.admin(["unban", "Magpie", "--by-username"]);
    assert_ne!(player.ticket(&player.character), "");
}

fn guests_expire_by_the_time_for_which_the_realm_was_up_and_accounts_do_not(database: &Database) {
    const EXPIRY: Duration = Duration::from_secs(6);
    const SECOND: Duration = Duration::from_secs(1);
    let flags = args![database.flag(), BEHIND_PROXY];
    let first = Realm::orchestrator(&flags);
    let mut player = Visitor::guest(&first);
    player.register("Stayer", PASSWORD).assert_status(201);
    let last_seen = Instant::now();
    let early = Visitor::guest(&first);
    first.stop();
    let stopped = Instant::now();
    until("the realm to have been down for longer than the expiry", || {
        stopped.elapsed() > EXPIRY + SECOND
    });
    let downtime = stopped.elapsed();

    let realm =
        Realm::orchestrator(args![flags, "--guest-expiry", format!("{}s", EXPIRY.as_secs())]);

    let regular = Visitor::guest(&realm);
    let late = Visitor::guest(&realm);
    // Asking with the guest's own token would count as being there.
    let wait_for_expiry = |guest: &Visitor| {
        until("a guest to expire", || {
            regular.characters();
            let body = json!({ "account": { "character": guest.character["name"].text() } });
            realm.admin_api().post("admin/unmute", body).status == 404
        });
    };
    wait_for_expiry(&early);
    let uptime = last_seen.elapsed() - downtime;
    // The realm counts whole seconds.
    assert!(uptime > EXPIRY - SECOND * 2, "the guest expired after {uptime:?} of the realm's time");
    wait_for_expiry(&late);
    assert_signed_out(&Visitor::with_token(&realm, &early.token));
    assert_signed_out(&late);
    assert_eq!(regular.characters(), json!([regular.character]));
    assert_eq!(Visitor::with_token(&realm, &player.token).characters(), json!([player.character]));
    assert_eq!(
        realm.api().get("realm").body["guest_expiry_seconds"].number(),
        EXPIRY.as_secs_f64()
    );
}

#[test]
fn guessing_shuts_out_the_guessers_and_not_the_owner() {
    const GUESSES_BY_ONE: usize = 10;
    const GUESSES_BY_STRANGERS: usize = 100;
    let realm = Realm::orchestrator(BEHIND_PROXY);
    let mut owner = Visitor::registered(&realm, "Wren", &[]);
    let guesses_checked = |guesser: &Visitor, name: &str| {
        let responses = race(GUESSES_BY_ONE + 3, |_| guesser.clone().sign_in(name, OTHER));
        count_status(&responses, 403)
    };

    let mut guesser = Visitor::new(&realm);
    for name in ["Wren", "Nobody"] {
        assert_eq!(guesses_checked(&guesser, name), GUESSES_BY_ONE);
    }
    guesser.sign_in("WREN", PASSWORD).assert_problem(429, "too_many_requests");
    guesser.address = format!("192.0.2.1, {}", guesser.address);
    guesser.sign_in("Wren", PASSWORD).assert_problem(429, "too_many_requests");
    Visitor::new(&realm).sign_in("Wren", PASSWORD).assert_status(201);

    let by_others: usize = (0..12).map(|_| guesses_checked(&Visitor::new(&realm), "Wren")).sum();
    assert_eq!(GUESSES_BY_ONE + by_others, GUESSES_BY_STRANGERS);
    owner.sign_in("Wren", PASSWORD).assert_status(201);

    let mut travelling = Visitor::new(&realm);
    travelling.sign_in("Wren", PASSWORD).assert_problem(429, "too_many_requests");
    travelling.recover("Wren", &owner.code, OTHER).assert_status(201);
    travelling.sign_in("Wren", OTHER).assert_status(201);
}

#[test]
fn no_password_code_or_token_is_stored_or_logged_as_it_is() {
    let database = Database::postgres();
    let realm = Realm::orchestrator(args![database.flag(), "--log", "debug"]);
    let player = Visitor::registered(&realm, "Wren", &[]);
    let granted = realm.admin(["recover", "Wren"]);
    realm.stop();

    let rows = ["accounts", "tokens", "acts"].map(|table| database.sql(&format!("TABLE {table}")));

    assert_match(&rows[0], r"\$argon2id\$");
    let kept = format!("{}\n{}", rows.join("\n"), realm.server.log()).replace('-', "");
    for secret in
        [PASSWORD, player.token.as_str(), player.code.as_str(), granted["recovery_code"].text()]
    {
        assert!(!kept.contains(&secret.replace('-', "")), "{secret} is kept");
    }
}

#[test]
fn a_password_in_the_database_url_is_never_repeated() {
    let database = Database::postgres();
    let mut absent = Url::parse(&database.url).unwrap();
    absent.set_username("nobody").unwrap();
    absent.set_password(Some("hunter2")).unwrap();
    absent.set_path("/absent");
    let malformed = absent.as_str().replace("hunter2", "hunter2/hunter2");
    let unsupported = absent.as_str().replacen(absent.scheme(), "mysql", 1);

    for (url, code) in [(absent.to_string(), 1), (malformed, 2), (unsupported, 2)] {
        let server = run(args!["orchestrator", FREE_PORTS, "--database", url, "--log", "debug"]);
        server.assert_refused(code, "database");
        assert_no_match(&server.log, "hunter2");
    }
    let config = scratch_file("realm.toml", format!("database = \"{absent}\""));
    let help = run(args!["serve", "--help", "--config", config]);
    assert_match(&help.output, "--database");
    assert_no_match(&help.output, "hunter2");
}
