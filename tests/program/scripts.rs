//! Scripts that load, fail, reload and call each other while their engines run.

use std::fs;

use crate::support::*;

/// A script that answers each line with `label` and a count.
fn counter(label: &str) -> String {
    let script = r#"state.count = state.count or 0
return { line = function()
  state.count += 1
  terminal.write("LABEL " .. state.count)
end }"#;
    script.replace("LABEL", label)
}

fn save(engine: &Engine, name: &str, text: &str) {
    write_file(&format!("{}/{name}.luau", engine.folder), text);
}

/// Starts another engine on the bus of `seed`.
fn join(seed: &Engine, scripts: &[(&str, &str)], flags: impl Arguments) -> Engine {
    Engine::start(&seed.data, scripts, args!["--join", seed.bus, flags])
}

#[test]
fn a_script_reloads_with_its_state_outlives_a_broken_version_and_unloads() {
    let engine = Engine::start(&scratch_folder(), &[("counter", counter("one").as_str())], args![]);
    assert_eq!(engine.ask(""), "one 1");

    save(&engine, "counter", &format!("\u{feff}{}", counter("two").replace('\n', "\r\n")));
    until("a second load", || engine.process.log().matches("a script was loaded").count() >= 2);
    assert_eq!(engine.ask(""), "two 2");
    save(&engine, "counter", "local fine = 1\nreturn { line = function(");
    engine.process.wait_for_log(r"counter\.luau:2: Expected");
    save(&engine, "counter", "state.count = 100");
    engine.process.wait_for_log(r"counter\.luau: a script must end by returning a table");
    assert_eq!(engine.ask(""), "two 3");

    fs::remove_file(format!("{}/counter.luau", engine.folder)).unwrap();
    engine.process.wait_for_log("a script was unloaded");
}

/// A script that runs `body` is stopped with `error` and disabled, and other scripts go on.
fn assert_is_disabled(body: &str, error: &str) {
    let calm = counter("calm");
    let wild = format!("return {{ line = function() {body} end }}");
    let scripts = [("counter", calm.as_str()), ("wild", wild.as_str())];
    let engine = Engine::start(&scratch_folder(), &scripts, args![]);

    assert_eq!(engine.ask(""), "calm 1");
    engine.process.wait_for_log(error);
    assert_eq!(engine.ask(""), "calm 2");

    assert_eq!(engine.process.log().matches("disabled until its file changes").count(), 1);
    save(&engine, "wild", r#"terminal.write("mended") return {}"#);
    engine.process.wait_for_output("mended");
}

#[test]
fn an_endless_loop_is_stopped_and_disabled_and_other_scripts_go_on() {
    assert_is_disabled(
        "while true do pcall(function() while true do end end) end",
        r"wild\.luau:\d+: it ran for more than",
    );
}

#[test]
fn a_memory_hog_is_stopped_and_disabled_and_other_scripts_go_on() {
    assert_is_disabled(
        r#"local all = {} while true do table.insert(all, string.rep("x", 1e6) .. #all) end"#,
        r"wild\.luau: it took more than 16 MiB",
    );
}

#[test]
fn a_script_has_no_files_clock_or_other_code_and_calls_only_what_is_allowed() {
    let probe = r#"return { line = function(text)
        local worked, reply, failure = pcall(bus.call, text)
        terminal.write(if text == "" then `{io} {os} {require} {loadstring} {debug}` else `{worked} {reply} {failure}`)
    end }"#;
    let allowed = ["--script-calls", "absent.*,shelf.Load"];
    let engine = Engine::start(&scratch_folder(), &[("probe", probe)], allowed);

    assert_eq!(engine.ask(""), "nil nil nil nil nil");
    assert_match(
        &engine.ask("engine.Describe"),
        "^false .*engine.Describe is not among this engine's --script-calls",
    );
    assert_eq!(engine.ask("absent.friend"), "true nil no process on the bus offers absent.friend");
    assert_match(&engine.ask("shelf.Load"), "^true nil a message cannot be read");
}

#[test]
fn a_scripts_store_is_bounded_and_survives_a_restart() {
    let keeper = r#"return { line = function(text)
        local kept = text == "" or pcall(store.set, "note", if text == "huge" then string.rep("x", 70000) else text)
        terminal.write(`{kept} {store.get("note")}`)
    end }"#;
    let first = Engine::start(&scratch_folder(), &[("keeper", keeper)], args![]);
    assert_eq!(first.ask("milk"), "true milk");
    assert_eq!(first.ask("huge"), "false milk");

    first.process.stop();

    assert_eq!(Engine::start_in(&first.data, &first.folder, args![]).ask(""), "true milk");
}

/// Steady calls go on to a second engine, with none lost, when the one in use gets `signal`.
fn assert_calls_fail_over(signal: Signal) {
    // A script's call has a second, so none failing means that each recovery took less.
    let caller = r#"return { routines = { ask = { every = 0.01, run = function()
        local reply, failure = bus.call("echo.who")
        if reply ~= state.last or failure then terminal.write(failure or reply) end
        state.last = reply
    end } } }"#;
    let echo =
        r#"return { functions = { who = function() return "NAME" end }, repeatable = { "who" } }"#;
    let seed = Engine::start(&scratch_folder(), &[], ["--script-calls", "echo.*"]);
    let [left, right] = ["left", "right"]
        .map(|name| join(&seed, &[("echo", echo.replace("NAME", name).as_str())], args![]));
    save(&seed, "caller", caller);
    seed.process.wait_for_output("(?m)^(left|right)$");
    let lines = || -> Vec<String> { seed.process.output().lines().map(str::to_owned).collect() };
    let before = lines();
    let uses_left = before.last().unwrap() == "left";
    let used = if uses_left { &left } else { &right };

    used.process.signal(signal);

    until("the other engine", || lines().len() > before.len());
    assert_eq!(lines().split_off(before.len()), [if uses_left { "right" } else { "left" }]);
}

