//! A player without a browser: it speaks WebRTC, plays, and measures the picture.

mod connect;
mod jitter_buffer;
mod meter;
mod plan;
mod player;
mod queue;
mod script;
mod session;

use std::{sync::Arc, time::Duration};

use api_client::{ApiError, Client};
use parking_lot::Mutex;
use protocol::api;
use tokio_util::sync::CancellationToken;

pub(crate) use self::{plan::ViewerPlan, queue::QueueCounter};
use self::{player::Viewer, queue::RETRY_INTERVAL};
use crate::{LoadTestError, results::PlayerStats};

/// Waits to be admitted, and plays until its time is up or `leave` is cancelled. What it measures is
/// added to `stats`.
pub(crate) async fn watch(
    client: &Client,
    plan: ViewerPlan,
    stats: Arc<Mutex<PlayerStats>>,
    queue: &QueueCounter,
    leave: &CancellationToken,
) -> Result<(), LoadTestError> {
    let guest: api::Guest =
        client.post("testing/guests", &api::NewGuest { class: Some(plan.class.clone()) }).await?;
    let client = client.with_token(guest.token.parse().map_err(LoadTestError::stream)?);
    let mut waiting = None;
    let connection = loop {
        match connect::join(&client, &plan, plan.zone).await {
            Err(LoadTestError::Api(ApiError::Refused(problem))) if problem.code == "full" => {}
            outcome => break outcome?,
        }
        waiting.get_or_insert_with(|| queue.enter());
        if leave.run_until_cancelled(tokio::time::sleep(RETRY_INTERVAL)).await.is_none() {
            stats.lock().counts.viewers_queued += 1;
            return Ok(());
        }
    };
    let has_waited = waiting.take().is_some();
    let play_time = plan.play_time.unwrap_or(Duration::MAX);
    let mut viewer = Viewer::new(client, plan, stats.clone(), connection)?;
    let outcome = leave.run_until_cancelled(tokio::time::timeout(play_time, viewer.play())).await;
    let is_cut_short = outcome.is_none();
    let outcome = match outcome {
        Some(Ok(outcome)) => outcome,
        Some(Err(_)) => Ok(()),
        None => viewer.finish().await,
    };
    let had_picture = viewer.leave();
    // Being admitted too late for a picture counts as still queued.
    if is_cut_short && has_waited && !had_picture {
        stats.lock().counts.viewers_queued += 1;
    }
    outcome
}
