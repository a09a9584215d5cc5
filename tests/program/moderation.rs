//! The game masters' commands: orders, the log, the audit and backups.

use crate::support::*;

/// A cleared screen, a forged line, a one-byte escape and a change of direction.
const HOSTILE: &str = "\x1b[2Jhello\n\u{9b}31m\u{202e}world";

fn realm_with_bots(count: u32) -> Realm {
    Realm::without_rendering(args!["--bots", count])
}

/// The names of the characters that are in the world.
fn playing(realm: &Realm) -> Vec<String> {
    realm.sessions().list().iter().map(|session| session["character"].text().to_owned()).collect()
}

fn attempt(realm: &Realm, arguments: impl Arguments) -> Finished {
    realm.run(args!["admin", arguments])
}

/// What an `admin` command shows a person.
fn in_terminal(realm: &Realm, arguments: impl Arguments) -> String {
    run(args!["admin", arguments, realm.tool_flags()]).assert_exit(0).output
}

/// The action, subject and detail of the newest entries of the log, the oldest of them first.
fn last_logged(realm: &Realm, count: u32) -> Value {
    let log = realm.admin(args!["log", "--limit", count]);
    log.list().iter().rev().map(|entry| entry.pick(&["action", "subject", "detail"])).collect()
}

fn last_actions(realm: &Realm, count: u32) -> Value {
    last_logged(realm, count).list().iter().map(|entry| entry[0].clone()).collect()
}

#[track_caller]
fn assert_inert(text: &str) {
    assert_match(text, "hello 31mworld");
    assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text:?}");
}

#[test]
fn a_kick_takes_one_character_out_however_its_name_is_typed() {
    let realm = realm_with_bots(2);
    let bots = playing(&realm);

    realm.admin(args!["kick", bots[0].to_uppercase(), "--reason", "Blocking the well"]);

    assert_eq!(playing(&realm), [bots[1].as_str()]);
    assert_eq!(last_logged(&realm, 1), json!([["kick", bots[0], "Blocking the well"]]));
    realm.server.wait_for_log("Blocking the well");
}

#[test]
fn a_ban_kicks_and_a_mute_does_not() {
    let realm = realm_with_bots(2);
    let bots = playing(&realm);
    let banned = bots[0].as_str();
    let muted = bots[1].as_str();

    realm.admin(["ban", banned]);
    realm.admin(["mute", muted, "--reason", "Spam"]);

    assert_eq!(playing(&realm), [muted]);
    assert_match(realm.admin(["unmute", muted])["done"].text(), "^Lifted the mute");
    assert_match(realm.admin(["unmute", muted])["done"].text(), "^There was no mute");
    let expected = json!([
        ["ban", banned, "for good."],
        ["mute", muted, "for good. Reason: Spam"],
        ["unmute", muted, ""],
        ["unmute", muted, ""],
    ]);
    assert_eq!(last_logged(&realm, 4), expected);
}

#[test]
fn a_teleport_changes_the_zone_and_keeps_the_session() {
    let realm = realm_with_bots(1);
    let bot = playing(&realm).remove(0);
    let before = realm.session_of(&bot);

    realm.admin(args!["teleport", bot, "ring"]);

    until("the bot to arrive", || realm.session_of(&bot)["zone"] == "ring");
    assert_eq!(realm.session_of(&bot).pick(&["id"]), before.pick(&["id"]));
}

#[test]
fn a_grant_is_stored_when_the_command_ends_and_the_ledgers_explain_it() {
    let realm = realm_with_bots(1);
    let bot = playing(&realm).remove(0);

    realm.admin(args!["grant", bot, "--gold", 1_000_000, "--item", "potion:2"]);

    let audit = realm.admin("audit");
    assert_eq!(audit["ok"], json!(true));
    assert!(audit["gold"].integer() > 900_000, "{audit}");
    assert_eq!(
        last_logged(&realm, 2),
        json!([["grant", bot, "1000000 gold, 2 potion"], ["audit", "", ""]])
    );
}

#[test]
fn an_announcement_is_one_inert_line_in_the_answer_and_in_the_logs() {
    let realm = realm_with_bots(1);

    assert_inert(&in_terminal(&realm, ["announce", HOSTILE]));

    assert_inert(&in_terminal(&realm, ["log", "--limit", "1"]));
    realm.server.wait_for_log("hello 31mworld");
    assert!(!realm.server.log().contains(['\u{9b}', '\u{202e}']));
}