#[test]
fn steady_calls_lose_nothing_when_the_engine_in_use_is_killed() {
    assert_calls_fail_over(Signal::KILL);
}

#[test]
fn steady_calls_lose_nothing_when_the_engine_in_use_is_paused() {
    assert_calls_fail_over(Signal::STOP);
}

#[test]
fn the_cube_is_turned_from_two_other_engines_and_its_view_is_added_to_the_first_while_it_runs() {
    let example =
        |path: &str| read_text(&in_repository(&format!("docs/examples/cube/{path}.luau")));
    let calls = ["--script-calls", "cube.*"];
    let seed =
        Engine::start(&scratch_folder(), &[("cube", example("simulation/cube").as_str())], calls);
    let text = join(&seed, &[("text", example("text/text").as_str())], calls);
    let view = join(&seed, &[("view", example("view/view").as_str())], calls);
    let net_after =
        |turns: u32| text.process.wait_for_output(&format!(r"After {turns} turns:\n((.*\n){{9}})"));
    let solved = net_after(0);

    text.process.type_line("R");
    assert_eq!(net_after(1).lines().nth(3).unwrap().trim(), "L L L F F D R R R U B B");
    view.process.wait_for_output("The view after 1 turns");
    view.process.type_line(&format!("U R' U' {}", "R U R' U' ".repeat(5)));
    assert_eq!(net_after(24), solved);

    save(&seed, "view", &example("view/view"));
    seed.process.wait_for_output("The view after 24 turns");
    let colors = ["245;245;245", "200;30;45", "0;160;80", "0;80;190"];
    assert_eq!(
        colors.map(|color| seed.process.output().contains(color)),
        [true, true, true, false]
    );
}

#[test]
fn the_boss_script_is_edited_in_the_middle_of_a_fight_nobody_drops_and_the_replay_matches() {
    let folder = scratch_folder();
    let recording = scratch_path("boss.rec");
    let realm = Realm::without_rendering(args!["--modules", folder, "--record", recording]);
    let players = args!["--scenario", "boss", "--bots", 5, "--viewers", 0];
    let load = realm.tool(args!["loadtest", players, "--duration", "10m"]);
    let golem = read_text(&in_repository("content/scripts/golem.luau"));
    let edit = |text: &str| {
        let edited = golem.replacen("kindle(fight)\n\t\t\tif", &format!("{text}\n\t\t\tif"), 1);
        write_file(&format!("{folder}/golem.luau"), edited);
    };
    let monsters = || -> i64 {
        let lair = realm.admin_api().get("admin/zones").body.find_by("name", "lair").unwrap();
        lair["regions"].list().iter().map(|region| region["monsters"].integer()).sum()
    };
    edit(r#"if not state.seen then state.seen = true print("fighting") end"#);
    realm.server.wait_for_log("fighting");
    let before = monsters();

    let spawn =
        r#"world.spawn(fight.monster.zone, "sentry", fight.monster.x, fight.monster.z, 60)"#;
    edit(&format!("if state.seen then state.seen = false for _ = 1, 30 do {spawn} end end"));
    until("the new behaviour", || monsters() >= before + 25);
    edit("while true do end");
    realm.server.wait_for_log("disabled");

    load.signal(Signal::INT);
    assert_eq!(load.wait().json().pick(&["bots.joined", "errors"]), json!([5, 1]));
    realm.stop();
    assert_eq!(result_of(args!["replay", recording])["matches"], true);
}

#[test]
fn content_check_names_a_scripts_mistake_with_its_file_and_line() {
    let pack = Pack { folder: scratch_path("pack") };
    run(args!["content", "export", pack.folder]).assert_exit(0);
    pack.write("scripts/a.luau", "\n\nworld.spawn(0, \"slme\", 1, 1, 10)\nreturn {}");
    pack.write("scripts/b.luau", "return { fight = {} }");

    let result = run(args!["content", "check", pack.folder, "--json"]).assert_exit(2).json();

    let problems = &result["problems"];
    assert_eq!(problems.pluck("line"), json!([3, null]));
    assert_match(problems[0]["file"].text(), r"a\.luau$");
    assert_eq!(problems[0]["message"], r#"there is no monster "slme"; did you mean "slime"?"#);
    assert_match(problems[1]["file"].text(), r"b\.luau$");
    assert_eq!(problems[1]["message"], r#"there is no section "fight"; did you mean "fights"?"#);
}

#[test]
fn a_scripts_bad_argument_is_named_in_the_authors_words() {
    let pack = Pack { folder: scratch_path("pack") };
    run(args!["content", "export", pack.folder]).assert_exit(0);
    pack.write("scripts/a.luau", "world.announce({}, 'Hello')\nreturn {}");

    let result = run(args!["content", "check", pack.folder, "--json"]).assert_exit(2).json();

    let message = result["problems"][0]["message"].text();
    assert_match(message, "^argument 1 of `announce` must be a whole number.*, not this table$");
}

#[test]
fn bench_bus_times_each_way_of_calling() {
    let result = result_of(["bench", "bus"]);

    for figure in ["direct_ns", "local_ns", "remote_us", "bare_tcp_us"] {
        assert!(result[figure].number() > 0.0, "{figure} in {result}");
    }
}
