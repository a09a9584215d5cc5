//! Seeing what runs where, and moving it, with `realmcast admin modules`.

use crate::support::{
    lists::{filter_by, sorted_texts, texts},
    *,
};

#[track_caller]
fn modules(realm: &Realm, arguments: impl Arguments) -> Value {
    realm.admin(args!["modules", arguments])
}

fn attempt(realm: &Realm, arguments: impl Arguments) -> Finished {
    realm.run(args!["admin", "modules", arguments])
}

/// What a person reads, without `--json`.
#[track_caller]
fn text_of(realm: &Realm, arguments: impl Arguments) -> String {
    run(args!["admin", "modules", arguments, realm.tool_flags()]).assert_exit(0).output
}

/// The ids of the engines that run a module, sorted.
fn hosts_of(realm: &Realm, name: &str) -> Vec<String> {
    let runs_it = |engine: &&Value| {
        engine["modules"].find_by("name", name).is_some_and(|module| module["is_running"] == true)
    };
    let engines = modules(realm, args![]);
    let ids: Value =
        engines.list().iter().filter(runs_it).map(|engine| engine["id"].clone()).collect();
    sorted_texts(&ids)
}

/// A server, and a second world that has joined it.
struct TwoWorlds {
    realm: Realm,
    /// The id of the server's engine.
    first: String,
    /// The id of the second world's.
    second: String,
}

impl TwoWorlds {
    fn start(flags: impl Arguments) -> Self {
        let realm = Realm::without_rendering(flags);
        let first = until_some("chat to run", || hosts_of(&realm, "company").first().cloned());
        realm.add("world", args![]);
        let is_ready = |engine: &&Value| {
            engine["id"] != first && texts(&engine["provides"]).contains(&"company")
        };
        let second = until_some("the second world", || {
            modules(&realm, args![]).list().iter().find(is_ready).cloned()
        });
        Self { realm, first, second: second["id"].text().to_owned() }
    }

    fn with_a_broken_script() -> Self {
        let folder = scratch_folder_with("broken.luau", "local fine = 1\nlocal = 2\n");
        let worlds = Self::start(args!["--bots", 1, "--modules", folder]);
        until("the scripts to load", || hosts_of(&worlds.realm, "tide").len() == 2);
        worlds
    }
}

#[test]
fn the_list_has_each_engines_modules_and_routines_and_a_scripts_problem_with_its_line() {
    let TwoWorlds { realm, first, .. } = TwoWorlds::with_a_broken_script();

    let server = modules(&realm, args![]).find_by("id", &first).unwrap();

    let state_of = |name: &str| {
        server["modules"].find_by("name", name).unwrap().pick(&["is_script", "is_running"])
    };
    assert_eq!(state_of("orchestrator"), json!([false, true]));
    assert_eq!(state_of("company"), json!([false, true]));
    assert_eq!(state_of("golem"), json!([true, true]));
    assert_eq!(state_of("tide"), json!([true, true]));
    assert_eq!(state_of("broken"), json!([true, false]));
    let text = text_of(&realm, args![]);
    assert_match(&text, &format!("(?m)^{first} .* tide +script +running"));
    assert_match(&text, r" every \S+: \d+ of \d+ overran");
    assert_match(&text, &format!(r"(?m)^broken on {first}: .*broken\.luau:2"));
}

