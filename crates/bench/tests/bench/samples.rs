use std::{
    io::{Write, stderr},
    path::PathBuf,
};

/// A file or folder from outside the project. Without `REALMCAST_TEST_DATA`, its test is skipped.
pub(crate) fn sample(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("REALMCAST_TEST_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        // Written directly, since the test runner hides what a passing test prints.
        _ = writeln!(stderr(), "SKIPPED on {name}: REALMCAST_TEST_DATA is not set");
    }
    Some(PathBuf::from(folder?).join(name))
}
