//! A realm of real `realmcast` processes, on free ports and in a temporary folder.

use std::{mem, sync::Arc, thread};

use aws_lc_rs::hmac;
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    arguments::{Arguments, args},
    files::{read_text, scratch_path},
    http::{Api, host_of, request, send},
    process::{BINARY, FREE_PORTS, Finished, Process, Variables, command},
    values::ValueExt,
    wait::until_some,
};

/// Seats are limited by `--max-views` alone, or whatever else this machine is doing would decide who plays.
const UNMEASURED: [(&str, &str); 2] =
    [("REALMCAST_RISK", "100%"), ("REALMCAST_CALIBRATE", "never")];

/// When it is dropped its processes are stopped, and the test fails unless each exits cleanly.
pub(crate) struct Realm {
    pub(crate) url: String,
    /// The data folder, where every command finds the secrets that the server generated.
    pub(crate) data: String,
    /// The process that serves the page.
    pub(crate) server: Arc<Process>,
    processes: Mutex<Vec<Arc<Process>>>,
    variables: Vec<(String, String)>,
}

impl Realm {
    /// Every role in one process.
    pub(crate) fn serve(flags: impl Arguments) -> Self {
        Self::start(args!["serve", FREE_PORTS, flags], &[])
    }

    /// With no render node, so that it starts sooner.
    pub(crate) fn without_rendering(flags: impl Arguments) -> Self {
        Self::serve(args!["--no-render", flags])
    }

    /// With no world and no render node.
    pub(crate) fn orchestrator(flags: impl Arguments) -> Self {
        Self::start(args!["orchestrator", FREE_PORTS, flags], &[])
    }

    /// `arguments` is a whole command line but for `--data`. Every role gets the `variables`.
    pub(crate) fn start(arguments: impl Arguments, variables: Variables) -> Self {
        let data = scratch_path("data");
        let mut owned = Vec::new();
        for (name, value) in UNMEASURED.into_iter().chain(variables.iter().copied()) {
            owned.push((name.to_owned(), value.to_owned()));
        }
        let server = start_role(args![arguments, "--data", data], &owned);
        let processes = Mutex::new(vec![Arc::clone(&server)]);
        Self { url: server.url(), data, server, processes, variables: owned }
    }

    /// Starts a role that joins the realm.
    pub(crate) fn add(&self, role: &str, flags: impl Arguments) -> Arc<Process> {
        self.start_process(args![role, "--join", self.bus_address(), flags])
    }

    /// Serves again after `stop` or `crash`, with the same data and at the same address.
    pub(crate) fn restart(&mut self, flags: impl Arguments) {
        let addresses = args!["--listen", host_of(&self.url), "--bus", "127.0.0.1:0"];
        self.server = self.start_process(args!["serve", addresses, flags]);
    }

    /// Stops its processes, the newest first. It may be called again.
    pub(crate) fn stop(&self) {
        let processes = mem::take(&mut *self.processes.lock());
        for process in processes.iter().rev() {
            process.stop();
        }
    }

    /// Ends one of its processes as a crash would.
    pub(crate) fn crash(&self, process: &Arc<Process>) {
        self.processes.lock().retain(|other| !Arc::ptr_eq(other, process));
        process.kill();
    }

    /// The process that gave this id in its `ready` line.
    pub(crate) fn process_of(&self, id: &str) -> Option<Arc<Process>> {
        let word = format!(" {id} ");
        self.processes.lock().iter().find(|process| process.output().contains(&word)).cloned()
    }

    pub(crate) fn secret(&self) -> String {
        read_text(&format!("{}/secret", self.data)).trim().to_owned()
    }

    pub(crate) fn admin_token(&self) -> String {
        read_text(&format!("{}/admin-token", self.data)).trim().to_owned()
    }

    /// What `loadtest` derives from the cluster secret, for the routes under `testing/`.
    pub(crate) fn tester_token(&self) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.secret().as_bytes());
        hex::encode(hmac::sign(&key, b"realmcast tester"))
    }

    /// A caller with no token.
    pub(crate) fn api(&self) -> Api {
        Api::new(&self.url)
    }

    pub(crate) fn admin_api(&self) -> Api {
        self.api().with_token(&self.admin_token())
    }

    pub(crate) fn id(&self) -> String {
        self.api().get("realm").body["id"].text().to_owned()
    }

    pub(crate) fn bus_address(&self) -> String {
        self.admin_api().get("admin/cluster").body["bus"].text().to_owned()
    }

    /// The text of `/metrics`, which the players' port gives only to the admin.
    pub(crate) fn metrics(&self) -> String {
        send(request("GET", &format!("{}/metrics", self.url)).bearer_auth(self.admin_token())).text
    }

    /// The flags that point a tool at this realm.
    pub(crate) fn tool_flags(&self) -> Vec<String> {
        args!["--url", self.url, "--data", self.data]
    }

    /// Starts a tool that is pointed at this realm, with `--json`.
    pub(crate) fn tool(&self, arguments: impl Arguments) -> Process {
        Process::start(args![arguments, self.tool_flags(), "--json"])
    }

    /// Runs such a tool to its end.
    #[track_caller]
    pub(crate) fn run(&self, arguments: impl Arguments) -> Finished {
        self.tool(arguments).wait()
    }

    /// The result of a tool that must succeed.
    #[track_caller]
    pub(crate) fn result_of(&self, arguments: impl Arguments) -> Value {
        self.run(arguments).assert_exit(0).json()
    }

    /// The result of an `admin` command that must succeed.
    #[track_caller]
    pub(crate) fn admin(&self, arguments: impl Arguments) -> Value {
        self.result_of(args!["admin", arguments])
    }

    #[track_caller]
    pub(crate) fn sessions(&self) -> Value {
        self.admin("sessions")
    }

    /// What `admin sessions` says about a character, once it has a session.
    #[track_caller]
    pub(crate) fn session_of(&self, character: &str) -> Value {
        until_some(&format!("a session for {character}"), || {
            self.sessions().find_by("character", character)
        })
    }

    fn start_process(&self, arguments: Vec<String>) -> Arc<Process> {
        let process = start_role(args![arguments, "--data", self.data], &self.variables);
        self.processes.lock().push(Arc::clone(&process));
        process
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.stop();
        }
    }
}

fn start_role(arguments: Vec<String>, variables: &[(String, String)]) -> Arc<Process> {
    Arc::new(Process::spawn(command(BINARY, arguments).envs(variables.iter().cloned())).ready())
}