#[test]
fn calls_are_counted_and_timed_as_a_table_and_for_graphviz() {
    let TwoWorlds { realm, .. } = TwoWorlds::with_a_broken_script();
    let is_chat = |call: &&Value| {
        call["module"] == "company"
            && call["function"] == "SubmitEvents"
            && call["count"].integer() > 0
    };

    let call = until_some("a call to chat", || {
        modules(&realm, "calls").list().iter().find(is_chat).cloned()
    });

    assert!(call["mean_us"].number() > 0.0);
    assert_match(
        &text_of(&realm, "calls"),
        r"(?m) company +SubmitEvents +[1-9]\d* +\d+ +[\d.]+\S?s$",
    );
    let dot = text_of(&realm, ["calls", "--dot"]);
    assert_match(&dot, r"(?s)^digraph modules \{\n.*\n\}\n$");
    let caller = call["caller"].text();
    let edge =
        format!(r#"(?m)^ +"{caller}" -> "company" \[label=".*SubmitEvents: [1-9]\d* × [\d.]+"#);
    assert_match(&dot, &edge);
    assert_match(modules(&realm, ["calls", "--dot"])["dot"].text(), "^digraph ");
}

#[test]
fn a_script_is_moved_started_beside_itself_and_retired_and_each_command_is_logged() {
    let TwoWorlds { realm, first, second } = TwoWorlds::with_a_broken_script();

    modules(&realm, ["move", "tide", &second[..10]]);
    assert_eq!(hosts_of(&realm, "tide"), [second.as_str()]);

    modules(&realm, args!["start", "tide", first]);
    assert_eq!(hosts_of(&realm, "tide"), sorted_texts(&json!([first, second])));

    assert_match(&text_of(&realm, args!["retire", "tide", second]), "is retired");
    assert_eq!(hosts_of(&realm, "tide"), [first]);

    let log = filter_by(&realm.admin("log"), "subject", "tide");
    assert_eq!(
        sorted_texts(&log.pluck("action")),
        ["move module", "retire module", "start module"]
    );
}

#[test]
fn an_unknown_engine_is_a_mistake_and_a_command_that_an_engine_declines_changes_nothing() {
    let TwoWorlds { realm, first, second } = TwoWorlds::with_a_broken_script();
    let post = |api: Api, path: &str, engine: &str| {
        api.post(&format!("admin/modules/{path}"), json!({ "engine": engine }))
    };

    attempt(&realm, ["move", "golem", "nowhere"]).assert_refused(2, "admin modules");
    attempt(&realm, args!["start", "..", second]).assert_refused(2, "a module's name");
    attempt(&realm, args!["start", "no/such module", second]).assert_refused(1, "declined");
    post(realm.admin_api(), "golem/retire", "").assert_problem(404, "no_such_engine");
    post(realm.admin_api(), "orchestrator/move", &second).assert_problem(409, "declined");
    post(realm.api(), "golem/retire", &first).assert_problem(401, "unauthorized");

    assert_eq!(hosts_of(&realm, "orchestrator"), [first.as_str()]);
    assert!(hosts_of(&realm, "golem").contains(&first));
    assert!(realm.admin("log").find_by("action", "move module refused").is_some());
}

#[test]
fn an_engine_that_is_paused_is_left_out_of_the_list() {
    let TwoWorlds { realm, first, second } = TwoWorlds::with_a_broken_script();
    let world = realm.process_of(&second).unwrap();

    world.signal(Signal::STOP);

    until("the server alone to be listed", || {
        texts(&modules(&realm, args![]).pluck("id")) == [first.as_str()]
    });
    world.signal(Signal::CONT);
}

#[test]
fn bots_that_agree_on_each_step_in_chat_finish_their_quests_though_chat_moves_to_another_world() {
    let TwoWorlds { realm, second, .. } =
        TwoWorlds::start(args!["--content", in_repository("tests/packs/outpost")]);
    let load = realm.tool(["loadtest", "--scenario", "adventure"]);
    until("the bots to enter", || realm.sessions().list().len() == 3);

    modules(&realm, args!["move", "company", second]);

    assert_eq!(hosts_of(&realm, "company"), [second.as_str()]);
    assert!(load.is_running(), "the adventure was over before the move");
    let result = load.wait_within(DEADLINE * 5).assert_exit(0).json();
    assert_eq!(result.pick(&["bots.joined_parties", "errors"]), json!([3, 0]));
    assert_eq!(result["bots"]["quests_finished"], 3 * result["bots"]["quests_in_pack"].integer());
    assert_eq!(hosts_of(&realm, "company"), [second]);
}
