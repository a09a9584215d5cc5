//! One script's thread: it loads the script, and runs its hooks, functions and routines in turn.

use std::{sync::Arc, time::Instant};

use bus::{CallError, Routine};
use crossbeam_channel::{Receiver, Sender};
use mlua::{Function, Lua};
use parking_lot::Mutex;
use protocol::{
    CharacterId,
    script::{ScriptEffects, ScriptEvent},
};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    context::{HostLink, NO_STORE, ScriptContext},
    definition::ScriptDefinition,
    events,
    instance::ScriptInstance,
    json::{from_json, to_json},
    sandbox::ScriptError,
    shared::ScriptStatus,
    sources::ScriptSource,
    store::CALL_DEADLINE,
};

/// Queued jobs at which a script counts as behind. It then takes no calls, and no events that a
/// later one supersedes.
pub(crate) const BUSY_JOBS: usize = 64;

pub(crate) enum ScriptJob {
    /// With no `state`, the script keeps the one that it has.
    Load {
        source: ScriptSource,
        state: Option<Value>,
        done: oneshot::Sender<Result<(), String>>,
    },
    Events(Arc<[ScriptEvent]>),
    Call {
        function: String,
        arguments: Value,
        reply: oneshot::Sender<Result<Value, CallError>>,
    },
    TerminalInput(String),
    Export(oneshot::Sender<(ScriptSource, Value)>),
    Stop,
}

/// What the host hands to the thread. The rest of a [`ScriptRunner`] cannot cross threads.
pub(crate) struct RunnerSetup {
    pub(crate) name: String,
    pub(crate) link: HostLink,
    pub(crate) status: Arc<Mutex<ScriptStatus>>,
    pub(crate) jobs: Sender<ScriptJob>,
}

#[derive(Clone)]
struct ScheduledRoutine {
    routine: Arc<Routine>,
    run: Function,
    due: Instant,
}

struct ScriptRunner {
    setup: RunnerSetup,
    routines: Vec<ScheduledRoutine>,
    instance: Option<ScriptInstance>,
    /// The `state` global of the last version that ran, for the next.
    state: Value,
    /// A version that could not load because its store was unavailable, and when to try again.
    retry: Option<(ScriptSource, Instant)>,
}

/// `control` has priority, so that no backlog of `jobs` holds up a reload or a stop.
pub(crate) fn run(setup: RunnerSetup, control: &Receiver<ScriptJob>, jobs: &Receiver<ScriptJob>) {
    let state = serde_json::json!({});
    let mut runner = ScriptRunner { setup, routines: vec![], instance: None, state, retry: None };
    loop {
        let retry = runner.retry.as_ref().map(|(_, due)| *due);
        let due = runner.routines.iter().map(|routine| routine.due).chain(retry).min();
        let timer = due.map_or_else(crossbeam_channel::never, crossbeam_channel::at);
        let job = crossbeam_channel::select_biased! {
            recv(control) -> job => Some(job.unwrap_or(ScriptJob::Stop)),
            recv(jobs) -> job => job.ok(),
            recv(timer) -> _ => None,
        };
        match job {
            Some(ScriptJob::Stop) => return,
            Some(job) => runner.handle(job),
            None => {}
        }
        if let Some((source, _)) = runner.retry.take_if(|(_, due)| *due <= Instant::now()) {
            _ = runner.load(&source, None);
        }
        runner.run_routines();
    }
}

impl ScriptRunner {
    fn handle(&mut self, job: ScriptJob) {
        match job {
            ScriptJob::Load { source, state, done } => _ = done.send(self.load(&source, state)),
            ScriptJob::Events(events) => {
                let Some(pack) = self.setup.link.host.pack.clone() else { return };
                for event in events.iter() {
                    let speaker = match event {
                        ScriptEvent::Command { player, .. } => player.character,
                        _ => None,
                    };
                    _ = self.call(speaker, |lua, hooks| events::deliver(lua, hooks, &pack, event));
                }
            }
            // A caller that has given up must not have its call run later.
            ScriptJob::Call { reply, .. } if reply.is_closed() => {}
            ScriptJob::Call { function, arguments, reply } => {
                let result = self.call(None, |lua, definition| {
                    let Some(found) = definition.functions.get(&function) else { return Ok(None) };
                    to_json(&found.call(from_json(lua, &arguments)?)?).map(Some)
                });
                let missing = || CallError::NoTarget(format!("{}.{function}", self.setup.name));
                let result = result.map_err(CallError::Failed);
                _ = reply.send(result.and_then(|value| value.flatten().ok_or_else(missing)));
            }
            ScriptJob::TerminalInput(text) => {
                _ = self.call(None, |_, definition| {
                    definition.line.as_ref().map_or(Ok(()), |hook| hook.call(text))
                })
            }
            ScriptJob::Export(reply) => {
                self.save_state();
                if let Some(instance) = &self.instance {
                    _ = reply.send((instance.source.clone(), self.state.clone()));
                }
            }
            ScriptJob::Stop => {}
        }
    }

