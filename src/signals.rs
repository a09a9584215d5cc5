//! Ctrl-C and SIGTERM.

use std::{io, time::Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub(crate) struct ShutdownSignals {
    /// Ctrl-C, which asks for a prompt shutdown. A second one ends the process at once.
    pub(crate) interrupted: CancellationToken,
    /// That, or SIGTERM, which leaves time to move players away.
    pub(crate) shutdown: CancellationToken,
}

impl ShutdownSignals {
    pub(crate) fn watch() -> io::Result<Self> {
        let interrupted = CancellationToken::new();
        let shutdown = interrupted.child_token();
        for (kind, token) in [
            (SignalKind::interrupt(), interrupted.clone()),
            (SignalKind::terminate(), shutdown.clone()),
        ] {
            let mut signals = signal(kind)?;
            tokio::spawn(async move {
                signals.recv().await;
                token.cancel();
                // A terminal and `make` can each pass on the same keypress.
                let first = Instant::now();
                while kind == SignalKind::interrupt() && signals.recv().await.is_some() {
                    if first.elapsed().as_secs() >= 1 {
                        std::process::exit(1);
                    }
                }
            });
        }
        Ok(Self { interrupted, shutdown })
    }
}
