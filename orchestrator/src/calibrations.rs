//! The farm's memory of the devices that it has seen.

use bus::Bus;
use protocol::calls::orchestrator::{RecallCalibration, RememberCalibration};
use store::Store;

fn setting(key: [u8; 32]) -> String {
    format!("calibration/{}", hex::encode(key))
}

/// One that cannot be read counts as forgotten, and is measured again.
pub(crate) fn serve(bus: &Bus, store: &Store) {
    bus.serve_with(store, |store, _, RecallCalibration { key }| async move {
        serde_json::from_str(&store.setting(&setting(key)).await.ok()??).ok()
    });
    bus.serve_with(store, |store, _, RememberCalibration { key, calibration }| async move {
        let json = serde_json::to_string(&calibration).ok();
        store.set_setting(&setting(key), json.as_deref()).await.is_ok()
    });
}
