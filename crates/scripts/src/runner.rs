//! One script's thread: it loads the script, and runs its hooks, functions and routines in turn.

use std::{
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use bus::{CallError, Routine};
use content::Pack;
use crossbeam_channel::{Receiver, Sender};
use mlua::Lua;
use parking_lot::Mutex;
use protocol::{
    CharacterId,
    script::{Cue, Effects, Hooks},
};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    api::{self, Link, Reach},
    cues,
    data::{from_json, to_json},
    definition::Definition,
    host::{Ensemble, WAITING_JOBS},
    sandbox::{self, Fault, Sandbox},
    sources::Source,
};

pub(crate) enum Job {
    /// With no `state`, the script keeps the one that it has.
    Load {
        source: Source,
        state: Option<Value>,
        done: oneshot::Sender<Result<(), String>>,
    },
    Cues(Arc<[Cue]>),
    Call {
        function: String,
        arguments: Value,
        reply: oneshot::Sender<Result<Value, CallError>>,
    },
    Line(String),
    Export(oneshot::Sender<(Source, Value)>),
    Stop,
}

#[derive(Default)]
pub(crate) struct Status {
    pub(crate) is_running: bool,
    pub(crate) problem: Option<String>,
    pub(crate) hooks: Hooks,
}

/// One version of a script.
pub(crate) struct Instance {
    source: Source,
    reach: Rc<Reach>,
    definition: Definition,
    sandbox: Sandbox,
}

impl Instance {
    pub(crate) fn load(source: &Source, reach: Rc<Reach>, state: &Value) -> Result<Self, String> {
        source.check(&reach.name)?;
        let sandbox = Sandbox::new(&source.file, |lua| api::furnish(lua, &reach))
            .map_err(|error| error.to_string())?;
        let definition = sandbox.run(|lua| {
            lua.globals().set("state", from_json(lua, state)?)?;
            Definition::read(sandbox::evaluate(lua, &source.text)?, reach.pack.as_deref())
        });
        let definition =
            definition.map_err(|(Fault::Mistake(words) | Fault::Runaway(words))| words)?;
        Ok(Self { source: source.clone(), reach, definition, sandbox })
    }

    fn state(&self) -> Result<Value, Fault> {
        let state = self.sandbox.run(|lua| to_json(&lua.globals().get("state")?))?;
        Ok(if state.is_null() { serde_json::json!({}) } else { state })
    }
}

pub(crate) struct Runner {
    pub(crate) name: String,
    pub(crate) pack: Option<Arc<Pack>>,
    pub(crate) link: Link,
    pub(crate) ensemble: Arc<Ensemble>,
    pub(crate) status: Arc<Mutex<Status>>,
    pub(crate) jobs: Sender<Job>,
}

struct Running {
    runner: Runner,
    instance: Option<Instance>,
    /// In the order of the definition's, each with when it is due.
    routines: Vec<(Arc<Routine>, Instant)>,
    /// That of the last version to have run, for the next.
    state: Value,
    /// A version that could not load for want of its store, with when to try again.
    retry: Option<(Source, Instant)>,
}

impl Runner {
    /// `orders` are the host's, which no backlog of `jobs` may hold up.
    pub(crate) fn run(self, orders: &Receiver<Job>, jobs: &Receiver<Job>) {
        let mut running = Running {
            runner: self,
            instance: None,
            routines: Vec::new(),
            state: serde_json::json!({}),
            retry: None,
        };
        loop {
            let due = running
                .routines
                .iter()
                .map(|(_, due)| due)
                .chain(running.retry.iter().map(|(_, due)| due));
            let timer =
                due.min().map_or_else(crossbeam_channel::never, |due| crossbeam_channel::at(*due));
            let job = crossbeam_channel::select_biased! {
                recv(orders) -> order => Some(order.unwrap_or(Job::Stop)),
                recv(jobs) -> job => job.ok(),
                recv(timer) -> _ => None,
            };
            match job {
                Some(Job::Stop) => return,
                Some(job) => running.handle(job),
                None => {}
            }
            if let Some((source, _)) = running.retry.take_if(|(_, due)| *due <= Instant::now()) {
                _ = running.load(&source, None);
            }
            running.run_routines();
        }
    }
}

impl Running {
    fn handle(&mut self, job: Job) {
        match job {
            Job::Load { source, state, done } => _ = done.send(self.load(&source, state)),
            Job::Cues(cues) => {
                let Some(pack) = self.runner.pack.clone() else { return };
                for cue in cues.iter() {
                    let speaker = match cue {
                        Cue::Command { player, .. } => player.character,
                        _ => None,
                    };
                    _ = self.call_for(speaker, |lua, definition| {
                        cues::deliver(lua, definition, &pack, cue)
                    });
                }
            }
            // A caller that has given up must not have its call run later.
            Job::Call { reply, .. } if reply.is_closed() => {}
            Job::Call { function, arguments, reply } => {
                let outcome = self.call(|lua, definition| {
                    let found = definition.functions.get(&function);
                    found
                        .map(|(function, _)| to_json(&function.call(from_json(lua, &arguments)?)?))
                        .transpose()
                });
                let missing = || CallError::NoTarget(format!("{}.{function}", self.runner.name));
                _ = reply.send(
                    outcome
                        .map_err(CallError::Failed)
                        .and_then(|reply| reply.flatten().ok_or_else(missing)),
                );
            }
            Job::Line(text) => {
                _ = self.call(|_, definition| {
                    definition.line.as_ref().map_or(Ok(()), |hook| hook.call(text))
                })
            }
            Job::Export(reply) => {
                self.keep_state();
                _ = self
                    .instance
                    .as_ref()
                    .map(|instance| reply.send((instance.source.clone(), self.state.clone())));
            }
            Job::Stop => {}
        }
    }

