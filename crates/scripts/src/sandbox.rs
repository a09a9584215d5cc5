//! One script's Luau state, with its limits.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use mlua::{Lua, LuaOptions, StdLib, Value, VmState};

/// Processor time for one call into a script. Waiting for the bus does not count.
pub(crate) const TIME: Duration = Duration::from_millis(100);
const MEMORY_BYTES: usize = 16 << 20;

/// These survive Luau's own sandbox, and reach files, the clock or other code.
const REMOVED: [&str; 7] =
    ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

/// Why a call into a script did not get to its end. The words begin with the file and the line.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{0}")]
    Mistake(String),
    /// It passed a limit, and must not run again.
    #[error("{0}; the script is disabled until its file changes")]
    Runaway(String),
}

pub(crate) struct Sandbox {
    pub(crate) lua: Lua,
    file: String,
    /// When the present call began, by the clock and by this thread's processor time.
    began: Rc<Cell<(Instant, Duration)>>,
    is_overdue: Rc<Cell<bool>>,
}

impl Sandbox {
    /// `furnish` adds the globals that the script may read and not change.
    pub(crate) fn new(
        file: &str,
        furnish: impl FnOnce(&Lua) -> mlua::Result<()>,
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
        furnish(&lua)?;
        lua.sandbox(true)?;
        // Luau would otherwise read `state.count` once, as it does `math.pi`.
        lua.set_compiler(mlua::chunk::Compiler::new().add_mutable_global("state"));
        lua.set_memory_limit(MEMORY_BYTES)?;
        let began = Rc::new(Cell::new((Instant::now(), Duration::ZERO)));
        let is_overdue = Rc::new(Cell::new(false));
        let watched = (began.clone(), is_overdue.clone());
        lua.set_interrupt(move |lua| {
            // The plain clock is far cheaper to read, and never behind the thread's.
            let (clock, processor) = watched.0.get();
            if clock.elapsed() > TIME && telemetry::thread_cpu_time() - processor > TIME {
                watched.1.set(true);
                let line = (0..3).find_map(|level| {
                    lua.inspect_stack(level, |frame| frame.current_line()).flatten()
                });
                let place = line.map(|line| format!(":{line}")).unwrap_or_default();
                return Err(mlua::Error::runtime(format!(
                    "{CHUNK}{place}: it ran for more than {TIME:?}"
                )));
            }
            Ok(VmState::Continue)
        });
        Ok(Self { lua, file: file.to_owned(), began, is_overdue })
    }

    /// Does something that may run the script's code.
    pub(crate) fn run<T>(&self, work: impl FnOnce(&Lua) -> mlua::Result<T>) -> Result<T, Fault> {
        self.began.set((Instant::now(), telemetry::thread_cpu_time()));
        match (work(&self.lua), self.is_overdue.take()) {
            (Ok(result), false) => Ok(result),
            (Ok(_), true) => {
                Err(Fault::Runaway(format!("{}: it ran for more than {TIME:?}", self.file)))
            }
            (Err(error), true) => Err(Fault::Runaway(self.locate(&error))),
            (Err(error), false) if matches!(root(&error), mlua::Error::MemoryError(_)) => {
                Err(Fault::Runaway(format!(
                    "{}: it took more than {} MiB",
                    self.file,
                    MEMORY_BYTES >> 20
                )))
            }
            (Err(error), false) => Err(Fault::Mistake(self.locate(&error))),
        }
    }

    /// An error as one line that begins with the file, and with the line if there is one.
    fn locate(&self, error: &mlua::Error) -> String {
        let message = match root(error) {
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => {
                message.clone()
            }
            other => other.to_string(),
        };
        let message = protocol::play::inert_line(message.lines().next().unwrap_or_default(), 300);
        // Luau cuts a long name short, so the chunk has a short one, which is replaced here.
        if let Some(rest) = message.strip_prefix(CHUNK).filter(|rest| rest.starts_with(':')) {
            return format!("{}{rest}", self.file);
        }
        let whole = error.to_string();
        let line = whole
            .split(&format!("{CHUNK}:"))
            .skip(1)
            .find_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok());
        format!(
            "{}{}: {message}",
            self.file,
            line.map(|line| format!(":{line}")).unwrap_or_default()
        )
    }
}

const CHUNK: &str = "script";

/// Runs a file's text, and gives what it returns. It is never taken for bytecode.
pub(crate) fn evaluate(lua: &Lua, text: &str) -> mlua::Result<Value> {
    lua.load(text).set_name(format!("={CHUNK}")).set_mode(mlua::chunk::ChunkMode::Text).call(())
}

fn root(error: &mlua::Error) -> &mlua::Error {
    match error {
        mlua::Error::CallbackError { cause, .. } | mlua::Error::WithContext { cause, .. } => {
            root(cause)
        }
        error => error,
    }
}
