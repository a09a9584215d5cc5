//! What a realm has stored outlasts downtime, backups, damage, crashes and changes of pack.

use std::{fs::File, os::unix::fs::FileExt};

use crate::support::*;

const PAGE_BYTES: usize = 4096;

const GIFTS: &str = r#"return { commands = {
  gift = function(player, text)
    if store.get(player.name) then return world.tell(player, "once only") end
    store.set(player.name, true)
    world.grant(player, { gold = 1000 })
    assert(text ~= "badly", "a mistake")
  end,
} }"#;

#[test]
fn a_guest_outlasts_a_year_for_which_the_realm_was_down_and_then_still_has_its_whole_term() {
    const YEAR: u32 = 365 * 86400;
    let database = Database::postgres();
    let flags = args!["--no-render", database.flag()];
    let mut realm = Realm::serve(&flags);
    Visitor::guest(&realm);
    realm.stop();
    database.sql(&format!(
        "UPDATE accounts SET seen_at = seen_at - {YEAR}, created_at = created_at - {YEAR}"
    ));
    let guests = || database.sql("SELECT count(*) FROM accounts");

    realm.restart(&flags);

    assert_eq!(guests(), "1");
    // A sweep runs at the start, and a second later the next deletes the guest.
    realm.stop();
    assert_eq!(guests(), "1");
    realm.restart(args![flags, "--guest-expiry", "1s"]);
    until("the guest to expire", || guests() == "0");
}

#[test]
fn a_backup_of_an_older_realm_changes_nothing_and_is_restored_whole() {
    let Fixture { pack, files, facts } = Fixture::of("0.1.0");
    let file = format!("{files}/realm.db");
    let bytes = read_bytes(&file);
    let backup = scratch_path("backup.db");

    run(args!["admin", "backup", backup, "--data", files]).assert_exit(0);

    assert!(read_bytes(&file) == bytes, "the database has changed");
    let database = Database::postgres();
    run(args!["admin", "restore", backup, database.flag()]).assert_exit(0);
    let realm = Realm::without_rendering(args![database.flag(), "--content", pack]);
    assert_eq!(
        realm.admin("audit").pick(&["items", "gold"]),
        facts["audit"].pick(&["items", "gold"])
    );
    let account =
        realm.api().with_token(facts["account"]["token"].text()).get("account").assert_status(200);
    assert_eq!(account["username"], facts["account"]["username"].text());
}

#[test]
fn an_emptied_or_a_damaged_database_is_refused_and_left_as_it_is() {
    let realm = Realm::without_rendering(args![]);
    realm.result_of(["loadtest", "--bots", "200", "--ramp", "0s", "--duration", "1s"]);
    realm.stop();
    let path = format!("{}/realm.db", realm.data);
    let serve = || run(args!["serve", FREE_PORTS, "--no-render", "--data", realm.data]);
    let open = || File::options().write(true).open(&path).unwrap();
    let middle = read_bytes(&path).len() / PAGE_BYTES / 2 * PAGE_BYTES;
    open().write_all_at(&[0; 8 * PAGE_BYTES], middle as u64).unwrap();

    serve().assert_refused(1, args![path, "damaged", "admin restore"]);

    // The second is what `echo` leaves.
    for length in [0, 1] {
        open().set_len(length).unwrap();
        serve().assert_refused(2, args![path, "it is empty", "admin restore"]);
        run(args!["admin", "backup", scratch_path("backup.db"), "--data", realm.data])
            .assert_refused(2, "it is empty");
        assert_eq!(read_bytes(&path).len() as u64, length);
    }
}

#[test]
fn a_once_only_gift_is_not_given_again_after_a_crash_and_not_lost_to_a_mistake() {
    let flags = args!["--modules", scratch_folder_with("gifts.luau", GIFTS)];
    let mut realm = Realm::serve(&flags);
    let gift = |text: &str| json!({ "script": { "name": "gift", "text": text } });
    let guest = Visitor::guest(&realm);
    let mut first = GameClient::enter(&guest);

    first.command(gift("badly"));
    realm.server.wait_for_log("a mistake");
    first.command(gift(""));
    let sheet = first.wait_for("sheet", |sheet| sheet["gold"].integer() >= 1000);
    realm.crash(&realm.server);
    realm.restart(&flags);

    let mut second = GameClient::enter(&guest);
    second.command(gift(""));
    second.wait_for("chat", |chat| chat["text"] == "once only");
    assert_eq!(second.latest("sheet")["gold"], sheet["gold"]);
}

#[test]
fn a_pack_that_lacks_a_class_is_refused_with_the_number_of_its_characters_unless_it_replaces_it() {
    let mut realm = Realm::serve(args![]);
    let mages =
        [0; 3].map(|_| realm.api().post("guests", json!({ "class": "mage" })).assert_status(201));
    let pack = Pack::bundled();
    pack.edit("classes.toml", r"(?m)^\[mage\]", "[wizard]");
    pack.write("items.toml", read_text(&pack.path("items.toml")).replace("\"mage\"", "\"wizard\""));

    let push = realm.run(args!["admin", "content", "push", pack.folder]);
    push.assert_refused(2, ["\"mage\", which 3 characters have", "replaces"]);
    realm.stop();
    run(args!["serve", FREE_PORTS, "--data", realm.data, "--content", pack.folder])
        .assert_refused(2, "3 characters");

    pack.edit("classes.toml", r"(?m)^\[wizard\]", "[wizard]\nreplaces = [\"mage\"]");
    realm.restart(args!["--content", pack.folder]);
    let visitor = Visitor::with_token(&realm, mages[0]["token"].text());
    visitor.enter(&realm, &mages[0]["character"]);
    assert_eq!(visitor.characters()[0]["class"], "wizard");
}

#[test]
fn a_push_that_an_edit_of_the_packs_folder_drops_is_logged_once() {
    let own = Pack::bundled();
    let pushed = Pack::bundled();
    let flags = args!["--no-render", "--content", own.folder];
    let mut realm = Realm::serve(&flags);
    pushed.edit("pack.toml", "(?m)^name = .*", "name = \"Pushed\"");
    realm.admin(args!["content", "push", pushed.folder]);
    own.edit("pack.toml", "(?m)^name = .*", "name = \"Edited\"");
    realm.stop();

    for is_news in [true, false] {
        realm.restart(&flags);
        let log = realm.admin("log");
        realm.stop();

        assert_eq!(realm.server.log().contains("the pushed pack no longer runs"), is_news);
        assert_eq!(
            log.list().iter().filter(|entry| entry["action"] == "content push dropped").count(),
            1
        );
    }
}
