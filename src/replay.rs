//! `realmcast replay`.

use std::path::Path;

use crate::output::{BadInput, CommandResult, ExitStatus, Output};

pub(crate) fn run(file: &Path, output: Output) -> CommandResult {
    let replay = game_server::replay(file, maze::rules)
        .map_err(|error| BadInput::of(format!("{}: {error}", file.display())))?;
    output.print(&replay, || crate::table::fields(&replay));
    Ok(ExitStatus::success_if(replay.matches))
}
