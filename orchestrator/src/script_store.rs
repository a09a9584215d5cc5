//! The bus module that stores scripts' data, so that a script can run where there is no database.

use bus::Bus;
use protocol::calls::script_store::{Load, Save};
use store::Store;

pub fn serve_script_store(bus: &Bus, store: Store) {
    bus.serve_with(&store, |store, _, Load { script }: Load| async move {
        store.script_entries(&script).await.map_err(|error| error.to_string())
    });
    bus.serve_with(&store, |store, _, Save { script, entries }: Save| async move {
        store.save_script_entries(&script, &entries).await.map_err(|error| error.to_string())
    });
}
