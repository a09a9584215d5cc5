//! Recording a realm's inputs, and replaying them.
//!
//! A recording is a line of magic, then MessagePack: a header with the content pack, and one frame
//! for each tick. Fields go by name, so that a later version can add some and still read this one's.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::Path,
    sync::Arc,
    thread::JoinHandle,
};

use content::{Pack, PackFiles, Problems};
use crossbeam_channel::{Sender, bounded};
use protocol::Tick;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Realm, tick::TickInput};
use crate::sim::mode::ModeFactory;

const MAGIC: &[u8] = b"realmcast recording 1\n";

/// Ticks between two hashes of the state, which cost as much as a tenth of a tick.
const HASH_TICKS: u32 = 32;

/// Ticks that may wait for the disk. If it falls further behind, the recording ends there.
const WAITING_FRAMES: usize = 1024;

#[derive(Serialize, Deserialize)]
struct Header {
    pack: ByteBuf,
    seed: u64,
    tick: Tick,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    input: TickInput,
    hash: Option<u64>,
}

/// Writes a recording from a thread of its own, so that a tick never waits for the disk.
pub(crate) struct Recorder {
    frames: Option<Sender<Frame>>,
    writer: JoinHandle<()>,
}

impl Recorder {
    /// Fails if `path` exists, so that an earlier recording is never lost.
    pub(crate) fn create(path: &Path, pack: &Pack, seed: u64, tick: Tick) -> io::Result<Self> {
        let mut file = BufWriter::new(File::create_new(path)?);
        file.write_all(MAGIC)?;
        write(&mut file, &Header { pack: pack.archive().to_vec().into(), seed, tick })?;
        let (frames, waiting) = bounded::<Frame>(WAITING_FRAMES);
        let writer = std::thread::Builder::new().name("recorder".into()).spawn(move || {
            let written = waiting.iter().try_for_each(|frame| {
                write(&mut file, &frame)?;
                if frame.hash.is_some() { file.flush() } else { Ok(()) }
            });
            if let Err(error) = written {
                tracing::error!(%error, "the recording cannot be written, and ends here");
            }
        })?;
        Ok(Self { frames: Some(frames), writer })
    }

    /// Records the input of the tick that `realm` has just run.
    pub(crate) fn record(&mut self, input: TickInput, realm: &mut Realm, is_last: bool) {
        let hash =
            (is_last || realm.tick().is_turn_of::<HASH_TICKS>(0)).then(|| realm.state_hash());
        if self.frames.take_if(|frames| frames.try_send(Frame { input, hash }).is_err()).is_some() {
            tracing::error!("the disk is not keeping up with the recording, which ends here");
        }
    }

    pub(crate) fn finish(self) {
        drop(self.frames);
        _ = self.writer.join();
    }
}

fn write(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    rmp_serde::encode::write_named(file, value).map_err(io::Error::other)
}

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("it is not a recording of this version; `realmcast serve --record FILE` makes one")]
    NotARecording,
    #[error("it is damaged after {0} ticks")]
    Damaged(u64),
    #[error("it ends before its first state hash, so there is nothing to compare")]
    TooShort,
    #[error("its content pack is broken:\n{0}")]
    Pack(#[from] Problems),
}

#[derive(Debug, Serialize)]
pub struct Replay {
    pub ticks: u64,
    /// Whether every recorded hash came out again.
    pub matches: bool,
    /// Ticks from the start to the first hash that did not.
    pub first_mismatch: Option<u64>,
    pub state_hash: String,
    /// The file ends within a tick, as it does after a crash.
    pub cut_short: bool,
}

pub fn replay(path: &Path, modes: ModeFactory) -> Result<Replay, RecordingError> {
    let mut file = BufReader::new(File::open(path)?);
    let mut magic = [0; MAGIC.len()];
    if file.read_exact(&mut magic).is_err() || magic != MAGIC {
        return Err(RecordingError::NotARecording);
    }
    let header: Header = rmp_serde::from_read(&mut file).map_err(|_| RecordingError::Damaged(0))?;
    let pack = Pack::load(&PackFiles::from_archive(&header.pack).map_err(Problems::from)?)?;
    let mut realm = Realm::new(Arc::new(pack), modes, header.seed, header.tick);
    let mut ticks = 0;
    let mut hashes = 0;
    let mut first_mismatch = None;
    let mut cut_short = false;
    while !file.fill_buf()?.is_empty() {
        let Ok(frame) = rmp_serde::from_read::<_, Frame>(&mut file) else {
            cut_short = file.fill_buf()?.is_empty();
            if cut_short { break } else { return Err(RecordingError::Damaged(ticks)) }
        };
        realm.step(&frame.input);
        ticks += 1;
        hashes += u64::from(frame.hash.is_some());
        if first_mismatch.is_none() && frame.hash.is_some_and(|hash| hash != realm.state_hash()) {
            first_mismatch = Some(ticks);
        }
    }
    if hashes == 0 {
        return Err(RecordingError::TooShort);
    }
    let state_hash = format!("{:016x}", realm.state_hash());
    Ok(Replay { ticks, matches: first_mismatch.is_none(), first_mismatch, state_hash, cut_short })
}
