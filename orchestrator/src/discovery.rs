//! How orchestrators find each other: each lists its bus address in Redis. Nodes and worlds then
//! learn of all from any one.

use std::time::Duration;

use bus::Bus;
use protocol::RealmId;
use store::{OrchestratorDirectory, OrchestratorListing};

const INTERVAL: Duration = Duration::from_millis(500);

pub(crate) fn start(bus: &Bus, directory: OrchestratorDirectory, realm: RealmId, address: String) {
    let own = OrchestratorListing { realm, engine: bus.id(), address };
    let own_bus = bus.clone();
    bus.every("discover", INTERVAL, move || {
        let bus = own_bus.clone();
        let directory = directory.clone();
        let own = own.clone();
        async move {
            let listings = directory.announce(&own, INTERVAL * 6).await.unwrap_or_default();
            for OrchestratorListing { realm, engine, address } in listings {
                if realm == own.realm
                    && engine != own.engine
                    && bus.ip_of(engine).is_none()
                    && let Err(error) = bus.meet(&address).await
                {
                    tracing::debug!(%address, %error, "another orchestrator cannot be reached");
                }
            }
        }
    });
}
