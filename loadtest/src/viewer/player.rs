//! A viewer that keeps playing while its connections come and go, as the page does.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{Signed, ticket::Ticket};

use super::{
    connect::{Connector, PeerConnection},
    meter::VideoMeter,
    session::{SessionEvent, ViewerSession},
};
use crate::{LoadTestError, error::Result};

const REJOIN_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Viewer {
    connector: Connector,
    meter: Arc<Mutex<VideoMeter>>,
    session: ViewerSession,
    /// While it looks for another stream, why it lost the last.
    loss: Option<&'static str>,
}

impl Viewer {
    pub(super) fn new(connector: Connector, peer: PeerConnection, meter: VideoMeter) -> Self {
        let meter = Arc::new(Mutex::new(meter));
        let session = ViewerSession::new(peer, &connector.plan, &meter);
        Self { connector, meter, session, loss: None }
    }

    /// Returns only with an error.
    pub(super) async fn play(&mut self) -> Result<()> {
        loop {
            match self.session.play().await? {
                SessionEvent::FirstPicture => {}
                SessionEvent::Move(ticket) => self.migrate(ticket).await,
                SessionEvent::Lost(why) => {
                    self.session.close();
                    self.loss = Some(why);
                    self.rejoin(self.connector.plan.reconnect_timeout).await?;
                    self.meter.lock().stats.lock().counts.reconnections += 1;
                }
            }
        }
    }

    /// The old connection plays on until the new one has a picture.
    async fn migrate(&mut self, ticket: Signed<Ticket>) {
        let Self { connector, meter, session, .. } = self;
        let new = async {
            let peer = connector.connect(ticket).await.ok()?;
            let mut next = ViewerSession::new(peer, &connector.plan, meter);
            matches!(next.play().await, Ok(SessionEvent::FirstPicture)).then_some(next)
        };
        let old = async {
            _ = session.play().await;
            std::future::pending().await
        };
        let next: Option<ViewerSession> = tokio::select! {
            next = new => next,
            never = old => never,
        };
        if let Some(next) = next {
            std::mem::replace(session, next).close();
            meter.lock().stats.lock().counts.moves += 1;
        }
    }

    /// Gets another stream, if it has lost its own.
    pub(super) async fn rejoin(&mut self, timeout: Duration) -> Result<()> {
        let Some(why) = self.loss else { return Ok(()) };
        let deadline = Instant::now() + timeout;
        let peer = loop {
            // The test's field lasts only as long as its world, in which the session would still be.
            match self.connector.join(None).await {
                Ok(peer) => break peer,
                Err(error) if Instant::now() > deadline => {
                    return Err(LoadTestError::stream(format!("{why}, and then {error}")));
                }
                Err(_) => tokio::time::sleep(REJOIN_INTERVAL).await,
            }
            self.meter.lock().advance(Instant::now());
        };
        self.session = ViewerSession::new(peer, &self.connector.plan, &self.meter);
        self.loss = None;
        Ok(())
    }

    /// Says whether it ever had a picture.
    pub(super) fn leave(mut self) -> bool {
        self.session.close();
        self.meter.lock().last_frame.is_some()
    }
}
