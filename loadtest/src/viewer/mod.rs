//! A player without a browser: it speaks WebRTC, plays, and measures the picture.

mod assembler;
mod connect;
mod gauge;
mod h264;
mod player;
mod queue;
mod script;
mod session;

use std::{path::PathBuf, sync::Arc, time::Duration};

use api_client::{ApiError, Client};
use parking_lot::Mutex;
use protocol::{api, channel::ViewSettings};
use tokio_util::sync::CancellationToken;

pub(crate) use self::queue::Queue;
use self::{player::Player, queue::RETRY_INTERVAL};
use crate::{LinkPlan, LoadTestError, results::Sample};

pub(crate) struct ViewerPlan {
    pub(crate) class: String,
    pub(crate) zone: Option<u16>,
    pub(crate) settings: ViewSettings,
    pub(crate) link: LinkPlan,
    pub(crate) seed: u64,
    /// How long it tries to come back after losing its node or its world.
    pub(crate) patience: Duration,
    /// How long it plays once it has a place.
    pub(crate) stay: Option<Duration>,
    /// Without decoding, a viewer still counts frames and freezes, and cannot time its input.
    pub(crate) decodes: bool,
    pub(crate) record: Option<PathBuf>,
}

/// Waits for a place, and plays until its stay ends or `leave` is cancelled. What it measures is
/// added to `sample`.
pub(crate) async fn watch(
    client: &Client,
    plan: ViewerPlan,
    sample: Arc<Mutex<Sample>>,
    queue: &Queue,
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
            sample.lock().viewers_queued += 1;
            return Ok(());
        }
    };
    let has_waited = waiting.take().is_some();
    let stay = plan.stay.unwrap_or(Duration::MAX);
    let mut player = Player::new(client, plan, sample.clone(), connection)?;
    let outcome = leave.run_until_cancelled(tokio::time::timeout(stay, player.play())).await;
    let is_cut_short = outcome.is_none();
    let outcome = match outcome {
        Some(Ok(outcome)) => outcome,
        Some(Err(_)) => Ok(()),
        None => player.finish().await,
    };
    let had_picture = player.leave();
    // A place that came too late for a picture is as good as none.
    if is_cut_short && has_waited && !had_picture {
        sample.lock().viewers_queued += 1;
    }
    outcome
}
