//! Getting the realm's content pack over the bus.

use bus::{Bus, Route};
use content::{Pack, PackFiles};
use protocol::{
    calls::orchestrator::{DescribePack, FetchPack},
    limits::PACK_BYTES,
};

use crate::ConnectError;

/// The realm's pack, if that is no longer `own`. While the orchestrators disagree, as they do for a
/// moment after a push and throughout an upgrade, `own` stands.
pub async fn fetch_other_pack(bus: &Bus, own: &Pack) -> Result<Option<Pack>, ConnectError> {
    let mut hashes = std::collections::BTreeSet::new();
    for orchestrator in bus.find(protocol::calls::orchestrator::MODULE, Route::Any) {
        hashes.insert(bus.call(Route::Engine(orchestrator), DescribePack).await?.hash);
    }
    match hashes.len() == 1 && !hashes.contains(&own.hash()) {
        true => fetch_pack(bus).await.map(Some),
        false => Ok(None),
    }
}

/// The pack that the realm's orchestrator runs.
pub async fn fetch_pack(bus: &Bus) -> Result<Pack, ConnectError> {
    let summary = bus.call(Route::Any, DescribePack).await?;
    let mut archive = Vec::new();
    while archive.len() < summary.bytes.min(PACK_BYTES * 2) {
        match bus.call(Route::Any, FetchPack { hash: summary.hash, offset: archive.len() }).await? {
            Some(piece) if !piece.is_empty() => archive.extend_from_slice(&piece),
            _ => break,
        }
    }
    if protocol::sha256(&archive) != summary.hash {
        return Err(ConnectError::Pack("it changed while it was being fetched".into()));
    }
    let files = PackFiles::from_archive(&archive);
    let files = files.map_err(|problem| ConnectError::Pack(problem.to_string()))?;
    Pack::load(&files).map_err(|problems| ConnectError::Pack(problems.to_string()))
}
