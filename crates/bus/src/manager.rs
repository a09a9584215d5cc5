//! Starting and retiring modules while the engine runs, and telling admins what it has.

use std::{collections::BTreeMap, sync::Arc};

use protocol::{
    api,
    calls::engine::{Describe, Export, Manage, ModuleOrder},
};

use crate::{engine::Bus, loader::Loader};

impl Bus {
    /// Lets a built-in module be started here. Dropping what `factory` gives must stop it.
    pub fn provide<T: Send + 'static>(
        &self,
        module: &'static str,
        factory: impl Fn() -> T + Send + Sync + 'static,
    ) {
        self.engine.modules.factories.lock().insert(module, Arc::new(move || Box::new(factory())));
    }

    /// Starts a module that is provided here, unless it runs. Says whether it is provided.
    pub fn launch(&self, module: &str) -> bool {
        let Some(factory) = self.engine.modules.factories.lock().get(module).cloned() else {
            return false;
        };
        self.engine.modules.running.lock().entry(module.to_owned()).or_insert_with(|| factory());
        true
    }

    /// Stops a module that was launched, and says whether it had been.
    pub fn halt(&self, module: &str) -> bool {
        let running = self.engine.modules.running.lock().remove(module);
        running.is_some()
    }

    pub fn set_loader(&self, loader: Option<Arc<dyn Loader>>) {
        *self.engine.modules.loader.lock() = loader;
    }

    /// Offers the module through which admins see this engine and manage its modules.
    pub fn open_to_admins(&self, title: String) {
        let bus = self.as_module(protocol::calls::engine::MODULE);
        bus.serve_with(&(bus.clone(), title), |(bus, title), _, Describe| async move {
            bus.describe(title)
        });
        bus.serve_with(&bus, |bus, _, Export { module }| async move {
            bus.engine.modules.loader()?.export(&module).await
        });
        bus.serve_with(&bus, |bus, _, Manage(order)| async move {
            let order = bus.redeem(&order, |_| true);
            bus.handle_order(order.map_err(|error| format!("the order was refused: {error}"))?)
                .await
        });
    }

    fn describe(&self, title: String) -> api::Engine {
        let loader = self.engine.modules.loader();
        let loaded = loader.iter().flat_map(|loader| loader.describe());
        let mut modules: BTreeMap<_, _> =
            loaded.map(|module| (module.name.clone(), module)).collect();
        let built_in = |name: &String| api::Module {
            name: name.clone(),
            is_running: true,
            ..Default::default()
        };
        for (name, functions) in self.engine.registry.load().offers() {
            modules.entry(name).or_insert_with_key(built_in).functions =
                functions.into_keys().collect();
        }
        for (name, routine) in self.engine.schedule.describe() {
            modules.entry(name).or_insert_with_key(built_in).routines.push(routine);
        }
        api::Engine {
            id: self.id().to_string(),
            title,
            modules: modules.into_values().collect(),
            provides: self
                .engine
                .modules
                .factories
                .lock()
                .keys()
                .map(|module| (*module).to_owned())
                .collect(),
            hosts_scripts: loader.is_some(),
            calls: self.engine.call_stats.describe(),
        }
    }

    async fn handle_order(&self, order: ModuleOrder) -> Result<(), String> {
        let loader = self.engine.modules.loader();
        match order {
            ModuleOrder::Start { module, .. } if self.launch(&module) => Ok(()),
            ModuleOrder::Retire { module } if self.halt(&module) => Ok(()),
            ModuleOrder::Start { module, parcel } => match loader {
                Some(loader) => loader.start(&module, parcel).await,
                None => Err(format!("this engine cannot run {module}")),
            },
            ModuleOrder::Retire { module } => match loader {
                Some(loader) => loader.retire(&module),
                None => Err(format!(
                    "{module} does not run on this engine, or cannot be retired from it"
                )),
            },
        }
    }
}
