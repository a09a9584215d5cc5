//! What each earlier version wrote, this one reads whole.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::support::*;

const USERNAME: &str = "ada";
const CHARACTER: &str = "Old Rover";

fn saved_realm_flags(fixture: &Fixture) -> Vec<String> {
    args!["--content", fixture.pack, "--database", format!("sqlite:{}/realm.db", fixture.files)]
}

fn metres_between(one: &Value, other: &Value) -> f64 {
    (one[0].number() - other[0].number()).hypot(one[1].number() - other[1].number())
}

/// All that the character is, has and has done.
fn character_state(client: &GameClient) -> Value {
    let welcome = client.latest("welcome");
    let sheet = client.latest("sheet");
    let social = client.wait_for("company", |social| !social["guild"].is_null());
    let stack = |stack: &Value| format!("{} {}", stack["count"], stack["item"]["id"].text());
    let quest =
        |quest: &Value| json!({ "id": quest["id"], "progress": quest["objectives"].pluck("have") });
    let bag: Vec<String> = sheet["bag"].list().iter().map(stack).collect();
    let quests: Vec<Value> = sheet["quests"].list().iter().map(quest).collect();
    let members = social["guild"]["members"].list().iter();
    let members: Vec<Value> = members.map(|member| member.pick(&["name", "leader"])).collect();
    json!({
        "name": welcome["name"],
        "class": welcome["class"],
        "zone": welcome["zone"],
        "level": sheet["level"],
        "experience": sheet["experience"],
        "gold": sheet["gold"],
        "kills": sheet["kills"],
        "finished_quests": sheet["finished_quests"],
        "bag": bag,
        "worn": sheet["worn"].pluck("id"),
        "quests": quests,
        "guild": { "name": social["guild"]["name"], "members": members },
    })
}

#[test]
fn each_earlier_pack_has_no_problems() {
    for fixture in Fixture::all() {
        assert_eq!(result_of(args!["content", "check", fixture.pack])["problems"], json!([]));
    }
}

/// The rules may change, so the state hashes need not match.
#[test]
fn each_earlier_recording_replays_to_its_end() {
    for fixture in Fixture::all() {
        let result = run(args!["replay", format!("{}/run.rec", fixture.files), "--json"]).json();

        assert_eq!(result.pick(&["ticks", "cut_short"]), json!([fixture.facts["ticks"], false]));
    }
}

#[test]
fn each_earlier_realm_has_ledgers_that_explain_every_item_and_coin() {
    for fixture in Fixture::all() {
        let realm = Realm::without_rendering(saved_realm_flags(&fixture));

        let audit = realm.admin("audit");

        assert_eq!(audit["ok"], json!(true));
        assert_eq!(
            json!({ "items": audit["items"], "gold": audit["gold"] }),
            fixture.facts["audit"]
        );
    }
}

#[test]
fn each_earlier_realm_has_the_character_where_it_stood_with_all_that_it_had() {
    for fixture in Fixture::all() {
        let realm = Realm::serve(saved_realm_flags(&fixture));
        let facts = &fixture.facts;

        let client =
            GameClient::enter(&Visitor::with_token(&realm, facts["account"]["token"].text()));

        assert_eq!(character_state(&client), facts["character"]);
        let session = realm.session_of(facts["character"]["name"].text());
        assert!(metres_between(&session["position"], &facts["position"]) < 0.1, "{session}");
    }
}

#[test]
fn each_earlier_realm_takes_the_password_and_the_recovery_code() {
    for fixture in Fixture::all() {
        let realm = Realm::without_rendering(saved_realm_flags(&fixture));
        let account = &fixture.facts["account"];
        let username = account["username"].text();

        Visitor::new(&realm).sign_in(username, account["password"].text()).assert_status(201);
        Visitor::new(&realm)
            .recover(username, account["code"].text(), "a newer password")
            .assert_status(201);
    }
}

/// Leaves the character with gold, a bag, gear, a guild, one quest finished and one under way.
fn play(realm: &Realm, client: &mut GameClient) {
    let go_to = |zone: &str, x: f64, z: f64| {
        realm.admin(args!["teleport", CHARACTER, zone, "--at", format!("{x},{z}")]);
        until("the teleport", || {
            metres_between(&realm.session_of(CHARACTER)["position"], &json!([x, z])) < 1.0
        });
    };
    go_to("dock", 14.0, 16.0);
    client.command(
        json!({ "buy": { "villager": "dispenser", "lot": { "item": "patch_kit", "count": 1 } } }),
    );
    go_to("dock", 10.5, 16.0);
    client.command(json!({ "accept_quest": { "quest": "report" } }));
    go_to("crater", 11.0, 19.0);
    client
        .wait_for("sheet", |sheet| sheet["quests"][0]["objectives"][0]["have"].as_u64() > Some(0));
    go_to("crater", 18.0, 23.0);
    client.command(json!({ "talk": { "villager": "surveyor" } }));
    client.command(json!({ "finish_quest": { "quest": "report" } }));
    client.command(json!({ "equip": { "item": "dish" } }));
    client.command(json!({ "accept_quest": { "quest": "fuses" } }));
    client.command(json!({ "company": { "found_guild": { "name": "Night Shift" } } }));
    go_to("crater", 17.0, 16.0);
    until("a kill", || {
        client.send(json!({ "type": "skill", "slot": 0 }));
        client.latest("sheet")["kills"].integer() > 0
    });
    go_to("crater", 16.0, 24.0);
    client.wait_for("hud", |hud| hud["in_combat"].as_bool() == Some(false));
}

fn compress(from: &str, to: &str) {
    let mut encoder = GzEncoder::new(Vec::<u8>::new(), Compression::default());
    encoder.write_all(&read_bytes(from)).unwrap();
    write_file(to, encoder.finish().unwrap());
}

/// Plays a little, and keeps the database, the pack and the recording as this version's fixture:
///
/// `cargo test --test program freeze_this_version -- --ignored`
#[test]
#[ignore = "it writes a new fixture, before a release"]
fn freeze_this_version() {
    let folder = in_repository(&format!("{FIXTURES}/{}", env!("CARGO_PKG_VERSION")));
    assert!(
        !exists(&folder),
        "{folder} exists. Delete it first, but only if that version is not released"
    );
    let pack = in_repository("tests/packs/outpost");
    let recording = scratch_path("run.rec");
    let realm = Realm::serve(args!["--content", pack, "--record", recording]);
    let player = Visitor::registered(&realm, USERNAME, &[CHARACTER]);
    let mut client = GameClient::enter(&player);

    play(&realm, &mut client);

    let session = realm.session_of(CHARACTER);
    let audit = realm.admin("audit");
    let character = character_state(&client);
    for part in ["bag", "worn", "quests", "finished_quests"] {
        assert!(!character[part].list().is_empty(), "{part} is empty");
    }
    realm.stop();
    let replayed = result_of(args!["replay", recording]);
    let facts = json!({
        "account": { "username": USERNAME, "password": PASSWORD, "token": player.token, "code": player.code },
        "character": character,
        "position": session["position"],
        "audit": { "items": audit["items"], "gold": audit["gold"] },
        "ticks": replayed["ticks"],
    });
    copy_folder(&pack, &format!("{folder}/pack"));
    compress(&recording, &format!("{folder}/run.rec.gz"));
    // SQLite may have left the last commits in its log.
    for name in ["realm.db", "realm.db-wal"] {
        let path = format!("{}/{name}", realm.data);
        if exists(&path) {
            compress(&path, &format!("{folder}/{name}.gz"));
        }
    }
    write_file(&format!("{folder}/facts.json"), format!("{facts:#}\n"));
}
