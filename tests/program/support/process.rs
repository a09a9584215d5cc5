//! The built program, run as a person or a script would run it.

use std::{
    env,
    io::{Read, Write, stderr},
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use parking_lot::Mutex;
pub(crate) use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::{
    arguments::{Arguments, args},
    text::{capture, regex},
    wait::{DEADLINE, until_some, until_some_within},
};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_realmcast");

pub(crate) const FREE_PORTS: [&str; 4] = ["--listen", "127.0.0.1:0", "--bus", "127.0.0.1:0"];

/// How much of an output or a log a failure shows.
const TAIL_BYTES: usize = 8000;

/// Environment variables, by name and value.
pub(crate) type Variables<'a> = &'a [(&'a str, &'a str)];

/// Runs the program to its end.
#[track_caller]
pub(crate) fn run(arguments: impl Arguments) -> Finished {
    Process::start(arguments).wait()
}

#[track_caller]
pub(crate) fn run_with(arguments: impl Arguments, variables: Variables) -> Finished {
    Process::start_with(arguments, variables).wait()
}

/// The `--json` result of a command that must succeed.
#[track_caller]
pub(crate) fn result_of(arguments: impl Arguments) -> Value {
    run(args![arguments, "--json"]).assert_exit(0).json()
}

/// The trimmed output of another program, which must succeed.
#[track_caller]
pub(crate) fn output_of(program: &str, arguments: impl Arguments) -> String {
    let output = command(program, arguments).output().unwrap();
    assert!(output.status.success(), "{program} failed:\n{}", tail(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A command for [`Process::spawn`], without the settings of whoever runs the tests.
pub(crate) fn command(program: &str, arguments: impl Arguments) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.to_args());
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("REALMCAST_") {
            command.env_remove(name);
        }
    }
    command
}

/// The path of the first of these programs that is installed. Servers lie outside an ordinary user's PATH.
pub(crate) fn installed(names: &[&str]) -> String {
    let folders = format!("{}:/usr/sbin:/sbin", env::var("PATH").unwrap_or_default());
    let mut paths = names
        .iter()
        .flat_map(|name| folders.split(':').map(move |folder| format!("{folder}/{name}")));
    let path = paths.find(|path| Path::new(path).exists());
    path.unwrap_or_else(|| panic!("{} is not on the PATH. Run ops/install-packages test", names[0]))
}

/// A running process, which is killed when it is dropped.
pub(crate) struct Process {
    /// Its first argument, such as `serve`.
    pub(crate) name: String,
    child: Mutex<Child>,
    stdout: CapturedStream,
    stderr: CapturedStream,
    _working_folder: TempDir,
}

impl Process {
    pub(crate) fn start(arguments: impl Arguments) -> Self {
        Self::start_with(arguments, &[])
    }

    pub(crate) fn start_with(arguments: impl Arguments, variables: Variables) -> Self {
        Self::spawn(command(BINARY, arguments).envs(variables.iter().copied()))
    }

    /// It runs in an empty folder, unless `command` names another.
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let working_folder = TempDir::with_prefix("realmcast-").unwrap();
        if command.get_current_dir().is_none() {
            command.current_dir(working_folder.path());
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let name = command.get_args().next().unwrap_or(command.get_program());
        let shows_logs = env::var_os("SHOW_SERVER_LOGS").is_some();
        Self {
            name: name.to_string_lossy().into_owned(),
            stdout: CapturedStream::new(child.stdout.take().unwrap(), false),
            stderr: CapturedStream::new(child.stderr.take().unwrap(), shows_logs),
            child: Mutex::new(child),
            _working_folder: working_folder,
        }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.lock().id()
    }

    /// Its standard output so far.
    pub(crate) fn output(&self) -> String {
        self.stdout.text()
    }

    /// Its standard error so far.
    pub(crate) fn log(&self) -> String {
        self.stderr.text()
    }

    /// Waits for the line that starts with `ready`.
    #[track_caller]
    pub(crate) fn ready(self) -> Self {
        until_some(&format!("{} to be ready", self.name), || {
            assert!(self.is_running(), "{} ended before it was ready", self.name);
            self.ready_line()
        });
        self
    }

    /// The HTTP address in its `ready` line.
    pub(crate) fn url(&self) -> String {
        self.ready_line().unwrap().rsplit(' ').next().unwrap().to_owned()
    }

    /// The engine id in its `ready` line.
    pub(crate) fn id(&self) -> String {
        self.ready_line().unwrap().split(' ').nth(2).unwrap().to_owned()
    }

    /// Waits for a pattern in its output, and gives what [`capture`] does.
    #[track_caller]
    pub(crate) fn wait_for_output(&self, pattern: &str) -> String {
        self.stdout.wait_for(pattern)
    }

    /// Waits for a pattern in its log, and gives what [`capture`] does.
    #[track_caller]
    pub(crate) fn wait_for_log(&self, pattern: &str) -> String {
        self.stderr.wait_for(pattern)
    }

    /// Types a line at its terminal.
    pub(crate) fn type_line(&self, line: &str) {
        writeln!(self.child.lock().stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let mut child = self.child.lock();
        // Once it has been reaped, its id may be another process's.
        if child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.status().is_none()
    }

    #[track_caller]
    pub(crate) fn wait(&self) -> Finished {
        self.wait_within(DEADLINE)
    }

    #[track_caller]
    pub(crate) fn wait_within(&self, deadline: Duration) -> Finished {
        let status =
            until_some_within(deadline, &format!("{} to exit", self.name), || self.status());
        Finished { name: self.name.clone(), status, output: self.output(), log: self.log() }
    }

    /// Presses Ctrl-C, and fails unless the process exits cleanly.
    #[track_caller]
    pub(crate) fn stop(&self) -> Finished {
        self.signal(Signal::INT);
        self.wait().assert_exit(0)
    }

    /// Ends it as a crash would.
    #[track_caller]
    pub(crate) fn kill(&self) -> Finished {
        self.signal(Signal::KILL);
        self.wait()
    }

    /// `None` until it has ended, and all that it wrote has been read.
    fn status(&self) -> Option<ExitStatus> {
        let status = self.child.lock().try_wait().unwrap();
        status.filter(|_| self.stdout.reader.is_finished() && self.stderr.reader.is_finished())
    }

    fn ready_line(&self) -> Option<String> {
        let output = self.output();
        let mut whole_lines =
            output.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole_lines
            .find(|line| line.starts_with("ready") && line.contains(" http:"))
            .map(str::to_owned)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        _ = child.kill();
        _ = child.wait();
        if thread::panicking() {
            eprintln!("--- the log of {} ---\n{}", self.name, tail(&self.stderr.bytes.lock()));
        }
    }
}

/// All that has come through a pipe.
struct CapturedStream {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl CapturedStream {
    fn new(mut pipe: impl Read + Send + 'static, is_shown: bool) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::<u8>::new()));
        let sink = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                sink.lock().extend_from_slice(&buffer[..length]);
                if is_shown {
                    _ = stderr().write_all(&buffer[..length]);
                }
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock()).into_owned()
    }

    #[track_caller]
    fn wait_for(&self, pattern: &str) -> String {
        let wanted = regex(pattern);
        let text = until_some(&format!("/{pattern}/"), || {
            Some(self.text()).filter(|text| wanted.is_match(text))
        });
        capture(&text, pattern)
    }
}

/// A process that has ended.
pub(crate) struct Finished {
    name: String,
    pub(crate) status: ExitStatus,
    pub(crate) output: String,
    pub(crate) log: String,
}

impl Finished {
    /// Its standard output, which must be exactly one JSON document.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.output) {
            Ok(result) => result,
            Err(error) => panic!("there is no result ({error}): {}", self.summary()),
        }
    }

    #[track_caller]
    pub(crate) fn assert_exit(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}", self.summary());
        self
    }

    /// It ended with `code`, no result, and one error that holds each of `words`.
    #[track_caller]
    pub(crate) fn assert_refused(&self, code: i32, words: impl Arguments) {
        let log = format!("\n{}", self.log);
        assert_eq!(self.status.code(), Some(code), "{}", self.summary());
        assert_eq!(self.output, "");
        assert_eq!(log.matches("\nerror: ").count(), 1, "not exactly one error:{log}");
        assert!(!log.contains("panicked"), "{log}");
        let message = &log[log.find("\nerror: ").unwrap()..];
        for word in words.to_args() {
            assert!(message.contains(&word), "{word:?} is not in:{message}");
        }
    }

    fn summary(&self) -> String {
        let output = tail(self.output.as_bytes());
        format!(
            "{} ended with {}:\n{output}\n{}",
            self.name,
            self.status,
            tail(self.log.as_bytes())
        )
    }
}

fn tail(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]).into_owned()
}
