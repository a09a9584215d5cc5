//! Scripts as modules that an admin can list, start, move and retire.

use std::sync::Arc;

use bus::{Loader, Loading};
use parking_lot::Mutex;
use protocol::api;
use serde_bytes::ByteBuf;
use tokio::sync::oneshot;

use super::ScriptHost;
use crate::{runner::ScriptJob, shared::ScriptStatus};

impl Loader for ScriptHost {
    fn describe(&self) -> Vec<api::Module> {
        let describe = |(name, status): (&String, &Arc<Mutex<ScriptStatus>>)| {
            let ScriptStatus { is_running, problem, .. } = &*status.lock();
            api::Module {
                name: name.clone(),
                is_script: true,
                is_running: *is_running,
                problem: problem.clone(),
                ..Default::default()
            }
        };
        self.shared.statuses.lock().iter().map(describe).collect()
    }

    fn export<'a>(&'a self, module: &'a str) -> Loading<'a, Option<ByteBuf>> {
        Box::pin(async move {
            let (reply, snapshot) = oneshot::channel();
            let control = self.scripts.lock().get(module)?.thread.as_ref()?.control.clone();
            control.try_send(ScriptJob::Export(reply)).ok()?;
            serde_json::to_vec(&snapshot.await.ok()?).ok().map(ByteBuf::from)
        })
    }

    fn start<'a>(
        &'a self,
        module: &'a str,
        snapshot: Option<ByteBuf>,
    ) -> Loading<'a, Result<(), String>> {
        Box::pin(async move {
            let sent: Option<(_, _)> = snapshot.and_then(|json| serde_json::from_slice(&json).ok());
            let own = || Some((self.scripts.lock().get(module)?.file.clone()?, None));
            let found = sent.map(|(source, state)| (source, Some(state))).or_else(own);
            let (source, state) =
                found.ok_or_else(|| format!("this engine cannot run {module}"))?;
            let loaded = self.load(module, source, state)?;
            loaded.await.map_err(|_| format!("{module} was stopped meanwhile"))?
        })
    }

    fn retire(&self, module: &str) -> Result<(), String> {
        if self.scripts.lock().get(module).is_none_or(|script| script.thread.is_none()) {
            return Err(format!(
                "{module} does not run on this engine, or cannot be retired from it"
            ));
        }
        tokio::task::block_in_place(|| self.unload(module));
        Ok(())
    }
}
