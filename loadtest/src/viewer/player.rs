//! A viewer that keeps playing while its connections come and go, as the page does.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use api_client::Client;
use parking_lot::Mutex;
use protocol::{Signed, calls::world::Ticket};

use super::{
    ViewerPlan,
    connect::{self, Connection},
    gauge::Gauge,
    session::{Pause, Session},
};
use crate::{LoadTestError, results::Sample};

const REJOIN_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Player {
    way: Way,
    session: Session,
    /// While it looks for another stream, why it lost the last.
    loss: Option<&'static str>,
}

/// What each of a viewer's connections is made from.
struct Way {
    client: Client,
    plan: ViewerPlan,
    sample: Arc<Mutex<Sample>>,
    gauge: Arc<Mutex<Gauge>>,
    began: Instant,
}

impl Way {
    fn session(&self, connection: Connection) -> Session {
        Session::new(connection, &self.plan, self.gauge.clone(), self.began)
    }

    /// The new node's session, once it shows a picture.
    async fn follow(&self, ticket: Signed<Ticket>) -> Option<Session> {
        let mut next = self.session(connect::connect(&self.client, &self.plan, ticket).await.ok()?);
        matches!(next.play().await, Ok(Pause::FirstPicture)).then_some(next)
    }

    async fn rejoin(&self, why: &str) -> Result<Session, LoadTestError> {
        let deadline = Instant::now() + self.plan.patience;
        loop {
            // The test's field lasts only as long as its world, in which the session would still be.
            match connect::join(&self.client, &self.plan, None).await {
                Ok(connection) => return Ok(self.session(connection)),
                Err(error) if Instant::now() > deadline => {
                    return Err(LoadTestError::stream(format!("{why}, and then {error}")));
                }
                Err(_) => tokio::time::sleep(REJOIN_INTERVAL).await,
            }
            self.gauge.lock().keep_time(Instant::now());
        }
    }
}

impl Player {
    pub(super) fn new(
        client: Client,
        plan: ViewerPlan,
        sample: Arc<Mutex<Sample>>,
        connection: Connection,
    ) -> Result<Self, LoadTestError> {
        let began = Instant::now();
        let gauge = Arc::new(Mutex::new(Gauge::new(&plan, sample.clone(), began)?));
        let way = Way { client, plan, sample, gauge, began };
        Ok(Self { session: way.session(connection), way, loss: None })
    }

    /// Returns only with an error.
    pub(super) async fn play(&mut self) -> Result<(), LoadTestError> {
        loop {
            match self.session.play().await? {
                Pause::FirstPicture => {}
                Pause::Move(ticket) => self.follow(ticket).await,
                Pause::Lost(why) => {
                    self.session.hang_up();
                    self.loss = Some(why);
                    self.session = self.way.rejoin(why).await?;
                    self.loss = None;
                    self.way.sample.lock().reconnections += 1;
                }
            }
        }
    }

    /// The old connection plays on until the new one has a picture.
    async fn follow(&mut self, ticket: Signed<Ticket>) {
        let old = async {
            _ = self.session.play().await;
            std::future::pending().await
        };
        let next = tokio::select! {
            next = self.way.follow(ticket) => next,
            never = old => never,
        };
        if let Some(next) = next {
            std::mem::replace(&mut self.session, next).hang_up();
            self.way.sample.lock().moves += 1;
        }
    }

    /// Fails if the viewer has lost its stream and is not back, unless it gets back now.
    pub(super) async fn finish(&mut self) -> Result<(), LoadTestError> {
        let Some(why) = self.loss else { return Ok(()) };
        self.way.plan.patience = crate::bots::ANSWER_LIMIT;
        self.session = self.way.rejoin(why).await?;
        Ok(())
    }

    /// Says whether it ever had a picture.
    pub(super) fn leave(mut self) -> bool {
        self.session.hang_up();
        self.way.gauge.lock().has_picture()
    }
}
