//! The `realmcast` program: arguments, configuration and wiring, and nothing else.

mod admin;
mod benchmarks;
mod cli;
mod config;
mod content_pack;
mod content_zone;
mod database;
mod doctor;
mod load_test;
mod options;
mod output;
mod packing;
mod parsers;
mod profile;
mod roles;
mod secrets;
mod signals;
mod simulate;
mod table;

use std::{os::unix::process::CommandExt, process::ExitCode};

use cli::{Cli, Command};
use output::{BadInput, CommandResult, ExitStatus, Output};

/// It asks for huge pages. A large zone's tick waits mostly for the translation of addresses without them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    silence_wayland();
    telemetry::raise_descriptor_limit();
    let status = config::parse().and_then(run).unwrap_or_else(|error| {
        eprintln!("error: {}", output::error_chain(&error));
        if is_bad_input(&error) { ExitStatus::BadInput } else { ExitStatus::Failure }
    });
    ExitCode::from(status as u8)
}

fn is_bad_input(error: &anyhow::Error) -> bool {
    use render_node::{NodeError, PipelineError};
    use renderer::GpuError::NoMatch;
    error.is::<BadInput>()
        || matches!(error.downcast_ref(), Some(NoMatch { .. }))
        || matches!(error.downcast_ref(), Some(PipelineError::Gpu(NoMatch { .. })))
        || matches!(error.downcast_ref(), Some(NodeError::Gpu(NoMatch { .. })))
}

/// Graphics drivers look for a Wayland display, and on a server print an "error" for each look
/// unless this variable is set. Re-executing itself is the one safe way for a program to set it.
fn silence_wayland() {
    const VARIABLE: &str = "XDG_RUNTIME_DIR";
    if let (None, Ok(program)) = (std::env::var_os(VARIABLE), std::env::current_exe()) {
        _ = std::process::Command::new(program)
            .args(std::env::args_os().skip(1))
            .env(VARIABLE, "/nonexistent")
            .exec();
    }
}

#[tokio::main]
async fn run(Cli { command, global }: Cli) -> CommandResult {
    telemetry::init_logs(&global.log, matches!(global.log_format, options::LogFormat::Json))
        .map_err(|error| BadInput::of(format!("--log {}: {error}", global.log)))?;
    content::set_cache_folder(global.cache_folder().join("zones"));
    let output = Output { json: global.json };
    match command {
        Command::Serve(arguments) => roles::serve::run(*arguments, &global).await,
        Command::Orchestrator(arguments) => roles::orchestrator::run(*arguments, &global).await,
        Command::World(arguments) => roles::world::run(arguments, &global).await,
        Command::Render(arguments) => roles::render::run(arguments, &global).await,
        Command::Engine(arguments) => roles::engine::run(arguments, &global).await,
        Command::Physics(arguments) => roles::physics::run(arguments, &global).await,
        Command::Doctor(arguments) => doctor::run(&arguments, output),
        Command::Loadtest(arguments) => load_test::run(*arguments, &global).await,
        Command::Admin(arguments) => admin::run(arguments, &global).await,
        Command::Profile(arguments) => profile::run(&arguments, output),
        Command::Content(command) => content_pack::run(command, output),
        Command::Replay { file } => simulate::replay(&file, output),
        Command::Pack(arguments) => packing::run(arguments, output),
        Command::Simulate(arguments) => Ok(simulate::run(&arguments, output)),
        Command::Completions { shell } => Ok(cli::print_completions(shell)),
        Command::Bench(command) => benchmarks::run(command, output),
    }
}