    /// A version that does not load leaves the last one running.
    fn load(&mut self, source: &ScriptSource, state: Option<Value>) -> Result<(), String> {
        let lost_state = self.save_state();
        let RunnerSetup { name, link, status, .. } = &self.setup;
        let context = ScriptContext::new(name, link.host.pack.clone(), Some(link.clone()));
        let instance = ScriptInstance::load(source, context, state.as_ref().unwrap_or(&self.state));
        let is_transient = instance.as_ref().is_err_and(|problem| problem.contains(NO_STORE));
        self.retry = is_transient.then(|| (source.clone(), Instant::now() + CALL_DEADLINE));
        let instance = instance.inspect_err(|problem| self.report(problem))?;
        tracing::info!(script = name, file = source.file, "a script was loaded");
        let committed = link.store.commit(instance.context.take_effects());
        status.lock().problem = None;
        lost_state.or(committed.err()).inspect(|problem| self.report(problem));
        self.install(Some(instance));
        Ok(())
    }

    /// Returns the problem, if the state cannot be read.
    fn save_state(&mut self) -> Option<String> {
        let error = self.instance.as_ref()?.state().map(|state| self.state = state).err()?;
        Some(format!("{error}; `state` is back at what it was after the load before"))
    }

    fn install(&mut self, instance: Option<ScriptInstance>) {
        let RunnerSetup { name, link, status, jobs } = &self.setup;
        let empty = ScriptDefinition::default();
        let definition = instance.as_ref().map_or(&empty, |instance| &instance.definition);
        let routines = definition.routines.iter().map(|(name, defined)| ScheduledRoutine {
            routine: link.bus.routine(name, defined.period),
            run: defined.run.clone(),
            due: Instant::now(),
        });
        self.routines = routines.collect();
        let functions = definition.functions.keys();
        let functions = functions.map(|name| (name.clone(), definition.repeatable.contains(name)));
        let jobs = jobs.clone();
        let name = name.clone();
        let access = link.host.access();
        link.bus.serve_by_name(functions.collect(), access, move |function, arguments| {
            let (reply, answer) = oneshot::channel();
            let call = ScriptJob::Call { function: function.to_owned(), arguments, reply };
            let is_sent = jobs.len() < BUSY_JOBS && jobs.try_send(call).is_ok();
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
        link.host.publish_hooks();
        self.instance = instance;
    }

    /// Calls into the script and commits the effects. `speaker` is the player whose command it
    /// answers. Returns `None` while no version runs.
    fn call<T>(
        &mut self,
        speaker: Option<CharacterId>,
        work: impl FnOnce(&Lua, &ScriptDefinition) -> mlua::Result<T>,
    ) -> Result<Option<T>, String> {
        let Some(instance) = &self.instance else { return Ok(None) };
        instance.context.begin_call();
        let result = instance.sandbox.run(|lua| work(lua, &instance.definition));
        let effects = ScriptEffects { speaker, ..instance.context.take_effects() };
        let committed = result.and_then(|value| {
            self.setup.link.store.commit(effects).map_err(ScriptError::Runtime)?;
            Ok(Some(value))
        });
        committed.map_err(|error| {
            self.report(&error.to_string());
            if matches!(error, ScriptError::LimitExceeded(_)) {
                self.save_state();
                self.install(None);
            }
            error.to_string()
        })
    }

    /// A routine that exceeds a limit disables the script, which empties the list meanwhile.
    fn run_routines(&mut self) {
        for index in 0..self.routines.len() {
            let scheduled = self.routines.get(index).filter(|each| each.due <= Instant::now());
            let Some(ScheduledRoutine { routine, run, due }) = scheduled.cloned() else { continue };
            _ = self.call(None, move |_, _| run.call::<()>(()));
            routine.record(due);
            let next = Some(due + routine.period()).filter(|next| *next > Instant::now());
            if let Some(scheduled) = self.routines.get_mut(index) {
                scheduled.due = next.unwrap_or_else(|| Instant::now() + routine.period());
            }
        }
    }

    /// The same error in every call is logged once.
    fn report(&self, problem: &str) {
        let previous = self.setup.status.lock().problem.replace(problem.to_owned());
        if previous.as_deref() != Some(problem) {
            tracing::error!(script = self.setup.name, "{problem}");
        }
    }
}
