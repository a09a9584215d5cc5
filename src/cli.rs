//! The commands. Each flag can also be set by a variable or in the configuration file.

use std::{io::Write, path::PathBuf};

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    admin, benchmarks, content_pack, doctor, load_test, options::GlobalOptions, output::ExitStatus,
    packing, profile, roles, simulate,
};

/// An MMORPG server with its own cloud rendering farm.
#[derive(Parser)]
#[command(name = "realmcast", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: GlobalOptions,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a whole realm in one process
    Serve(Box<roles::serve::ServeArguments>),
    /// Run the orchestrator: the page, the API, accounts and placement
    Orchestrator(Box<roles::orchestrator::OrchestratorArguments>),
    /// Run a world that joins a realm
    World(roles::world::WorldArguments),
    /// Run a render node that joins a realm
    Render(roles::render::RenderArguments),
    /// Run a service that steps the rigid bodies of worlds
    Physics(roles::physics::PhysicsArguments),
    /// Run scripts as modules on a bus
    Engine(roles::engine::EngineArguments),
    /// Show the graphics adapters, try each video encoder, and count the players that would fit
    Doctor(doctor::DoctorArguments),
    /// Fill a realm with fighting bots and measuring viewers
    Loadtest(Box<load_test::LoadTestArguments>),
    /// Look at and manage a running realm
    Admin(admin::AdminArguments),
    /// Summarise and classify captured frame times
    Profile(profile::ProfileArguments),
    /// Export or check a content pack, preview a model, or look at a zone
    #[command(subcommand)]
    Content(content_pack::ContentCommand),
    /// Run a recording again, and compare its state hashes
    Replay { file: PathBuf },
    /// Work out how few devices can hold some recorded sessions
    Pack(packing::PackArguments),
    /// Put a realm through seeded faults in virtual time, and check its invariants
    Simulate(simulate::SimulateArguments),
    /// Print a script that completes this program's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Run a benchmark
    #[command(subcommand)]
    Bench(benchmarks::BenchCommand),
}

pub(crate) fn print_completions(shell: clap_complete::Shell) -> ExitStatus {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "realmcast", &mut script);
    // A reader such as `head` may have closed the pipe.
    _ = std::io::stdout().write_all(&script);
    ExitStatus::Success
}
