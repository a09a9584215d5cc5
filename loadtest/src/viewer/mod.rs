//! A player without a browser: it speaks WebRTC, plays, and measures the picture.

mod connect;
mod jitter_buffer;
mod meter;
mod player;
mod script;
mod session;

use std::{sync::Arc, time::Duration};

use api_client::{ApiError, Client};
use parking_lot::Mutex;
use protocol::api;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub(crate) use self::connect::ViewerPlan;
use self::{connect::Connector, meter::VideoMeter, player::Viewer};
use crate::{LoadTestError, bots::ANSWER_TIMEOUT, error::Result, results::PlayerStats};

/// Asking this often keeps a position in the orchestrator's queue.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// What all of a test's viewers share.
#[derive(Clone, Default)]
pub(crate) struct ViewerGroup {
    pub(crate) stats: Arc<Mutex<PlayerStats>>,
    pub(crate) leave: CancellationToken,
    /// Each viewer who is waiting to be admitted holds a weak reference to this.
    queue: Arc<()>,
}

impl ViewerGroup {
    pub(crate) fn queued(&self) -> usize {
        Arc::weak_count(&self.queue)
    }

    /// One viewer waits to be admitted, and plays until its time is up or `leave` is cancelled.
    pub(crate) async fn play(&self, client: &Client, plan: ViewerPlan) -> Result<()> {
        let Self { stats, leave, queue } = self;
        let request = api::NewGuest { class: Some(plan.class.clone()) };
        let guest: api::Guest = client.post("testing/guests", &request).await?;
        let client = client.with_token(guest.token.parse().map_err(LoadTestError::stream)?);
        let connector = Connector { client, plan };
        let mut waiting = None;
        let connection = loop {
            match connector.join(connector.plan.zone).await {
                Err(LoadTestError::Api(ApiError::Refused(problem))) if problem.code == "full" => {}
                outcome => break outcome?,
            }
            waiting.get_or_insert_with(|| Arc::downgrade(queue));
            if leave.run_until_cancelled(sleep(RETRY_INTERVAL)).await.is_none() {
                stats.lock().counts.viewers_queued += 1;
                return Ok(());
            }
        };
        let has_waited = waiting.take().is_some();
        let play_time = connector.plan.play_time.unwrap_or(Duration::MAX);
        let meter = VideoMeter::new(&connector.plan, stats.clone())?;
        let mut viewer = Viewer::new(connector, connection, meter);
        let outcome = leave.run_until_cancelled(timeout(play_time, viewer.play())).await;
        let is_cut_short = outcome.is_none();
        let outcome = match outcome {
            Some(played) => played.unwrap_or(Ok(())),
            // A viewer that is without a stream at the end fails, unless it gets one back now.
            None => viewer.rejoin(ANSWER_TIMEOUT).await,
        };
        let had_picture = viewer.leave();
        // Being admitted too late for a picture counts as still queued.
        if is_cut_short && has_waited && !had_picture {
            stats.lock().counts.viewers_queued += 1;
        }
        outcome
    }
}
