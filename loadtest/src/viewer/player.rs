//! A viewer that keeps playing while its connections come and go, as the page does.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use api_client::Client;
use parking_lot::Mutex;
use protocol::{Signed, ticket::Ticket};

use super::{
    ViewerPlan,
    connect::{self, Connection},
    meter::VideoMeter,
    session::{SessionEvent, ViewerSession},
};
use crate::{LoadTestError, results::PlayerStats};

const REJOIN_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Viewer {
    connector: Connector,
    session: ViewerSession,
    /// While it looks for another stream, why it lost the last.
    loss: Option<&'static str>,
}

/// What each of a viewer's connections is made from.
struct Connector {
    client: Client,
    plan: ViewerPlan,
    stats: Arc<Mutex<PlayerStats>>,
    meter: Arc<Mutex<VideoMeter>>,
    began: Instant,
}

impl Connector {
    fn session(&self, connection: Connection) -> ViewerSession {
        ViewerSession::new(connection, &self.plan, self.meter.clone(), self.began)
    }

    /// The new node's session, once it shows a picture.
    async fn migrate(&self, ticket: Signed<Ticket>) -> Option<ViewerSession> {
        let mut next = self.session(connect::connect(&self.client, &self.plan, ticket).await.ok()?);
        matches!(next.play().await, Ok(SessionEvent::FirstPicture)).then_some(next)
    }

    async fn rejoin(&self, why: &str) -> Result<ViewerSession, LoadTestError> {
        let deadline = Instant::now() + self.plan.reconnect_timeout;
        loop {
            // The test's field lasts only as long as its world, in which the session would still be.
            match connect::join(&self.client, &self.plan, None).await {
                Ok(connection) => return Ok(self.session(connection)),
                Err(error) if Instant::now() > deadline => {
                    return Err(LoadTestError::stream(format!("{why}, and then {error}")));
                }
                Err(_) => tokio::time::sleep(REJOIN_INTERVAL).await,
            }
            self.meter.lock().advance(Instant::now());
        }
    }
}

impl Viewer {
    pub(super) fn new(
        client: Client,
        plan: ViewerPlan,
        stats: Arc<Mutex<PlayerStats>>,
        connection: Connection,
    ) -> Result<Self, LoadTestError> {
        let began = Instant::now();
        let meter = Arc::new(Mutex::new(VideoMeter::new(&plan, stats.clone(), began)?));
        let connector = Connector { client, plan, stats, meter, began };
        Ok(Self { session: connector.session(connection), connector, loss: None })
    }

    /// Returns only with an error.
    pub(super) async fn play(&mut self) -> Result<(), LoadTestError> {
        loop {
            match self.session.play().await? {
                SessionEvent::FirstPicture => {}
                SessionEvent::Move(ticket) => self.migrate(ticket).await,
                SessionEvent::Lost(why) => {
                    self.session.close();
                    self.loss = Some(why);
                    self.session = self.connector.rejoin(why).await?;
                    self.loss = None;
                    self.connector.stats.lock().counts.reconnections += 1;
                }
            }
        }
    }

    /// The old connection plays on until the new one has a picture.
    async fn migrate(&mut self, ticket: Signed<Ticket>) {
        let old = async {
            _ = self.session.play().await;
            std::future::pending().await
        };
        let next = tokio::select! {
            next = self.connector.migrate(ticket) => next,
            never = old => never,
        };
        if let Some(next) = next {
            std::mem::replace(&mut self.session, next).close();
            self.connector.stats.lock().counts.moves += 1;
        }
    }

    /// Fails if the viewer has lost its stream and is not back, unless it gets back now.
    pub(super) async fn finish(&mut self) -> Result<(), LoadTestError> {
        let Some(why) = self.loss else { return Ok(()) };
        self.connector.plan.reconnect_timeout = crate::bots::ANSWER_TIMEOUT;
        self.session = self.connector.rejoin(why).await?;
        Ok(())
    }

    /// Says whether it ever had a picture.
    pub(super) fn leave(mut self) -> bool {
        self.session.close();
        self.connector.meter.lock().has_picture()
    }
}