    /// A version that does not load leaves the last one running.
    fn load(&mut self, source: &Source, state: Option<Value>) -> Result<(), String> {
        let lost_state = self.keep_state();
        let Runner { name, pack, link, .. } = &self.runner;
        let reach = Reach::new(name, pack.clone(), Some(link.clone()));
        let instance = Instance::load(source, reach, state.as_ref().unwrap_or(&self.state));
        let may_pass = instance.as_ref().is_err_and(|problem| problem.contains(api::NO_STORE));
        self.retry = may_pass.then(|| (source.clone(), Instant::now() + api::CALL_DEADLINE));
        let instance = instance.inspect_err(|problem| self.report(problem))?;
        tracing::info!(script = name, file = source.file, "a script was loaded");
        let committed = self.runner.link.shelf.commit(instance.reach.take_effects());
        self.runner.status.lock().problem = None;
        lost_state.or(committed.err()).inspect(|problem| self.report(problem));
        self.install(Some(instance));
        Ok(())
    }

    /// Gives the problem, if it cannot be kept.
    fn keep_state(&mut self) -> Option<String> {
        let kept = self.instance.as_ref()?.state().map(|state| self.state = state);
        kept.err()
            .map(|fault| format!("{fault}; `state` is back at what it was after the load before"))
    }

    fn install(&mut self, instance: Option<Instance>) {
        let Runner { link: Link { bus, access, .. }, status, ensemble, jobs, .. } = &self.runner;
        let none = Definition::default();
        let definition = instance.as_ref().map_or(&none, |instance| &instance.definition);
        let schedule = |(name, (period, _)): (&String, &(Duration, _))| {
            (bus.routine(name, *period), Instant::now())
        };
        self.routines = definition.routines.iter().map(schedule).collect();
        let functions =
            definition.functions.iter().map(|(name, (_, repeatable))| (name.clone(), *repeatable));
        let jobs = jobs.clone();
        let name = self.runner.name.clone();
        bus.serve_by_name(functions.collect(), *access, move |function, arguments| {
            let (reply, answer) = oneshot::channel();
            let call = Job::Call { function: function.to_owned(), arguments, reply };
            let is_sent = jobs.len() < WAITING_JOBS && jobs.try_send(call).is_ok();
            let retired = CallError::NoTarget(format!("{name}.{function}"));
            async move {
                is_sent.then_some(()).ok_or(CallError::Busy)?;
                answer.await.unwrap_or(Err(retired))
            }
        });
        let mut status = status.lock();
        status.is_running = instance.is_some();
        status.hooks = definition.hooks();
        drop(status);
        ensemble.review_hooks();
        self.instance = instance;
    }

    /// `None` while no version runs.
    fn call<T>(
        &mut self,
        work: impl FnOnce(&Lua, &Definition) -> mlua::Result<T>,
    ) -> Result<Option<T>, String> {
        self.call_for(None, work)
    }

    /// The same, in answer to a command of the player `speaker`.
    fn call_for<T>(
        &mut self,
        speaker: Option<CharacterId>,
        work: impl FnOnce(&Lua, &Definition) -> mlua::Result<T>,
    ) -> Result<Option<T>, String> {
        let Some(Instance { reach, definition, sandbox, .. }) = &self.instance else {
            return Ok(None);
        };
        reach.begin_call();
        let outcome = sandbox.run(|lua| work(lua, definition));
        let effects = Effects { speaker, ..reach.take_effects() };
        let committed = outcome.and_then(|result| {
            self.runner.link.shelf.commit(effects).map_err(Fault::Mistake)?;
            Ok(result)
        });
        match committed {
            Ok(result) => Ok(Some(result)),
            Err(fault) => {
                self.report(&fault.to_string());
                if matches!(fault, Fault::Runaway(_)) {
                    self.keep_state();
                    self.install(None);
                }
                Err(fault.to_string())
            }
        }
    }

    fn run_routines(&mut self) {
        for index in 0..self.routines.len() {
            let Some((routine, due)) =
                self.routines.get(index).filter(|(_, due)| *due <= Instant::now()).cloned()
            else {
                continue;
            };
            _ = self.call(|_, definition| {
                definition.routines.values().nth(index).map_or(Ok(()), |(_, run)| run.call(()))
            });
            routine.record(due);
            let next = Some(due + routine.period()).filter(|next| *next > Instant::now());
            if let Some((_, due)) = self.routines.get_mut(index) {
                *due = next.unwrap_or_else(|| Instant::now() + routine.period());
            }
        }
    }

    /// The same mistake in every call is logged once.
    fn report(&self, problem: &str) {
        if self.runner.status.lock().problem.replace(problem.to_owned()).as_deref() != Some(problem)
        {
            tracing::error!(script = self.runner.name, "{problem}");
        }
    }
}
