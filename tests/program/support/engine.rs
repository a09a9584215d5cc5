//! A `realmcast engine` with a folder of scripts, as someone at its terminal sees it.

use super::{
    arguments::{Arguments, args},
    files::{scratch_folder, write_file},
    process::Process,
    text::capture,
    wait::until_some,
};

pub(crate) struct Engine {
    pub(crate) process: Process,
    /// Its data folder, which holds the cluster secret.
    pub(crate) data: String,
    /// Its folder of scripts.
    pub(crate) folder: String,
    /// The address that others join.
    pub(crate) bus: String,
}

impl Engine {
    /// `scripts` are names and texts. Without `--join` in `flags`, it is the first of its bus.
    pub(crate) fn start(data: &str, scripts: &[(&str, &str)], flags: impl Arguments) -> Self {
        let folder = scratch_folder();
        for (name, text) in scripts {
            write_file(&format!("{folder}/{name}.luau"), text);
        }
        Self::start_in(data, &folder, flags)
    }

    /// With the scripts that are in `folder`.
    pub(crate) fn start_in(data: &str, folder: &str, flags: impl Arguments) -> Self {
        let process =
            Process::start(args!["engine", "--modules", folder, "--data", data, flags]).ready();
        let bus = capture(&process.output(), r"(?m)^ready engine [^ ]+ ([^ ]+)");
        Self { process, data: data.to_owned(), folder: folder.to_owned(), bus }
    }

    /// Types a line, and gives the next that a script writes.
    #[track_caller]
    pub(crate) fn ask(&self, line: &str) -> String {
        let before = self.process.output().len();
        self.process.type_line(line);
        until_some(&format!("an answer to {line}"), || {
            let output = self.process.output();
            output[before..].split_once('\n').map(|(answer, _)| answer.to_owned())
        })
    }
}
