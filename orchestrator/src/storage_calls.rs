//! Bus functions that store data for processes with no database: scripts' entries, and
//! calibrations, so that a known kind of device need not be measured again.

use bus::Bus;
use protocol::{
    calls::{
        orchestrator::{RecallCalibration, RememberCalibration},
        script_store::{Load, Save},
    },
    cost::Calibration,
};
use store::Store;

pub fn serve_script_store(bus: &Bus, store: Store) {
    bus.serve_with(&store, |store, _, Load { script }: Load| async move {
        store.script_entries(&script).await.map_err(|error| error.to_string())
    });
    bus.serve_with(&store, |store, _, Save { script, entries }: Save| async move {
        store.save_script_entries(&script, &entries).await.map_err(|error| error.to_string())
    });
}

pub(crate) fn serve_calibrations(bus: &Bus, store: &Store) {
    bus.serve_with(store, |store, _, RecallCalibration { key }| async move {
        recall(&store, key).await
    });
    bus.serve_with(store, |store, _, call| remember(store, call));
}

fn setting(key: [u8; 32]) -> String {
    format!("calibration/{}", hex::encode(key))
}

/// One that cannot be read counts as forgotten, and is measured again.
async fn recall(store: &Store, key: [u8; 32]) -> Option<Calibration> {
    serde_json::from_str(&store.setting(&setting(key)).await.ok()??).ok()
}

async fn remember(store: Store, call: RememberCalibration) -> bool {
    let RememberCalibration { key, calibration, replaces } = call;
    let known =
        recall(&store, key).await.filter(|known| !replaces && known.score > calibration.score);
    let json = serde_json::to_string(&known.unwrap_or(calibration)).ok();
    store.set_setting(&setting(key), json.as_deref()).await.is_ok()
}