#[test]
fn a_slip_exits_with_2_names_the_likely_word_and_is_logged_as_refused() {
    let realm = realm_with_bots(1);
    let bot = playing(&realm).remove(0);
    let slips = [
        (args!["kick", "Nobody At All"], args!["\"Nobody At All\""]),
        (args!["unban", "Nobody", "--by-username"], args!["\"Nobody\""]),
        (args!["grant", bot, "--item", "potoin"], args!["\"potoin\"", "did you mean \"potion\""]),
        (args!["grant", bot], args!["nothing to grant"]),
        (args!["grant", bot, "--gold", u64::MAX], args!["at most"]),
        (args!["grant", bot, "--item", "potion:4294967295"], args!["at most"]),
        (args!["teleport", bot, "wlids"], args!["\"wlids\"", "did you mean \"wilds\""]),
        (args!["ban", bot, "--for", "1000y"], args!["century"]),
        (args!["announce", " \n"], args!["from 1 to 300"]),
        (args!["recover", bot, "--by-character"], args!["guest"]),
    ];

    for (arguments, words) in slips {
        attempt(&realm, &arguments).assert_refused(2, &words);

        let logged = last_logged(&realm, 2);
        assert_eq!(logged[0][0], arguments[0]);
        assert_eq!(logged[1][0], format!("{} refused", arguments[0]));
        assert!(logged[1][2].text().contains(&words[0]), "{logged}");
    }
    assert_eq!(playing(&realm), [bot]);
}

#[test]
fn a_value_that_makes_no_sense_is_refused_with_its_flag() {
    let realm = realm_with_bots(1);
    let bot = playing(&realm).remove(0);

    attempt(&realm, args!["ban", bot, "--for", "0s"]).assert_refused(2, "--for");
    attempt(&realm, args!["grant", bot, "--item", "potion:0"]).assert_refused(2, "--item");
    attempt(&realm, args!["teleport", bot, "--at", "NaN,3", "vale"]).assert_refused(2, "--at");
}

#[test]
fn a_character_who_is_away_is_granted_and_teleported_and_finds_it_so_on_entering() {
    let realm = Realm::serve(args![]);
    let guest = Visitor::guest(&realm);
    let name = guest.character["name"].text();
    realm.admin(["grant", name, "--gold", "1"]);
    let mut expected = realm.admin("audit");

    realm.admin([
        "grant",
        name,
        "--gold",
        "50",
        "--experience",
        "100000",
        "--item",
        "potion:3,leather_cap",
    ]);
    realm.admin(["teleport", name, "ring", "--at", "28,39"]);

    assert_eq!(realm.sessions(), json!([]));
    expected["gold"] = json!(expected["gold"].integer() + 50);
    expected["items"] = json!(expected["items"].integer() + 4);
    assert_eq!(realm.admin("audit"), expected);
    assert!(guest.characters()[0]["level"].integer() > 1);
    let session = guest.enter(&realm, &guest.character);
    let position: Vec<f64> =
        session["position"].list().iter().map(|metres| metres.number().round()).collect();
    assert_eq!(session["zone"], "ring");
    assert_eq!(position, [28.0, 39.0]);
}

#[test]
fn without_a_world_a_ban_holds_until_its_end_and_a_grant_is_logged_as_unconfirmed() {
    let realm = Realm::orchestrator(args![]);
    let player = Visitor::registered(&realm, "Wren", &["Jenny"]);
    let refusal = || player.api().post("sessions", json!({})).body["code"].clone();

    attempt(&realm, ["grant", "Jenny", "--gold", "5"]).assert_refused(1, "not running");
    assert_eq!(last_actions(&realm, 2), json!(["grant", "grant unconfirmed"]));
    realm.admin(["ban", "Jenny"]);
    assert_eq!(refusal(), "banned");
    realm.admin(["ban", "Jenny", "--for", "1s"]);
    until("the ban to end", || refusal() == "unavailable");
}

