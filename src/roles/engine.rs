//! `realmcast engine`: a process that runs nothing but scripts.

use std::{
    io::{BufRead, Read},
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
};

use clap::Args;
use scripts::{ScriptHost, ScriptSettings};

use super::{
    join::JoinOptions,
    process::{Process, reachable},
};
use crate::{
    database::DatabaseOptions,
    options::GlobalOptions,
    output::{BadInput, CommandResult},
    parsers,
};

/// Bytes of a typed line that scripts are given at once.
const LINE_BYTES: u64 = 4096;

#[derive(Args)]
pub(super) struct ScriptOptions {
    /// A folder of Luau scripts, which load, reload and unload as its files change
    #[arg(long, value_name = "DIR")]
    modules: Option<PathBuf>,
    /// A function that scripts may call, as MODULE.FUNCTION or MODULE.*; repeat it for several
    #[arg(long, value_name = "FUNCTION", value_delimiter = ',', value_parser = function)]
    script_calls: Vec<String>,
}

#[derive(Args)]
pub(crate) struct EngineArguments {
    /// The bus address of another engine, or several with commas between [default: it is the first]
    #[arg(long, value_name = "BUS_ADDR")]
    join: Option<String>,
    /// How long to wait for one of them to answer
    #[arg(long = "join-patience", value_name = "D", default_value = "5s", value_parser = parsers::duration)]
    join_timeout: std::time::Duration,
    /// Where other engines reach this one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    bus: SocketAddr,
    /// Where the health routes are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    listen: SocketAddr,
    #[command(flatten)]
    scripts: ScriptOptions,
    #[command(flatten)]
    database: DatabaseOptions,
}

fn function(text: &str) -> Result<String, &'static str> {
    match text.split_once('.') {
        Some(("", _) | (_, "")) | None => Err("write MODULE.FUNCTION, or MODULE.*"),
        Some(_) => Ok(text.trim().to_owned()),
    }
}

impl ScriptOptions {
    pub(super) fn settings(self, has_terminal: bool) -> ScriptSettings {
        ScriptSettings { folder: self.modules, allowed_calls: self.script_calls, has_terminal }
    }
}

/// The first engine of a bus makes the secret, and keeps the scripts' stores.
pub(crate) async fn run(arguments: EngineArguments, global: &GlobalOptions) -> CommandResult {
    let EngineArguments { join, join_timeout, bus, listen, scripts, database } = arguments;
    let secret = match join {
        Some(_) => global.cluster_secret().find()?,
        None => global.cluster_secret().find_or_generate()?,
    };
    let mut process = Process::bind("engine", listen, Some(bus), secret, global).await?;
    process.serve_metrics();
    let database = database.locate(global);
    if let Some(seeds) = join {
        let join = JoinOptions { seeds, join_timeout, listen };
        // Without the realm's database it runs scripts too, but none that uses a store.
        let is_required = database.data_folder.is_none();
        if (is_required || database.file.as_ref().is_some_and(|file| file.exists()))
            && let Err(error) = process.act_for(&join, &database).await
            && (is_required || !error.is::<BadInput>())
        {
            return Err(error);
        }
        process.join_bus(&process.bus, &join).await?;
    } else {
        let (store, realm_key) = database.open_realm(global.realm).await?;
        process.bus.act_for(&realm_key);
        orchestrator::serve_script_store(&process.bus, store.clone());
        process.store = Some(store);
    }
    process.open_bus()?;
    let host = ScriptHost::start(scripts.settings(true), &process.bus, None).await;
    let host = host.map_err(|error| BadInput::of(format!("--modules cannot be read: {error}")))?;
    forward_stdin(host.clone())?;
    let bus = process.bus.address().map_or(process.address, reachable);
    let detail = format!("engine {} {bus} {}", process.bus.id(), process.url());
    process.run_until_stopped(&detail, host.stop()).await
}

fn forward_stdin(host: Arc<ScriptHost>) -> std::io::Result<()> {
    let reader = std::thread::Builder::new().name("terminal".into()).spawn(move || {
        let mut line = Vec::new();
        let mut stdin = std::io::stdin().lock();
        while let Ok(1..) = (&mut stdin).take(LINE_BYTES).read_until(b'\n', &mut line) {
            host.handle_line(String::from_utf8_lossy(&std::mem::take(&mut line)).trim());
        }
    });
    reader.map(drop)
}
