//! One script's Luau state, with its limits.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use mlua::{Error, Lua, LuaOptions, StdLib, Value, VmState};
use protocol::play::sanitize_line;

/// Processor time for one call into a script. Waiting for the bus does not count.
const TIME_LIMIT: Duration = Duration::from_millis(100);
const MEMORY_BYTES: usize = 16 << 20;

/// Luau truncates long chunk names, so errors carry this short one until `locate` replaces it.
const CHUNK: &str = "script";

/// These survive Luau's own sandbox, and reach files, the clock or other code.
const REMOVED: [&str; 7] =
    ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

/// Why a call into a script did not complete. The message begins with the file and the line.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ScriptError {
    #[error("{0}")]
    Runtime(String),
    /// It exceeded a limit, and must not run again.
    #[error("{0}; the script is disabled until its file changes")]
    LimitExceeded(String),
}

pub(crate) struct Sandbox {
    lua: Lua,
    file: String,
    timer: Rc<CallTimer>,
}

/// When the current call began, by the wall clock and by this thread's processor time.
struct CallTimer {
    began: Cell<Instant>,
    began_cpu: Cell<Duration>,
    has_expired: Cell<bool>,
}

impl CallTimer {
    /// Luau calls this at every loop iteration and function call.
    fn interrupt(&self, lua: &Lua) -> mlua::Result<VmState> {
        // The wall clock is far cheaper to read, and never behind the thread's.
        if self.began.get().elapsed() <= TIME_LIMIT
            || telemetry::thread_cpu_time() - self.began_cpu.get() <= TIME_LIMIT
        {
            return Ok(VmState::Continue);
        }
        self.has_expired.set(true);
        let line_at = |level| lua.inspect_stack(level, |frame| frame.current_line()).flatten();
        let line = (0..3).find_map(line_at).map(|line| format!(":{line}")).unwrap_or_default();
        Err(Error::runtime(format!("{CHUNK}{line}: it ran for more than {TIME_LIMIT:?}")))
    }
}

impl Sandbox {
    /// `add_globals` sets the globals that the script may read and not change.
    pub(crate) fn new(
        file: &str,
        add_globals: impl FnOnce(&Lua) -> mlua::Result<()>,
    ) -> mlua::Result<Self> {
        let libraries = StdLib::TABLE
            | StdLib::STRING
            | StdLib::UTF8
            | StdLib::BIT
            | StdLib::MATH
            | StdLib::BUFFER
            | StdLib::VECTOR
            | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        REMOVED.into_iter().try_for_each(|name| lua.globals().raw_remove(name))?;
        add_globals(&lua)?;
        lua.sandbox(true)?;
        // Luau would otherwise read `state.count` once, as it does `math.pi`.
        lua.set_compiler(mlua::chunk::Compiler::new().add_mutable_global("state"));
        lua.set_memory_limit(MEMORY_BYTES)?;
        let timer = Rc::new(CallTimer {
            began: Cell::new(Instant::now()),
            began_cpu: Cell::default(),
            has_expired: Cell::new(false),
        });
        let watched = timer.clone();
        lua.set_interrupt(move |lua| watched.interrupt(lua));
        Ok(Self { lua, file: file.to_owned(), timer })
    }

    /// Does something that may run the script's code.
    pub(crate) fn run<T>(
        &self,
        work: impl FnOnce(&Lua) -> mlua::Result<T>,
    ) -> Result<T, ScriptError> {
        self.timer.began.set(Instant::now());
        self.timer.began_cpu.set(telemetry::thread_cpu_time());
        let exceeded = match (work(&self.lua), self.timer.has_expired.take()) {
            (Ok(result), false) => return Ok(result),
            (Ok(_), true) => format!("{}: it ran for more than {TIME_LIMIT:?}", self.file),
            (Err(error), true) => self.locate(&error),
            (Err(error), false) if matches!(root_cause(&error), Error::MemoryError(_)) => {
                format!("{}: it took more than {} MiB", self.file, MEMORY_BYTES >> 20)
            }
            (Err(error), false) => return Err(ScriptError::Runtime(self.locate(&error))),
        };
        Err(ScriptError::LimitExceeded(exceeded))
    }

    /// An error as one line that begins with the file, and with the line if there is one.
    fn locate(&self, error: &Error) -> String {
        let message = match root_cause(error) {
            Error::SyntaxError { message, .. } | Error::RuntimeError(message) => message.clone(),
            other => other.to_string(),
        };
        let message = sanitize_line(message.lines().next().unwrap_or_default(), 300);
        if let Some(rest) = message.strip_prefix(CHUNK).filter(|rest| rest.starts_with(':')) {
            return format!("{}{rest}", self.file);
        }
        let whole = error.to_string();
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let line: Option<u32> = whole.split(&format!("{CHUNK}:")).skip(1).find_map(number);
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {message}", self.file)
    }
}

/// Runs a file's text, and gives what it returns. It is never taken for bytecode.
pub(crate) fn evaluate(lua: &Lua, text: &str) -> mlua::Result<Value> {
    lua.load(text).set_name(format!("={CHUNK}")).set_mode(mlua::chunk::ChunkMode::Text).call(())
}

fn root_cause(error: &Error) -> &Error {
    match error {
        Error::CallbackError { cause, .. } | Error::WithContext { cause, .. } => root_cause(cause),
        error => error,
    }
}
