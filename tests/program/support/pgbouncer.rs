//! A real PgBouncer, as it comes but for its pool mode.

use reqwest::Url;
use rustix::process::getuid;

use super::{
    files::{scratch_folder_with, write_file},
    http::free_port,
    process::{Process, command, installed},
    wait::until,
};

/// It is killed when it is dropped.
pub(crate) struct PgBouncer {
    /// The database's URL by way of the pooler.
    pub(crate) url: String,
    _process: Process,
}

impl PgBouncer {
    /// `pool_mode` is `session` or `transaction`.
    pub(crate) fn start(database_url: &str, pool_mode: &str) -> Self {
        let mut url = Url::parse(database_url).unwrap();
        let server = format!("host={} port={}", url.host_str().unwrap(), url.port().unwrap());
        let port = free_port();
        // It refuses to run as root, and changes its user once it has read its files.
        let user = if getuid().is_root() { "user = nobody" } else { "" };
        // Without round robin, a lone client would nearly always get its last connection back, and
        // with it whatever it left there.
        let settings = format!(
            "[databases]\n\
             * = {server}\n\
             [pgbouncer]\n\
             listen_addr = 127.0.0.1\n\
             listen_port = {port}\n\
             unix_socket_dir =\n\
             auth_type = scram-sha-256\n\
             auth_file = users.txt\n\
             pool_mode = {pool_mode}\n\
             server_round_robin = 1\n\
             {user}\n"
        );
        let folder = scratch_folder_with("pgbouncer.ini", settings);
        let users = format!("\"{}\" \"{}\"\n", url.username(), url.password().unwrap());
        write_file(&format!("{folder}/users.txt"), users);
        let mut pooler = command(&installed(&["pgbouncer"]), format!("{folder}/pgbouncer.ini"));
        let process = Process::spawn(pooler.current_dir(folder));
        until("PgBouncer to listen", || {
            assert!(process.is_running(), "PgBouncer ended");
            process.log().contains("process up")
        });
        url.set_port(Some(port)).unwrap();
        Self { url: url.to_string(), _process: process }
    }
}