#[test]
fn a_game_masters_recovery_code_replaces_the_lost_one() {
    let realm = Realm::orchestrator(args![]);
    let mut player = Visitor::registered(&realm, "Wren", &["Jenny"]);
    let lost = player.code.clone();

    let granted = realm.admin(["recover", "Jenny", "--by-character"]);

    player.recover("Wren", &lost, "a new password").assert_problem(403, "wrong_password");
    player
        .recover(granted["username"].text(), granted["recovery_code"].text(), "a new password")
        .assert_status(201);
    assert_eq!(last_logged(&realm, 1), json!([["recover", "Jenny", ""]]));
}

#[test]
fn an_order_that_cannot_be_logged_is_not_carried_out() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(args![database.flag(), "--bots", 1]);
    let bot = playing(&realm).remove(0);
    database.sql("ALTER TABLE acts ADD CHECK (false) NOT VALID");

    attempt(&realm, args!["kick", bot]).assert_refused(1, "Nothing was done");

    assert_eq!(playing(&realm), [bot]);
    assert_eq!(realm.admin("audit")["ok"], json!(true));
}

#[test]
fn a_report_is_inert_in_the_terminal_whatever_is_stored() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(database.flag());
    let literal =
        |text: &str| format!("convert_from(decode('{}', 'hex'), 'UTF8')", hex::encode(text));
    let text = literal(HOSTILE);
    let lines = literal(&json!([HOSTILE]).to_string());
    let columns = "ordinal, time, reporter, subject, reason, lines";
    database.sql(&format!(
        "INSERT INTO reports ({columns}) VALUES (1, 0, {text}, {text}, {text}, {lines})"
    ));

    let output = in_terminal(&realm, "reports");

    assert_inert(&output);
    assert_eq!(output.trim_end().lines().count(), 3);
    assert_inert(&attempt(&realm, "reports").assert_exit(0).output);
}

#[test]
fn the_audit_catches_what_is_changed_behind_the_servers_back() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(database.flag());
    let guest = Visitor::guest(&realm);
    realm.admin(args!["grant", guest.character["name"], "--gold", 100, "--item", "leather_cap"]);
    let faults_after = |statement: &str| {
        database.sql(statement);
        let audit = attempt(&realm, "audit").assert_exit(1).json();
        audit.pick(&["ok", "gold_unaccounted", "duplicated_items", "missing_items"])
    };

    assert_eq!(realm.admin("audit")["ok"], json!(true));
    assert_eq!(faults_after("UPDATE characters SET gold = gold + 7"), json!([false, 7, 0, 0]));
    let copy = "INSERT INTO items SELECT 1, character_id, 'potion' FROM items LIMIT 1";
    assert_eq!(faults_after(copy), json!([false, 7, 1, 0]));
    assert_eq!(
        faults_after("DELETE FROM items WHERE kind = 'leather_cap'"),
        json!([false, 7, 1, 1])
    );
}

#[test]
fn the_audit_names_a_receipt_that_is_not_honoured_among_thousands_that_are() {
    let realm = Realm::orchestrator(args![]);
    let guest = Visitor::guest(&realm);
    let id = guest.character["id"].text();
    let receipt = |character: &str, gold: u32| json!({ "character": character, "revision": [0, 0], "gold": gold, "experience": 0, "trades": 0, "items": {} });
    let audit = |receipts: Value| {
        attempt(
            &realm,
            args!["audit", "--receipts", scratch_file("receipts.json", receipts.to_string())],
        )
    };
    let mut receipts = vec![receipt(id, 0); 5000];

    assert_eq!(audit(json!(receipts)).assert_exit(0).json()["lost"], json!([]));
    receipts.push(receipt(id, 5));
    let result = audit(json!(receipts)).assert_exit(1).json();

    assert_eq!(result["ok"], json!(false));
    assert_eq!(result["lost"].pluck("character"), json!([id]));
    assert_match(result["lost"][0]["problem"].text(), "gold");
    audit(json!({ "bots": 3 })).assert_refused(2, "receipts.json");
    audit(json!([receipt("Wren", 0)])).assert_refused(2, "\"Wren\"");
}

