//! Running the calling test again in a process of its own, for other variables or another network.

use std::{env, thread};

use super::{
    arguments::{Arguments, args},
    files::skip,
    process::{Finished, Process, Variables, command},
    text::assert_match,
    wait::DEADLINE,
};

/// The variable that holds the test's name in its second run.
const RERUN: &str = "RERUN_TEST";

/// Root needs the first. Anyone else needs the second, which some systems forbid.
const UNSHARE_FLAGS: [&[&str]; 2] = [&["--net"], &["--map-root-user", "--net"]];

/// The test runner names each thread after its test.
fn test_name() -> String {
    thread::current().name().unwrap().to_owned()
}

/// Whether this process is one that [`rerun`] started.
pub(crate) fn is_rerun() -> bool {
    env::var(RERUN).is_ok_and(|name| name == test_name())
}

/// Runs the calling test again, which must pass. `wrapper` goes before its command line.
#[track_caller]
pub(crate) fn rerun(wrapper: impl Arguments, variables: Variables) -> Finished {
    let tests = env::current_exe().unwrap();
    let mut again = command("env", args![wrapper, tests.to_str().unwrap(), "--exact", test_name()]);
    again.envs(variables.iter().copied()).env(RERUN, test_name());
    let finished = Process::spawn(&mut again).wait_within(DEADLINE * 5).assert_exit(0);
    assert_match(&finished.output, r"test result: ok\. 1 passed");
    finished
}

/// Calls `test` in a network namespace that has loopback and whatever the shell script `setup` adds.
/// It has no way to this machine's own network. Where none can be made, the test is skipped.
pub(crate) fn in_own_network(setup: &str, test: impl FnOnce()) {
    if is_rerun() {
        return test();
    }
    let script = format!("PATH=$PATH:/usr/sbin:/sbin\nip link set lo up\n{setup}\nexec \"$@\"");
    for flags in UNSHARE_FLAGS {
        let wrapper = args!["unshare", flags, "sh", "-ec", script, "sh"];
        if command("env", args![wrapper, "true"]).output().unwrap().status.success() {
            rerun(wrapper, &[]);
            return;
        }
    }
    skip("network namespaces cannot be made here");
}
