//! What a machine can do that has only the cluster secret, as every render node does.

use crate::support::*;

const TREASURY: &str = r#"return { functions = {
  pay = function() store.set("paid", true) return "paid" end,
} }"#;

/// Tries what is typed, and writes how it went.
const PROBE: &str = r#"return { line = function(text)
  local worked, reply, failure
  if text == "store" then worked, reply = pcall(store.set, "paid", false) else worked, reply, failure = pcall(bus.call, text) end
  terminal.write(tostring(failure or reply or "done"))
end }"#;

const BOUNTY: &str =
    "return { commands = { rich = function(player) world.grant(player, { gold = 9999 }) end } }";

fn realm_with_treasury() -> Realm {
    Realm::without_rendering(args!["--modules", scratch_folder_with("treasury.luau", TREASURY)])
}

fn join(realm: &Realm, data: &str, scripts: &[(&str, &str)]) -> Engine {
    Engine::start(
        data,
        scripts,
        args!["--join", realm.bus_address(), "--script-calls", "treasury.*,world.*"],
    )
}

fn join_with_only_the_secret(realm: &Realm, scripts: &[(&str, &str)]) -> Engine {
    join(realm, &scratch_folder_with("secret", realm.secret()), scripts)
}

/// The id of the engine that runs a module.
fn engine_of(realm: &Realm, module: &str) -> Option<String> {
    let engines = realm.admin("modules");
    let engine =
        engines.list().iter().find(|engine| engine["modules"].find_by("name", module).is_some())?;
    Some(engine["id"].text().to_owned())
}

#[test]
fn the_secret_alone_writes_no_scripts_store_calls_no_worlds_script_and_lists_no_player() {
    let realm = realm_with_treasury();
    let stranger = join_with_only_the_secret(&realm, &[("probe", PROBE)]);
    let own = join(&realm, &realm.data, &[("probe", PROBE)]);

    for attempt in ["store", "treasury.pay", "world.ListSessions"] {
        let answer = stranger.ask(attempt);
        assert!(
            answer.contains("only for engines that have the realm's database"),
            "{attempt}: {answer}"
        );
    }

    assert_eq!([own.ask("store"), own.ask("treasury.pay")], ["done", "paid"]);
}

#[test]
fn a_script_that_such_a_machine_runs_is_not_moved_beside_a_world() {
    let realm = realm_with_treasury();
    let _stranger = join_with_only_the_secret(&realm, &[("bounty", BOUNTY)]);
    until("the script", || engine_of(&realm, "bounty").is_some());
    let world = until_some("the world", || engine_of(&realm, "world"));

    let moved = realm.run(args!["admin", "modules", "move", "bounty", world]);

    assert_match(&moved.assert_exit(1).log, "lacks the realm's database");
    let engine = realm.admin("modules").find_by("id", &world).unwrap();
    assert_eq!(engine["modules"].find_by("name", "bounty"), None);
}
