//! The programs that `ops/tools install` installs. None sees the settings of whoever runs the tests.

use std::process::Command;

use super::{
    arguments::Arguments,
    files::{in_repository, scratch_folder, skip},
    process::{Finished, Process, Variables, command, output_of},
};

/// If so, it says that the calling test is skipped.
pub(crate) fn lacks_tools() -> bool {
    let lookup = command(&in_repository("ops/tools"), ["path", "helm"]).output().unwrap();
    let is_missing = !lookup.status.success();
    if is_missing {
        skip("run ops/tools install, which needs micromamba, mamba or conda");
    }
    is_missing
}

/// A command with no environment variables.
pub(crate) fn tool_command(name: &str, arguments: impl Arguments) -> Command {
    let mut tool = command(&output_of(&in_repository("ops/tools"), ["path", name]), arguments);
    tool.env_clear();
    tool
}

/// Runs one to its end, in an empty home folder.
#[track_caller]
pub(crate) fn run_tool(name: &str, arguments: impl Arguments, variables: Variables) -> Finished {
    let home = scratch_folder();
    let mut tool = tool_command(name, arguments);
    tool.current_dir(&home).env("HOME", &home).envs(variables.iter().copied());
    Process::spawn(&mut tool).wait()
}

/// The tool failed, and its log holds `words`.
#[track_caller]
pub(crate) fn assert_tool_refused(tool: &Finished, words: &str) {
    assert!(!tool.status.success(), "it was not refused with {words:?}");
    assert!(tool.log.contains(words), "{words:?} is not in:\n{}", tool.log);
}
