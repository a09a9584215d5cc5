//! The market: nothing that a bot saw confirmed is lost, whatever happens to the server or its database.

use std::{thread, time::Duration};

use crate::support::*;

/// A kill comes at most this long after the first trade is reported, or during a ramp the first join.
const KILL_WINDOW: Duration = Duration::from_millis(1200);

/// A server that can be killed, and started anew on the same data.
struct MarketServer {
    process: Process,
    data: String,
    database: String,
}

impl MarketServer {
    fn start(database: &str) -> Self {
        Self::start_in(scratch_folder(), database)
    }

    fn start_in(data: String, database: &str) -> Self {
        let arguments =
            args!["serve", FREE_PORTS, "--no-render", "--data", data, "--database", database];
        Self { process: Process::start(arguments).ready(), data, database: database.to_owned() }
    }

    /// It comes back at another address, so that a load test does not find it again.
    fn kill_and_restart(self) -> Self {
        self.process.kill();
        Self::start_in(self.data, &self.database)
    }

    /// Starts a load test that goes on until it or the server is stopped.
    fn open_market(&self, receipts: &str, flags: Vec<String>) -> Process {
        let market = ["--scenario", "market", "--bots", "16", "--duration", "10m"];
        self.tool(args!["loadtest", market, "--receipts", receipts, flags])
    }

    /// The number of stored trades, from an audit that must be clean and honour the receipts.
    fn audit_trades(&self, receipts: &str) -> i64 {
        let audit =
            self.tool(args!["admin", "audit", "--receipts", receipts]).wait().assert_exit(0).json();
        assert_eq!(
            audit.pick(&["ok", "lost", "duplicated_items", "gold_unaccounted"]),
            json!([true, [], 0, 0])
        );
        audit["trades"].integer()
    }

    fn metric(&self, name: &str) -> f64 {
        let token = read_text(&format!("{}/admin-token", self.data));
        let metrics = send(
            request("GET", &format!("{}/metrics", self.process.url())).bearer_auth(token.trim()),
        );
        capture(&metrics.text, &format!("(?m)^[a-z_]*{name}(?:_total)? (.+)$")).parse().unwrap()
    }

    fn tool(&self, arguments: Vec<String>) -> Process {
        Process::start(args![arguments, "--url", self.process.url(), "--data", self.data, "--json"])
    }
}

/// The trades that a tester has reported as confirmed so far.
fn trades_of(tester: &Process) -> u64 {
    captures(&tester.log(), r"trades ([0-9]+)\s").last().map_or(0, |trades| trades.parse().unwrap())
}

/// Waits for the next `count` lines of a tester's progress that hold `words`.
#[track_caller]
fn wait_for_reports(tester: &Process, count: usize, words: &str) {
    let reports = || captures(&tester.log(), r"(?m)^ *[0-9]+ s .*\n");
    let earlier = reports().len();
    until(&format!("{count} more reports with {words:?}"), || {
        reports().iter().skip(earlier).filter(|report| report.contains(words)).count() >= count
    });
}

/// Kills the server three times, the second while bots are still joining, and audits each restart.
fn survive_kills(database: &Database) {
    let mut server = MarketServer::start(&database.url);
    let mut random = fastrand::Rng::with_seed(1);
    let mut all_confirmed = 0;
    let mut stored_before = 0;
    for seed in 1..=3 {
        let is_during_ramp = seed == 2;
        let ramp = if is_during_ramp { "1500ms" } else { "0ms" };
        let receipts = scratch_path("receipts.json");
        let tester = server.open_market(&receipts, args!["--seed", seed, "--ramp", ramp]);
        until("the market to open", || {
            assert!(tester.is_running());
            if is_during_ramp {
                server.metric("world_sessions") > 0.0
            } else {
                trades_of(&tester) > 0
            }
        });
        thread::sleep(KILL_WINDOW.mul_f64(random.f64()));

        server = server.kill_and_restart();

        let result = tester.wait().assert_exit(1).json();
        let confirmed = result["bots"]["confirmed_trades"].integer();
        let stored = server.audit_trades(&receipts);
        assert_eq!(
            result["bots"]["joins"],
            read_json(&receipts).list().len(),
            "each bot that joined has a receipt"
        );
        assert!(confirmed <= stored - stored_before, "more trades were confirmed than stored");
        all_confirmed += confirmed;
        stored_before = stored;
    }
    assert!(all_confirmed > 0, "no trade was confirmed");
}

