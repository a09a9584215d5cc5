//! Starting and retiring modules, running their routines, and describing them to admins.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use protocol::{
    api,
    calls::engine::{Describe, Export, Manage, ModuleOrder},
};
use tokio::time::MissedTickBehavior;

use crate::{engine::Bus, loader::Loader, scheduler::Routine};

impl Bus {
    /// Lets a built-in module be started here. Dropping what `factory` gives must stop it.
    pub fn provide<T: Send + 'static>(
        &self,
        module: &'static str,
        factory: impl Fn() -> T + Send + Sync + 'static,
    ) {
        let mut factories = self.engine.modules.factories.lock();
        factories.insert(module.to_owned(), Arc::new(move || Box::new(factory())));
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

    /// Runs `job` now and once in each `period`, until this handle's module is retired. Work that
    /// keeps the processor for long belongs on a thread, with a [`Bus::routine`].
    pub fn every<F: Future<Output = ()> + Send>(
        &self,
        name: &str,
        period: Duration,
        mut job: impl FnMut() -> F + Send + 'static,
    ) {
        let routine = self.routine(name, period);
        self.spawn(async move {
            let mut turns = tokio::time::interval(period);
            turns.set_missed_tick_behavior(MissedTickBehavior::Skip);
            let runs = async {
                loop {
                    turns.tick().await;
                    let started = std::time::Instant::now();
                    job().await;
                    routine.record(started);
                    if started.elapsed() > period {
                        turns.reset();
                    }
                }
            };
            routine.retired.run_until_cancelled(runs).await;
        });
    }

    /// Puts a routine on the schedule that its module runs on a thread of its own.
    pub fn routine(&self, name: &str, period: Duration) -> Arc<Routine> {
        self.engine.schedule.add(self.module.clone(), name, period)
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
            let order = order.map_err(|error| format!("the order was refused: {error}"))?;
            bus.handle_order(order).await
        });
    }

    fn describe(&self, title: String) -> api::Engine {
        let loader = self.engine.modules.loader();
        let loaded = loader.iter().flat_map(|loader| loader.describe());
        let mut modules = BTreeMap::from_iter(loaded.map(|module| (module.name.clone(), module)));
        let running = api::Module { is_running: true, ..Default::default() };
        let built_in = |name: &String| api::Module { name: name.clone(), ..running.clone() };
        for (name, functions) in self.engine.registry.load().offers() {
            let module = modules.entry(name).or_insert_with_key(built_in);
            module.functions = functions.into_keys().collect();
        }
        for (name, routine) in self.engine.schedule.describe() {
            modules.entry(name).or_insert_with_key(built_in).routines.push(routine);
        }
        let provides = self.engine.modules.factories.lock().keys().cloned().collect();
        api::Engine {
            id: self.id().to_string(),
            title,
            modules: modules.into_values().collect(),
            provides,
            hosts_scripts: loader.is_some(),
            calls: self.engine.call_stats.describe(),
        }
    }

    async fn handle_order(&self, order: ModuleOrder) -> Result<(), String> {
        use ModuleOrder::{Retire, Start};
        match (order, self.engine.modules.loader()) {
            (Start { module, .. }, _) if self.launch(&module) => Ok(()),
            (Start { module, parcel }, Some(loader)) => loader.start(&module, parcel).await,
            (Start { module, .. }, None) => Err(format!("this engine cannot run {module}")),
            (Retire { module }, _) if self.halt(&module) => Ok(()),
            (Retire { module }, Some(loader)) => loader.retire(&module),
            (Retire { module }, None) => {
                Err(format!("{module} does not run on this engine, or cannot be retired from it"))
            }
        }
    }
}
