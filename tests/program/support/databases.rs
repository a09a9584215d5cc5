//! Databases on the server that `ops/with-postgres` starts, and servers of a test's own.

use std::{env, thread};

use reqwest::Url;

use super::{
    arguments::{Arguments, args},
    files::{in_repository, read_text, scratch_path},
    process::output_of,
};

/// Runs statements on PostgreSQL, and gives a line for each row, with `|` between its columns.
#[track_caller]
pub(crate) fn sql(url: &str, statements: &str) -> String {
    let psql = format!("{}/psql", output_of(&in_repository("ops/postgres"), "bin"));
    let plain = ["--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only"];
    output_of(&psql, args![plain, "--dbname", url, "--command", statements])
}

/// An empty database, which goes when this is dropped. Keep it in a variable.
pub(crate) struct Database {
    pub(crate) url: String,
    /// Its name on the shared PostgreSQL server.
    name: Option<String>,
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        Self { url: format!("sqlite:{}", scratch_path("realm.db")), name: None }
    }

    pub(crate) fn postgres() -> Self {
        let name = format!("test_{:016x}", fastrand::u64(..));
        sql(&shared_server(), &format!("CREATE DATABASE {name}"));
        let mut url = Url::parse(&shared_server()).unwrap();
        url.set_path(&name);
        Self { url: url.to_string(), name: Some(name) }
    }

    /// `--database` and its URL.
    pub(crate) fn flag(&self) -> Vec<String> {
        args!["--database", self.url]
    }

    #[track_caller]
    pub(crate) fn sql(&self, statements: &str) -> String {
        sql(&self.url, statements)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A second panic would abort every test, and the server is thrown away in any case.
        if let Some(name) = self.name.as_ref().filter(|_| !thread::panicking()) {
            sql(&shared_server(), &format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}

fn shared_server() -> String {
    env::var("TEST_POSTGRES_URL")
        .expect("TEST_POSTGRES_URL is not set; put ops/with-postgres before the command")
}

/// A running PostgreSQL or Redis, which is deleted when this is dropped. Keep it in a variable.
pub(crate) struct DatabaseServer {
    pub(crate) url: String,
    script: String,
    folder: String,
}

impl DatabaseServer {
    pub(crate) fn postgres() -> Self {
        Self::create("postgres", args![])
    }

    pub(crate) fn redis() -> Self {
        Self::create("redis", args![])
    }

    /// `script` is the name of one in `ops/`. With a certificate and a key as `tls_files`, it takes only TLS.
    pub(crate) fn create(script: &str, tls_files: impl Arguments) -> Self {
        let script = in_repository(&format!("ops/{script}"));
        let folder = output_of(&script, args!["create", tls_files]);
        Self { url: read_text(&format!("{folder}/url")).trim().to_owned(), script, folder }
    }

    /// Ends it as a crash would.
    pub(crate) fn stop(&self) {
        output_of(&self.script, args!["stop", self.folder]);
    }

    /// Brings it back at the same URL. Redis comes back empty.
    pub(crate) fn start(&self) {
        output_of(&self.script, args!["start", self.folder]);
    }
}

impl Drop for DatabaseServer {
    fn drop(&mut self) {
        output_of(&self.script, args!["remove", self.folder]);
    }
}