#[test]
fn a_market_on_sqlite_loses_nothing_when_its_server_is_killed() {
    survive_kills(&Database::sqlite());
}

#[test]
fn a_market_on_postgres_loses_nothing_when_its_server_is_killed() {
    survive_kills(&Database::postgres());
}

#[test]
fn while_postgres_is_away_the_fight_goes_on_and_trade_waits_and_nothing_is_lost() {
    let postgres = DatabaseServer::postgres();
    let server = MarketServer::start(&postgres.url);
    let receipts = scratch_path("receipts.json");
    let tester = server.open_market(&receipts, args![]);
    until("some trades", || trades_of(&tester) > 0);

    postgres.stop();

    until("the world to notice", || server.metric("world_journal_stalled") == 1.0);
    // What was stored just before may still be on its way into a report.
    wait_for_reports(&tester, 2, "");
    let kills = server.metric("world_kills");
    let trades = trades_of(&tester);
    wait_for_reports(&tester, 4, "action p99");
    until("more kills", || server.metric("world_kills") > kills);
    assert_eq!(trades_of(&tester), trades);

    postgres.start();

    // Each bot can have had one trade waiting in the journal, so more than that are new.
    until("trade to resume", || trades_of(&tester) > trades + 50);
    let server = server.kill_and_restart();
    let result = tester.wait().assert_exit(1).json();
    assert!(server.audit_trades(&receipts) >= result["bots"]["confirmed_trades"].integer());
}

#[test]
fn receipts_cover_the_bots_that_have_left_and_one_that_claims_too_much_fails_the_audit() {
    let realm = Realm::without_rendering(args![]);
    let scenario =
        scratch_file("fair.toml", "zone = 'market'\nerrand = 'market'\nbots = 6\nstay = '3s'\n");
    let file = scratch_path("receipts.json");

    let result = realm.result_of(args![
        "loadtest",
        "--scenario",
        scenario,
        "--duration",
        "5s",
        "--receipts",
        file
    ]);

    let joins = result["bots"]["joins"].integer();
    let confirmed = result["bots"]["confirmed_trades"].integer();
    let mut receipts = read_json(&file);
    assert!(joins > 6 && confirmed > 0, "{result}");
    assert_eq!(receipts.list().len() as i64, joins);
    assert_eq!(
        receipts.list().iter().map(|receipt| receipt["trades"].integer()).sum::<i64>() / 2,
        confirmed
    );
    assert!(realm.admin(args!["audit", "--receipts", file])["trades"].integer() >= confirmed);

    receipts[0]["gold"] = json!(receipts[0]["gold"].integer() + 1);
    write_file(&file, receipts.to_string());
    let audit = realm.run(args!["admin", "audit", "--receipts", file]).assert_exit(1).json();
    assert_eq!(audit["lost"].pluck("character"), json!([receipts[0]["character"]]));
}

#[test]
fn an_unknown_errand_or_receipts_that_cannot_be_written_are_refused_before_the_test() {
    let realm = Realm::without_rendering(args![]);
    let try_with = |flag: &str, path: String| realm.run(args!["loadtest", "--bots", 2, flag, path]);

    try_with("--scenario", scratch_file("fair.toml", "errand = 'markit'"))
        .assert_refused(2, ["fair.toml:1", "market"]);
    try_with("--receipts", scratch_folder()).assert_refused(2, "cannot be written");
}
