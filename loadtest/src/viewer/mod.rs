//! A player without a browser: it speaks WebRTC, plays, and measures the picture.

mod connect;
mod gauge;
mod queue;
mod script;

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{
    api,
    channel::{ToPage, ViewSettings},
};
use str0m::{
    Event, IceConnectionState, Input, Output, Rtc,
    channel::ChannelId,
    net::{Protocol, Receive},
};
use tokio::net::UdpSocket;
use tokio_util::sync::CancellationToken;

pub(crate) use self::queue::Queue;
use self::{
    connect::{Connection, connect},
    gauge::Gauge,
    queue::RETRY_INTERVAL,
    script::Script,
};
use crate::{Client, TestError, results::Sample};

/// How long a viewer waits for its first picture.
const FIRST_PICTURE_TIMEOUT: Duration = Duration::from_secs(15);

/// How often it tells the node what it holds, as the page does.
const CONTROLS_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct ViewerPlan {
    pub(crate) class: String,
    pub(crate) zone: Option<u16>,
    pub(crate) settings: ViewSettings,
    pub(crate) seed: u64,
    /// How long it plays once it has a place.
    pub(crate) stay: Option<Duration>,
    /// Without decoding, a viewer still counts frames and freezes, and cannot time its input.
    pub(crate) decodes: bool,
    pub(crate) record: Option<PathBuf>,
}

pub(crate) fn failed(error: impl ToString) -> TestError {
    TestError::Stream(error.to_string())
}

/// Waits for a place, and plays until its stay ends or `leave` is cancelled. What it measures is
/// added to `sample`.
pub(crate) async fn watch(
    client: &Client,
    plan: ViewerPlan,
    sample: Arc<Mutex<Sample>>,
    queue: &Queue,
    leave: &CancellationToken,
) -> Result<(), TestError> {
    let guest: api::Guest =
        client.post("testing/guests", &api::NewGuest { class: Some(plan.class.clone()) }).await?;
    let client = client.with_token(guest.token.parse().map_err(failed)?);
    let mut waiting = None;
    let Connection { rtc, socket, address, channel } = loop {
        match connect(&client, &plan).await {
            Err(TestError::Refused(problem)) if problem.code == "full" => {}
            outcome => break outcome?,
        }
        waiting.get_or_insert_with(|| queue.enter());
        if leave.run_until_cancelled(tokio::time::sleep(RETRY_INTERVAL)).await.is_none() {
            sample.lock().viewers_queued += 1;
            return Ok(());
        }
    };
    let has_waited = waiting.take().is_some();

    let (script, gauge) = (Script::new(plan.seed), Gauge::new(&plan, sample.clone())?);
    let mut viewer = Viewer { rtc, socket, address, channel, script, gauge };
    let stay = plan.stay.unwrap_or(Duration::MAX);
    let outcome = leave.run_until_cancelled(tokio::time::timeout(stay, viewer.play())).await;
    if viewer.rtc.close().is_ok() {
        _ = viewer.drain();
    }
    // A place that came too late for a picture is as good as none.
    if outcome.is_none() && has_waited && !viewer.gauge.has_picture() {
        sample.lock().viewers_queued += 1;
    }
    outcome.and_then(Result::ok).unwrap_or(Ok(()))
}

struct Viewer {
    rtc: Rtc,
    socket: UdpSocket,
    address: SocketAddr,
    channel: ChannelId,
    script: Script,
    gauge: Gauge,
}

impl Viewer {
    /// Returns only with an error.
    async fn play(&mut self) -> Result<(), TestError> {
        let (started, mut buffer) = (Instant::now(), [0; 2048]);
        let mut next_controls = started;
        loop {
            let wake_at = self.drain()?.min(next_controls);
            let received =
                tokio::time::timeout_at(wake_at.into(), self.socket.recv_from(&mut buffer)).await;
            let now = Instant::now();
            let datagram = received.ok().and_then(Result::ok).and_then(|(length, from)| {
                Receive::new(Protocol::Udp, from, self.address, &buffer[..length]).ok()
            });
            self.rtc
                .handle_input(
                    datagram.map_or(Input::Timeout(now), |datagram| Input::Receive(now, datagram)),
                )
                .map_err(failed)?;
            if now >= next_controls {
                // An uneven rhythm keeps inputs from falling at one point of the frame interval.
                next_controls =
                    now + CONTROLS_INTERVAL.mul_f32(0.7 + 0.3 * self.script.random.f32());
                self.drain()?;
                self.send_controls(now);
                self.gauge.keep_time(now);
                if !self.gauge.has_picture() && now.duration_since(started) > FIRST_PICTURE_TIMEOUT
                {
                    return Err(failed(
                        "no picture came; UDP to the node's --media or --announce address must be open",
                    ));
                }
            }
        }
    }

    fn send_controls(&mut self, now: Instant) {
        let Some(mut channel) = self.rtc.channel(self.channel).filter(|_| self.gauge.has_picture())
        else {
            return;
        };
        let (message, is_probe) = self.script.next();
        let sent =
            channel.write(false, &serde_json::to_vec(&message).expect("messages are plain data"));
        if is_probe && matches!(sent, Ok(true)) {
            self.gauge.expect_turn(now);
        }
    }

    /// Handles all that the connection has to give, and returns when it next needs the time.
    fn drain(&mut self) -> Result<Instant, TestError> {
        loop {
            match self.rtc.poll_output().map_err(failed)? {
                Output::Timeout(at) => return Ok(at),
                Output::Transmit(transmit) => {
                    _ = self.socket.try_send_to(&transmit.contents, transmit.destination)
                }
                Output::Event(Event::MediaData(media)) if media.params.spec().codec.is_video() => {
                    if !self.gauge.take_frame(&media, Instant::now())? {
                        let writer = self.rtc.writer(media.mid);
                        _ = writer.map(|mut writer| {
                            writer.request_keyframe(None, str0m::media::KeyframeRequestKind::Pli)
                        });
                    }
                }
                Output::Event(Event::ChannelData(message)) => {
                    if let Ok(ToPage::Closed { reason }) = serde_json::from_slice(&message.data) {
                        return Err(failed(format!("the node closed the stream: {reason:?}")));
                    }
                }
                Output::Event(
                    Event::Closed
                    | Event::IceConnectionStateChange(IceConnectionState::Disconnected),
                ) => {
                    return Err(failed("the connection to the node was lost"));
                }
                Output::Event(_) => {}
            }
        }
    }
}
