//! Getting the realm's content pack over the bus.

use bus::{Bus, Route};
use content::{Files, Pack};
use protocol::{
    calls::orchestrator::{DescribePack, FetchPack},
    limits::PACK_BYTES,
};

use crate::ConnectError;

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
    let files =
        Files::from_archive(&archive).map_err(|problem| ConnectError::Pack(problem.to_string()))?;
    Pack::load(&files).map_err(|problems| ConnectError::Pack(problems.to_string()))
}
