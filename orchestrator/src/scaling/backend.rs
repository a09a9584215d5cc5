//! The ways of starting and stopping a render node.

use std::{collections::BTreeMap, ffi::OsStr, path::PathBuf, process::Stdio};

use protocol::{RealmId, Secret};
use tokio::process::{Child, Command};

use super::{
    Result,
    kubernetes::{Kubernetes, ListedNode},
};

#[derive(Clone, Debug, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum NodeProvider {
    /// Processes on this machine, which end with the orchestrator unless that crashes.
    Local { program: PathBuf, arguments: Vec<String> },
    /// The admin's own shell commands.
    #[strum(serialize = "command")]
    Commands { start: String, stop: String },
    /// Pods that are made from a `PodTemplate`.
    Kubernetes { template: String },
}

impl NodeProvider {
    /// What the names of the scaler's nodes begin with. It touches no other node.
    pub(crate) fn prefix(&self) -> String {
        match self {
            Self::Kubernetes { template } => format!("{template}-"),
            _ => "auto-".to_owned(),
        }
    }
}

/// What a new node needs to join the realm.
pub(crate) struct NodeBootstrap {
    /// A bus address.
    pub(crate) join: String,
    pub(crate) secret: Secret,
    pub(crate) realm: RealmId,
}

pub(super) struct ProviderBackend {
    provider: NodeProvider,
    cluster: Option<Kubernetes>,
    bootstrap: NodeBootstrap,
    /// By the node's name, and whether the process is starting it.
    children: BTreeMap<(String, bool), Child>,
    /// The nodes whose stops have worked, until the scaler takes them.
    pub(super) stopped: Vec<String>,
}

impl ProviderBackend {
    pub(super) async fn open(provider: NodeProvider, bootstrap: NodeBootstrap) -> Result<Self> {
        let cluster = match &provider {
            NodeProvider::Kubernetes { template } => Some(Kubernetes::connect(template).await?),
            _ => None,
        };
        Ok(Self { provider, cluster, bootstrap, children: BTreeMap::new(), stopped: Vec::new() })
    }

    /// The machines that the provider knows of, if it keeps a list.
    pub(super) async fn list(&mut self) -> Result<Option<Vec<ListedNode>>> {
        self.children.retain(|(node, is_start), child| match child.try_wait() {
            Ok(Some(status)) if !status.success() => {
                tracing::error!(node, %status, "a process that the scaler started has failed");
                false
            }
            Ok(Some(_)) if !is_start => {
                self.stopped.push(node.clone());
                false
            }
            ended => matches!(ended, Ok(None)),
        });
        let Some(cluster) = &self.cluster else { return Ok(None) };
        cluster.list().await.map(Some)
    }

    pub(super) async fn start(&mut self, name: &str) -> Result<()> {
        match (&self.cluster, self.provider.clone()) {
            (Some(cluster), _) => cluster.start(name).await,
            (_, NodeProvider::Local { program, arguments }) => {
                self.spawn(Command::new(program).args(arguments).kill_on_drop(true), name, true)
            }
            (_, NodeProvider::Commands { start, .. }) => {
                self.spawn(Command::new("sh").args(["-c", &start]), name, true)
            }
            (None, NodeProvider::Kubernetes { .. }) => unreachable!("`open` has connected"),
        }
    }

    pub(super) async fn stop(&mut self, name: &str) -> Result<()> {
        match (&self.cluster, self.provider.clone()) {
            (Some(cluster), _) => cluster.stop(name).await?,
            (_, NodeProvider::Commands { stop, .. }) => {
                return self.spawn(Command::new("sh").args(["-c", &stop]), name, false);
            }
            _ => drop(self.children.remove(&(name.to_owned(), true))),
        }
        self.stopped.push(name.to_owned());
        Ok(())
    }

    /// A local node ends by itself when it is told to leave, whichever orchestrator started it.
    pub(super) fn is_local(&self) -> bool {
        matches!(self.provider, NodeProvider::Local { .. })
    }

    fn spawn(&mut self, command: &mut Command, name: &str, is_start: bool) -> Result<()> {
        let NodeBootstrap { join, secret, realm } = &self.bootstrap;
        for (variable, value) in std::env::vars_os() {
            if !is_passed_on(&variable, &value, self.is_local()) {
                command.env_remove(variable);
            }
        }
        command.envs([
            ("REALMCAST_NAME", name),
            ("REALMCAST_JOIN", join),
            ("REALMCAST_SECRET", secret.expose()),
            ("REALMCAST_REALM", &realm.to_string()),
        ]);
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        let child = child.map_err(|error| format!("its process cannot be started: {error}"))?;
        self.children.insert((name.to_owned(), is_start), child);
        Ok(())
    }
}

/// A command keeps what a cloud's tools need, and a local node the settings for nodes too. Neither
/// learns how to reach the database, Redis, the relays or the admin routes.
fn is_passed_on(variable: &OsStr, value: &OsStr, is_local: bool) -> bool {
    const PRIVATE: [&str; 4] = ["DATABASE", "REDIS", "ADMIN_TOKEN", "TURN_SECRET"];
    const SCHEMES: [&str; 4] = ["postgres://", "postgresql://", "redis://", "rediss://"];
    const PREFIXES: [&str; 4] = ["PG", "POSTGRES_", "REDIS", "NOTIFY_SOCKET"];
    let variable = variable.to_string_lossy();
    let value = value.to_string_lossy();
    match variable.strip_prefix("REALMCAST_") {
        _ if SCHEMES.iter().any(|scheme| value.contains(scheme)) => false,
        Some(setting) => is_local && !PRIVATE.contains(&setting),
        None => !PREFIXES.iter().any(|start| variable.starts_with(start)),
    }
}
