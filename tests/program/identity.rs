//! A realm has one identity: what belongs to another, or would split it in two, is refused.

use crate::support::*;

/// Starts a process as on another machine, which has the secret and a data folder of its own.
fn start_elsewhere(realm: &Realm, arguments: Vec<String>) -> Process {
    Process::start_with(arguments, &[("REALMCAST_SECRET", realm.secret().as_str())])
}

#[track_caller]
fn assert_plays(realm: &Realm) {
    assert_eq!(
        realm.result_of(["loadtest", "--bots", "2", "--duration", "1s"])["bots"]["joined"],
        2
    );
}

#[track_caller]
fn wait_for_leader(realm: &Realm) {
    until("a leader", || realm.metrics().contains("\nrealmcast_orchestrator_leader 1"));
}

#[test]
fn a_world_without_the_realms_database_is_refused_naming_both_and_makes_none() {
    let empty = Database::postgres();
    let realm = Realm::without_rendering(args![]);
    let other = Realm::without_rendering(args![]);
    let data = scratch_folder();
    let file = format!("{data}/realm.db");
    let world = |flags: Vec<String>| {
        start_elsewhere(
            &realm,
            args!["world", "--join", realm.bus_address(), "--data", data, flags],
        )
        .wait()
    };

    world(args![]).assert_refused(2, args![realm.id(), file, "--database"]);
    world(empty.flag()).assert_refused(2, args![realm.id(), "no realm"]);
    world(args!["--database", format!("sqlite:{}/realm.db", other.data)])
        .assert_refused(2, [realm.id(), other.id()]);

    assert!(!exists(&file));
    assert_eq!(empty.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
    assert_plays(&realm);
}

#[test]
fn the_realm_flag_keeps_a_node_and_an_orchestrator_from_any_other_realm() {
    let realm = Realm::without_rendering(args![]);
    let wanted = "ab".repeat(16);

    let node =
        start_elsewhere(&realm, args!["render", "--join", realm.bus_address(), "--realm", wanted]);

    node.wait().assert_refused(2, args![wanted, realm.id()]);
    run(args!["orchestrator", FREE_PORTS, "--realm", wanted])
        .assert_refused(2, args![wanted, "no realm"]);
    run(args!["orchestrator", FREE_PORTS, "--realm", "mine"])
        .assert_refused(2, "32 hexadecimal digits");
}

#[test]
fn a_second_serve_is_refused_on_the_same_folder_and_on_the_same_database() {
    let database = Database::postgres();
    let redis = DatabaseServer::redis();
    let flags = args![database.flag(), "--redis", redis.url];
    let realm = Realm::without_rendering(&flags);
    let serve = args!["serve", FREE_PORTS, "--no-render"];

    run(args![serve, "--data", realm.data]).assert_refused(1, args![realm.data, "in use"]);
    start_elsewhere(&realm, args![serve, flags]).wait().assert_refused(1, "another `serve`");

    assert_plays(&realm);
}

#[test]
fn a_second_orchestrator_that_shares_no_queue_is_refused_and_takes_over_only_from_a_frozen_one() {
    let database = Database::postgres();
    let redis = DatabaseServer::redis();
    let orchestrator = args!["orchestrator", FREE_PORTS, database.flag()];
    let first = Process::start(&orchestrator).ready();

    run(&orchestrator).assert_refused(1, ["another orchestrator", "--redis"]);
    run(args![orchestrator, "--redis", redis.url]).assert_refused(1, "another orchestrator");

    first.signal(Signal::STOP);
    let second = Process::start(&orchestrator).ready();
    first.signal(Signal::CONT);
    assert_match(&first.wait().assert_exit(1).log, "was replaced");
    assert!(second.is_running());
}

#[test]
fn orchestrators_must_share_one_redis_database_which_may_come_back_empty() {
    let database = Database::postgres();
    let redis = DatabaseServer::redis();
    let shared = format!("{}/1", redis.url);
    let realm = Realm::orchestrator(args![database.flag(), "--redis", shared]);
    let another = |url: &str| {
        start_elsewhere(&realm, args!["orchestrator", FREE_PORTS, database.flag(), "--redis", url])
    };

    another(&format!("{}/2", redis.url))
        .wait()
        .assert_refused(1, ["another orchestrator", "--redis"]);

    let redis_cli =
        |words: &[&str]| output_of("redis-cli", args!["--no-auth-warning", "-u", shared, words]);
    redis_cli(&["FLUSHALL"]);
    until("Redis to have its id again", || !redis_cli(&["KEYS", "*:id"]).is_empty());
    another(&shared).ready();
}

#[test]
fn a_restored_copy_with_a_secret_of_its_own_has_its_own_leader_on_the_originals_redis() {
    let redis = DatabaseServer::redis();
    let original = Realm::without_rendering(args!["--redis", redis.url]);
    let file = scratch_path("copy.db");
    run(args!["admin", "backup", file, "--data", original.data]).assert_exit(0);

    let copy = Realm::without_rendering(args![
        "--redis",
        redis.url,
        "--database",
        format!("sqlite:{file}")
    ]);

    wait_for_leader(&original);
    wait_for_leader(&copy);
}

#[test]
fn two_realms_on_one_redis_each_have_a_leader_and_a_queue_and_a_node_finds_its_own() {
    let redis = DatabaseServer::redis();
    let one = Realm::without_rendering(args!["--redis", redis.url]);
    let other = Realm::without_rendering(args!["--redis", redis.url]);
    wait_for_leader(&one);
    wait_for_leader(&other);

    assert_eq!(Visitor::guest(&one).api().post("sessions", json!({})).body["position"], 1);
    assert_eq!(other.admin("queue"), json!([]));

    let _node =
        start_elsewhere(&other, args!["render", "--join", redis.url, "--calibrate", "never"]);
    until("the node to report", || other.admin("nodes").list().len() == 1);
    assert_eq!(one.admin("nodes"), json!([]));
    let without_database =
        start_elsewhere(&one, args!["orchestrator", FREE_PORTS, "--redis", redis.url]);
    without_database.wait().assert_refused(2, args![one.id(), "--database"]);
}
