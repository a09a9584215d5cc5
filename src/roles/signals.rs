//! Ctrl-C and SIGTERM.

use std::{io, time::Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub(super) struct Signals {
    /// Ctrl-C, which asks for a prompt end. A second one ends the process at once.
    pub(super) interrupted: CancellationToken,
    /// That, or SIGTERM, which leaves time to move players away.
    pub(super) ending: CancellationToken,
}

impl Signals {
    pub(super) fn watch() -> io::Result<Self> {
        let interrupted = CancellationToken::new();
        let ending = interrupted.child_token();
        for (kind, token) in [
            (SignalKind::interrupt(), interrupted.clone()),
            (SignalKind::terminate(), ending.clone()),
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
        Ok(Self { interrupted, ending })
    }
}

/// A token that Ctrl-C or SIGTERM cancels.
pub(crate) fn interruption() -> io::Result<CancellationToken> {
    Ok(Signals::watch()?.ending)
}