#[test]
fn a_backup_of_a_running_realm_is_served_again_from_either_database() {
    let backup = scratch_path("backup.db");
    let original = realm_with_bots(5);
    let owner = Visitor::registered(&original, "Wren", &["Jenny"]);
    original.admin([
        "grant",
        "Jenny",
        "--gold",
        "1000000",
        "--experience",
        "100000",
        "--item",
        "leather_cap",
    ]);
    original.admin(args!["backup", backup]);
    attempt(&original, args!["backup", backup]).assert_refused(2, args![backup, "exists"]);
    Visitor::registered(&original, "Latecomer", &[]);
    assert_eq!(playing(&original).len(), 5);
    let characters = owner.characters();
    original.stop();
    let bytes = read_bytes(&backup);

    for database in [Database::sqlite(), Database::postgres()] {
        let restore = |file: &str| run(args!["admin", "restore", file, database.flag()]);
        restore(&scratch_file("cut.db", &bytes[..bytes.len() / 2])).assert_refused(2, "cut.db");
        restore(&backup).assert_exit(0);
        restore(&backup).assert_refused(2, "not empty");

        let realm = Realm::without_rendering(database.flag());
        assert_eq!(
            last_actions(&realm, 9),
            json!(["grant", "backup", "restore", "restore refused"])
        );
        let mut player = Visitor::with_token(&realm, &owner.token);
        assert_eq!(player.characters(), characters);
        player.sign_in("Wren", PASSWORD).assert_status(201);
        player.sign_in("Latecomer", PASSWORD).assert_problem(403, "wrong_password");
        realm.admin(["grant", "Jenny", "--gold", "1000000"]);
        let audit = realm.admin("audit");
        assert_eq!(audit["ok"], json!(true));
        assert!(audit["gold"].integer() >= 2_000_000, "{audit}");
    }
    assert!(read_bytes(&backup) == bytes, "the backup has changed");
}

#[test]
fn a_backup_or_a_restore_with_nothing_to_copy_makes_nothing() {
    let database = Database::postgres();
    let data = scratch_folder();
    let backup = scratch_path("backup.db");

    run(args!["admin", "backup", backup, "--data", data])
        .assert_refused(2, ["no database", "--data"]);
    run(args!["admin", "backup", backup, database.flag()]).assert_refused(2, "pg_dump");
    run(args!["admin", "restore", backup, "--data", data]).assert_refused(2, &backup);

    assert!(!exists(&backup));
    assert!(!exists(&format!("{data}/realm.db")));
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let database = Database::postgres();
    let realm = Realm::without_rendering(database.flag());
    Visitor::guest(&realm);
    realm.stop();
    let columns = "version, description, success, checksum, execution_time";
    database.sql(&format!(
        "INSERT INTO _sqlx_migrations ({columns}) VALUES (9999, 'later', true, '', 0)"
    ));
    let tables = ["_sqlx_migrations", "signing_keys", "accounts"];
    let contents = || tables.map(|table| database.sql(&format!("TABLE {table}")));
    let earlier = contents();

    run(args!["serve", FREE_PORTS, "--no-render", database.flag()]).assert_refused(1, "newer");

    assert_eq!(contents(), earlier);
}

#[test]
fn a_character_keeps_an_item_while_the_pack_does_not_have_it() {
    let database = Database::postgres();
    let pack = Pack::bundled();
    let heirloom =
        "[heirloom]\nname = 'Heirloom'\ndescription = 'Old.'\nicon = 'potion'\ncolor = '#ffffff'\n";
    pack.write("items.toml", format!("{heirloom}\n{}", read_text(&pack.path("items.toml"))));
    result_of(args!["content", "check", pack.folder]);
    let serve_with_heirloom =
        || Realm::without_rendering(args![database.flag(), "--content", pack.folder]);
    let heirlooms = || database.sql("SELECT id FROM items WHERE kind = 'heirloom'");
    let first = serve_with_heirloom();
    let guest = Visitor::guest(&first);
    let name = guest.character["name"].text();
    first.admin(["grant", name, "--item", "heirloom"]);
    first.stop();
    let held = heirlooms();
    assert_ne!(held, "");

    let without = Realm::serve(database.flag());
    Visitor::with_token(&without, &guest.token).enter(&without, &guest.character);
    without.admin(["grant", name, "--item", "potion"]);
    attempt(&without, ["grant", name, "--item", "heirloom"]).assert_refused(2, "\"heirloom\"");
    without.stop();

    let mended = serve_with_heirloom();
    mended.admin(["grant", name, "--gold", "1"]);
    assert_eq!(mended.admin("audit")["ok"], json!(true));
    mended.stop();
    assert_eq!(heirlooms(), held);
}
