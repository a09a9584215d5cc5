//! A realm whose roles run apart, on PostgreSQL and Redis, and can each be killed and replaced.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    arguments::{Arguments, args},
    databases::{Database, DatabaseServer},
    files::scratch_folder,
    http::Api,
    process::{FREE_PORTS, Finished, Process, Signal, Variables},
    values::ValueExt,
    wait::{until, until_some},
};

const ADMIN_TOKEN: &str = "the-farms-admin-token";
const SECRETS: Variables =
    &[("REALMCAST_SECRET", "the farm's cluster secret"), ("REALMCAST_ADMIN_TOKEN", ADMIN_TOKEN)];

/// The flags of each process that a farm starts with.
pub(crate) struct FarmLayout {
    /// For both orchestrators.
    pub(crate) flags: Vec<String>,
    /// One must have no flags, to take the starting zone.
    pub(crate) worlds: Vec<Vec<String>>,
    pub(crate) nodes: Vec<Vec<String>>,
}

impl Default for FarmLayout {
    fn default() -> Self {
        Self { flags: args![], worlds: vec![args![]], nodes: Vec::new() }
    }
}

/// Its processes are killed when it is dropped, and then its databases go.
pub(crate) struct Farm {
    processes: Mutex<Vec<Arc<Process>>>,
    pub(crate) redis: DatabaseServer,
    database: Database,
}

impl Farm {
    pub(crate) fn start(layout: FarmLayout) -> Self {
        let farm = Self {
            processes: Mutex::default(),
            redis: DatabaseServer::redis(),
            database: Database::postgres(),
        };
        for _ in 0..2 {
            farm.add_orchestrator(FREE_PORTS, &layout.flags);
        }
        for flags in &layout.worlds {
            farm.add("world", flags);
        }
        for flags in &layout.nodes {
            farm.add("render", flags);
        }
        farm.wait_until_settled();
        let general = layout.worlds.iter().position(Vec::is_empty).unwrap();
        farm.role("world")[general].wait_for_log(r#"took a zone zone="vale""#);
        farm
    }

    /// The running processes of `orchestrator`, `world` or `render`, the oldest first.
    pub(crate) fn role(&self, role: &str) -> Vec<Arc<Process>> {
        self.processes.lock().iter().filter(|process| process.name == role).cloned().collect()
    }

    /// The running world or render node that has this id.
    pub(crate) fn process_of(&self, id: &str) -> Option<Arc<Process>> {
        self.role("world").into_iter().chain(self.role("render")).find(|process| process.id() == id)
    }

    /// Starts a `world` or a `render`.
    pub(crate) fn add(&self, role: &str, flags: impl Arguments) -> Arc<Process> {
        let cluster = self.admin_api().get("admin/cluster").body;
        let database = if role == "world" { self.database.flag() } else { args![] };
        self.start_process(args![role, "--join", cluster["bus"], database, flags])
    }

    /// `addresses` are its `--listen` and `--bus`: `FREE_PORTS`, or those of one that it replaces.
    pub(crate) fn add_orchestrator(
        &self,
        addresses: impl Arguments,
        flags: impl Arguments,
    ) -> Arc<Process> {
        self.start_process(args![
            "orchestrator",
            addresses,
            "--redis",
            self.redis.url,
            self.database.flag(),
            flags
        ])
    }

    /// Sends a signal, and waits for the process to end.
    pub(crate) fn end(&self, process: &Arc<Process>, signal: Signal) -> Finished {
        self.processes.lock().retain(|other| !Arc::ptr_eq(other, process));
        process.signal(signal);
        process.wait()
    }

    /// Waits until every orchestrator knows of every process.
    pub(crate) fn wait_until_settled(&self) {
        for orchestrator in self.role("orchestrator") {
            until("the farm to settle", || {
                let known = self.admin_api_of(&orchestrator).get("admin/farm").body;
                let nodes: usize =
                    known["devices"].list().iter().map(|device| device["nodes"].list().len()).sum();
                known["orchestrators"] == self.role("orchestrator").len()
                    && known["worlds"] == self.role("world").len()
                    && nodes == self.role("render").len()
            });
        }
    }

    /// The admin, at the oldest orchestrator.
    pub(crate) fn admin_api(&self) -> Api {
        self.admin_api_of(&self.role("orchestrator")[0])
    }

    pub(crate) fn admin_api_of(&self, orchestrator: &Process) -> Api {
        Api::new(&orchestrator.url()).with_token(ADMIN_TOKEN)
    }

    /// Starts a tool that knows every orchestrator, with `--json`.
    pub(crate) fn tool(&self, arguments: impl Arguments) -> Process {
        let urls: Vec<String> =
            self.role("orchestrator").iter().map(|process| process.url()).collect();
        Process::start_with(args![arguments, "--url", urls.join(","), "--json"], SECRETS)
    }

    #[track_caller]
    pub(crate) fn result_of(&self, arguments: impl Arguments) -> Value {
        self.tool(arguments).wait().assert_exit(0).json()
    }

    pub(crate) fn sessions(&self) -> Value {
        self.admin_api().get("admin/sessions").body
    }

    /// Waits until this many bots are in the world, and this many viewers get pictures from living
    /// nodes. Gives their sessions.
    #[track_caller]
    pub(crate) fn wait_until_playing(&self, bots: usize, viewers: usize) -> Value {
        until_some(&format!("{bots} bots and {viewers} viewers to play"), || {
            let mut sessions = self.sessions().list().to_vec();
            sessions.retain(|session| session["node"].is_string());
            let watching = sessions.iter().filter(|session| self.is_streaming(session)).count();
            (watching == viewers && sessions.len() == bots + viewers)
                .then_some(Value::Array(sessions))
        })
    }

    /// The world that runs a zone, once players are in it.
    #[track_caller]
    pub(crate) fn world_of(&self, zone: &str) -> Arc<Process> {
        let running = until_some(&format!("players in {zone}"), || {
            let zones = self.admin_api().get("admin/zones").body;
            zones
                .list()
                .iter()
                .find(|one| one["name"] == zone && one["players"].integer() > 0)
                .cloned()
        });
        self.process_of(running["world"].text()).unwrap()
    }

    fn is_streaming(&self, session: &Value) -> bool {
        session["fps"].as_f64().is_some_and(|fps| fps > 0.0)
            && self.process_of(session["node"].text()).is_some()
    }

    fn start_process(&self, arguments: Vec<String>) -> Arc<Process> {
        let process = Arc::new(
            Process::start_with(args![arguments, "--data", scratch_folder()], SECRETS).ready(),
        );
        self.processes.lock().push(Arc::clone(&process));
        process
    }
}
