//! A player who speaks the API and the data channel with no page, so that the page is free to change.

use std::{
    collections::HashMap,
    net::UdpSocket,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender, TryRecvError},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::{Value, json};
use str0m::{
    Candidate, Event, Input, Output, Rtc,
    change::SdpAnswer,
    channel::ChannelId,
    media::{Direction, MediaKind},
    net::{Protocol, Receive},
};

use super::{
    values::ValueExt,
    visitor::{Visitor, small_stream},
    wait::until_some,
};

/// How long the connection waits for a packet before it looks at its timers and its outbox.
const RECEIVE_TIMEOUT: Duration = Duration::from_millis(5);

/// The latest message of each type.
type Inbox = Arc<Mutex<HashMap<String, Value>>>;

/// It falls silent when it is dropped.
pub(crate) struct GameClient {
    inbox: Inbox,
    outbox: Sender<Value>,
    last_command: i64,
}

impl GameClient {
    /// Enters the world as the visitor's `character`, or without one as the account's first.
    pub(crate) fn enter(visitor: &Visitor) -> Self {
        let connection = PeerConnection::open(visitor);
        let inbox = Inbox::default();
        let received = Arc::clone(&inbox);
        let (outbox, to_send) = mpsc::channel();
        thread::spawn(move || connection.run(&received, &to_send));
        let mut client = Self { inbox, outbox, last_command: 0 };
        client.last_command = client.latest("hud")["confirmed"].integer();
        client
    }

    /// The latest message of a type, once there is one.
    #[track_caller]
    pub(crate) fn latest(&self, message_type: &str) -> Value {
        self.wait_for(message_type, |_| true)
    }

    /// The latest message of a type, once it `fits`.
    #[track_caller]
    pub(crate) fn wait_for(&self, message_type: &str, fits: impl Fn(&Value) -> bool) -> Value {
        until_some(&format!("a fitting {message_type:?} message"), || {
            let message = self.inbox.lock().get(message_type).cloned()?;
            fits(&message).then_some(message)
        })
    }

    pub(crate) fn send(&self, message: Value) {
        self.outbox.send(message).unwrap();
    }

    /// Returns once the world has confirmed it.
    #[track_caller]
    pub(crate) fn command(&mut self, command: Value) {
        self.last_command += 1;
        let id = self.last_command;
        self.send(json!({ "type": "command", "id": id, "command": command }));
        self.wait_for("hud", |hud| hud["confirmed"].integer() >= id);
    }
}

struct PeerConnection {
    rtc: Rtc,
    socket: UdpSocket,
    channel: ChannelId,
}

impl PeerConnection {
    fn open(visitor: &Visitor) -> Self {
        let ticket = visitor.ticket(&visitor.character);
        let mut config = Rtc::builder().set_rtp_mode(true).clear_codecs().enable_opus(true, false);
        config.codec_config().add_h264(108.into(), Some(109.into()), true, 0x42e01f);
        let mut rtc = config.build(Instant::now());
        let mut changes = rtc.sdp_api();
        changes.add_media(MediaKind::Video, Direction::RecvOnly, None, None, None);
        changes.add_media(MediaKind::Audio, Direction::RecvOnly, None, None, None);
        let channel = changes.add_channel("game".into());
        let (offer, pending) = changes.apply().unwrap();
        let body =
            json!({ "ticket": ticket, "offer": offer.to_sdp_string(), "settings": small_stream() });
        let connection = visitor.api().post("connections", body).assert_status(201);
        let answer = connection["answer"].text();

        // The node is on this machine, so its addresses are ours too.
        let candidates = answer
            .lines()
            .filter_map(|line| Candidate::from_sdp_string(line.strip_prefix("a=")?).ok());
        let node = candidates.map(|candidate| candidate.addr()).find(|address| address.is_ipv4());
        let socket = UdpSocket::bind((node.unwrap().ip(), 0)).unwrap();
        socket.set_read_timeout(Some(RECEIVE_TIMEOUT)).unwrap();
        rtc.add_local_candidate(Candidate::host(socket.local_addr().unwrap(), "udp").unwrap());
        rtc.sdp_api().accept_answer(pending, SdpAnswer::from_sdp_string(answer).unwrap()).unwrap();
        Self { rtc, socket, channel }
    }

    /// Returns when the client is dropped.
    fn run(mut self, inbox: &Inbox, outbox: &Receiver<Value>) {
        let local = self.socket.local_addr().unwrap();
        let mut buffer = [0; 2048];
        loop {
            if self.drain(inbox) <= Instant::now() {
                self.rtc.handle_input(Input::Timeout(Instant::now())).unwrap();
                self.drain(inbox);
            }
            if let Ok((length, source)) = self.socket.recv_from(&mut buffer)
                && let Ok(packet) = Receive::new(Protocol::Udp, source, local, &buffer[..length])
            {
                self.rtc.handle_input(Input::Receive(Instant::now(), packet)).unwrap();
                self.drain(inbox);
            }
            match outbox.try_recv() {
                Ok(message) => {
                    let mut channel = self.rtc.channel(self.channel).expect("the channel is open");
                    assert!(channel.write(false, message.to_string().as_bytes()).unwrap());
                }
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return,
            }
        }
    }

    /// Handles all that the connection has to give, and returns when it next needs the time.
    fn drain(&mut self, inbox: &Inbox) -> Instant {
        loop {
            match self.rtc.poll_output().unwrap() {
                Output::Timeout(due) => return due,
                Output::Transmit(packet) => {
                    _ = self.socket.send_to(&packet.contents, packet.destination);
                }
                Output::Event(Event::ChannelData(received)) => {
                    let message: Value = serde_json::from_slice(&received.data).unwrap();
                    let message_type = message["type"].text().to_owned();
                    inbox.lock().insert(message_type, message);
                }
                Output::Event(_) => {}
            }
        }
    }
}
