//! MessagePack over a Noise stream, which only holders of the cluster secret can open, read or write.

use std::{io, sync::Arc};

use protocol::{PROTOCOL, limits::BUS_MESSAGE_BYTES};
use serde::{Serialize, de::DeserializeOwned};
use snow::{HandshakeState, StatelessTransportState};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
};

use crate::error::JoinError;

const PATTERN: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
const MAGIC: &[u8; 10] = b"realmcast\n";

const TAG_BYTES: usize = 16;
const HANDSHAKE_BYTES: usize = 32 + TAG_BYTES;

/// What a Noise message can hold, less its tag and the byte that says whether more follows.
const PIECE_BYTES: usize = u16::MAX as usize - TAG_BYTES - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandshakeRole {
    Dialler,
    Listener,
}

impl HandshakeRole {
    pub(crate) fn other(self) -> Self {
        if self == Self::Dialler { Self::Listener } else { Self::Dialler }
    }

    fn start(self, key: &[u8; 32], prologue: &[u8]) -> Result<HandshakeState, snow::Error> {
        let builder = snow::Builder::new(PATTERN.parse()?).psk(0, key)?.prologue(prologue)?;
        if self == Self::Dialler { builder.build_initiator() } else { builder.build_responder() }
    }
}

pub(crate) struct NoiseReader {
    /// The same at both ends, and at no other connection's.
    hash: Vec<u8>,
    stream: BufReader<OwnedReadHalf>,
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
}

pub(crate) struct NoiseWriter {
    stream: OwnedWriteHalf,
    /// Sealed, and not yet taken by the socket.
    unsent: Vec<u8>,
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
}

pub(crate) async fn handshake(
    mut stream: TcpStream,
    role: HandshakeRole,
    key: &[u8; 32],
) -> Result<(NoiseReader, NoiseWriter), JoinError> {
    stream.set_nodelay(true)?;
    // Every release opens with these 14 bytes, so that any two can name each other's protocol.
    let greeting = [&MAGIC[..], &PROTOCOL.to_be_bytes(), &PROTOCOL.to_be_bytes()].concat();
    stream.write_all(&greeting).await?;
    let mut magic = [0; MAGIC.len()];
    if stream.read_exact(&mut magic).await.is_err() || magic != *MAGIC {
        return Err(JoinError::NotABus);
    }
    let theirs = stream.read_u32().await? as u16;
    if theirs != PROTOCOL {
        return Err(JoinError::OtherProtocol(theirs));
    }

    let mut noise = role.start(key, &greeting).expect("the pattern and its key are valid");
    let mut message = [0; HANDSHAKE_BYTES];
    for speaker in [HandshakeRole::Dialler, HandshakeRole::Listener] {
        if speaker == role {
            noise.write_message(&[], &mut message).map_err(io::Error::other)?;
            stream.write_all(&message).await?;
        } else {
            // A listener with another secret cannot read the first message, and hangs up.
            stream.read_exact(&mut message).await.map_err(|_| JoinError::WrongSecret)?;
            noise.read_message(&message, &mut []).map_err(|_| JoinError::WrongSecret)?;
        }
    }
    let hash = noise.get_handshake_hash().to_vec();
    let cipher = Arc::new(noise.into_stateless_transport_mode().map_err(io::Error::other)?);
    let (read, write) = stream.into_split();
    let writer = NoiseWriter { stream: write, unsent: vec![], cipher: cipher.clone(), nonce: 0 };
    Ok((NoiseReader { hash, stream: BufReader::new(read), cipher, nonce: 0 }, writer))
}

impl NoiseReader {
    /// What the end in `role` signs. The two differ, so that neither can echo the other's proof.
    pub(crate) fn challenge(&self, role: HandshakeRole) -> Vec<u8> {
        [&self.hash[..], &[role as u8]].concat()
    }

    pub(crate) async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut message = Vec::new();
        loop {
            let mut sealed = vec![0; self.stream.read_u16().await?.into()];
            self.stream.read_exact(&mut sealed).await?;
            let start = message.len();
            message.resize(start + sealed.len(), 0);
            let length = self.cipher.read_message(self.nonce, &sealed, &mut message[start..]);
            message.truncate(start + length.map_err(io::Error::other)?);
            self.nonce += 1;
            let more_follows = message.pop() == Some(1);
            if message.len() > BUS_MESSAGE_BYTES {
                return Err(io::Error::other("the peer sent a message over the size limit"));
            }
            if !more_follows {
                return rmp_serde::from_slice(&message).map_err(io::Error::other);
            }
        }
    }
}

impl NoiseWriter {
    pub(crate) async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.seal(message)?;
        self.stream.write_all(&std::mem::take(&mut self.unsent)).await
    }

    /// Sends without waiting, and says whether all has gone. The rest goes with the next message.
    pub(crate) fn try_send(&mut self, message: &impl Serialize) -> io::Result<bool> {
        self.seal(message)?;
        let taken = self.stream.try_write(&self.unsent).unwrap_or(0);
        self.unsent.drain(..taken);
        Ok(self.unsent.is_empty())
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.unsent.is_empty()
    }

    fn seal(&mut self, message: &impl Serialize) -> io::Result<()> {
        let message = rmp_serde::to_vec_named(message).map_err(io::Error::other)?;
        let mut pieces = message.chunks(PIECE_BYTES).peekable();
        while let Some(piece) = pieces.next() {
            let plain = [piece, &[u8::from(pieces.peek().is_some())]].concat();
            let mut frame = vec![0; 2 + plain.len() + TAG_BYTES];
            let length = self.cipher.write_message(self.nonce, &plain, &mut frame[2..]);
            frame[..2].copy_from_slice(&(length.map_err(io::Error::other)? as u16).to_be_bytes());
            self.nonce += 1;
            self.unsent.append(&mut frame);
        }
        Ok(())
    }
}
