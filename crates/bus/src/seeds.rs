//! Finding the other engines, and staying in touch with those that matter.

use std::{collections::HashMap, io, net::SocketAddr, sync::Arc};

use tokio::{net::lookup_host, task::JoinSet, time::sleep};

use crate::{
    advert::Route, connection::BusConnection, engine::Bus, error::JoinError, peering::REDIAL_PAUSE,
};

/// The connection to each address that the seeds stand for.
type SeedConnections = HashMap<SocketAddr, Arc<BusConnection>>;

impl Bus {
    /// Connects to the engines at `seeds`: `HOST:PORT`, or several with commas between. A name
    /// stands for all its addresses. It fails only if none answers.
    ///
    /// Those that are away or are lost are tried again for as long as this engine runs. Other
    /// engines are learnt of from the seeds and then called directly.
    pub async fn join(&self, seeds: &str) -> Result<(), JoinError> {
        let mut connections = SeedConnections::new();
        let outcome = self.dial_seeds(seeds, &mut connections).await;
        if connections.is_empty() {
            return outcome;
        }
        let bus = self.clone();
        let seeds = seeds.to_owned();
        self.spawn(async move {
            let mut last_wrong_realm = None;
            loop {
                // A name is looked up less often while all is well.
                let is_joined = !connections.is_empty();
                sleep(REDIAL_PAUSE * if is_joined { 2 } else { 1 }).await;
                let outcome = bus.dial_seeds(&seeds, &mut connections).await;
                if let Err(JoinError::OtherRealm(wrong_realm)) = outcome
                    && last_wrong_realm.replace(wrong_realm) != Some(wrong_realm)
                {
                    tracing::error!(%seeds, "the bus now belongs to {wrong_realm}; restart this process to join that one");
                }
                match (is_joined, connections.is_empty()) {
                    (true, true) => {
                        tracing::warn!(%seeds, "lost the connection to the bus; trying again")
                    }
                    (false, false) => tracing::info!(%seeds, "joined the bus again"),
                    _ => {}
                }
            }
        });
        Ok(())
    }

    /// Connects to the engine at `address`, once.
    pub async fn meet(&self, address: &str) -> Result<(), JoinError> {
        self.dial(address, true).await.map(drop)
    }

    /// Keeps a connection to every engine that offers `module`, so that each hears of this one
    /// first-hand, and its end is noticed at once.
    pub fn follow(&self, module: &'static str) {
        let bus = self.clone();
        self.spawn(async move {
            loop {
                let engines = bus.find(module, Route::Any);
                for engine in engines.into_iter().filter(|engine| *engine != bus.id()) {
                    _ = bus.connection_to(engine).await;
                }
                sleep(REDIAL_PAUSE).await;
            }
        });
    }

    /// Dials those that have no `open` connection. The error is the most specific one.
    async fn dial_seeds(&self, seeds: &str, open: &mut SeedConnections) -> Result<(), JoinError> {
        open.retain(|_, connection| !connection.closed.is_cancelled());
        let mut failure = JoinError::Io(io::Error::other("it has no address"));
        let mut dials = JoinSet::new();
        for seed in seeds.split(',') {
            let found = lookup_host(seed.trim()).await.map(Vec::from_iter);
            let found = found.map_err(|error| failure = error.into()).unwrap_or_default();
            for address in found.into_iter().filter(|address| !open.contains_key(address)) {
                let bus = self.clone();
                dials.spawn(async move { (address, bus.dial(&address.to_string(), true).await) });
            }
        }
        for (address, outcome) in dials.join_all().await {
            match outcome {
                Ok(connection) => _ = open.insert(address, connection),
                Err(error) if matches!(failure, JoinError::Io(_)) => failure = error,
                Err(_) => {}
            }
        }
        if open.is_empty() { Err(failure) } else { Ok(()) }
    }
}
