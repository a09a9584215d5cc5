//! The thread that draws every view, each at its own point of the frame interval.
//!
//! Spreading the views out lets one be encoded while the next is drawn, and keeps their packets
//! from leaving in one burst.

use std::{
    io,
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant, SystemTime},
};

use parking_lot::{Condvar, Mutex};
use protocol::cost::{FRAME_INTERVAL, FRAMES_PER_SECOND};

use super::view::View;
use crate::Renderer;

#[derive(Default)]
struct Views {
    views: Vec<Arc<View>>,
    stopping: bool,
}

type Shared = Arc<(Mutex<Views>, Condvar)>;

pub(super) struct Painter {
    shared: Shared,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Painter {
    pub(super) fn spawn(renderer: Renderer) -> io::Result<Self> {
        let shared = Shared::default();
        let for_thread = shared.clone();
        let thread = std::thread::Builder::new()
            .name("render".into())
            .spawn(move || run(renderer, &for_thread))?;
        Ok(Self { shared, thread: Mutex::new(Some(thread)) })
    }

    pub(super) fn add(&self, view: Arc<View>) {
        self.shared.0.lock().views.push(view);
        self.shared.1.notify_one();
    }

    pub(super) fn remove(&self, view: &Arc<View>) {
        self.shared.0.lock().views.retain(|other| !Arc::ptr_eq(other, view));
    }

    pub(super) fn views(&self) -> Vec<Arc<View>> {
        self.shared.0.lock().views.clone()
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.thread.lock().as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(super) fn stop(&self) {
        self.shared.0.lock().stopping = true;
        self.shared.1.notify_one();
        _ = self.thread.lock().take().map(JoinHandle::join);
    }
}

/// Each frame of a round in order: how far into it, and whether it is its view's second.
fn turns(views: &[Arc<View>]) -> Vec<(Duration, bool, &View)> {
    let (mut turns, half) = (Vec::new(), FRAME_INTERVAL / 2);
    for (view, place) in views.iter().zip(0..) {
        let (offset, settings) =
            (FRAME_INTERVAL * place / views.len() as u32, view.player.lock().settings);
        if view.pace.lock().mode(&settings).fps > FRAMES_PER_SECOND {
            let first = offset.checked_sub(half).unwrap_or(offset);
            turns.extend([(first, false, &**view), (first + half, true, view)]);
        } else {
            turns.push((offset, false, view));
        }
    }
    turns.sort_by_key(|(offset, ..)| *offset);
    turns
}

fn run(mut renderer: Renderer, shared: &Shared) {
    let (start, since_1970) =
        (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
    let mut round = start;
    loop {
        let mut guard = shared.0.lock();
        shared.1.wait_while(&mut guard, |shared| shared.views.is_empty() && !shared.stopping);
        if guard.stopping {
            return;
        }
        let views = guard.views.clone();
        drop(guard);
        // A round that is a whole interval late is never drawn.
        round += FRAME_INTERVAL * (round.elapsed().as_nanos() / FRAME_INTERVAL.as_nanos()) as u32;
        let slot = ((since_1970 + (round - start)).as_nanos() / FRAME_INTERVAL.as_nanos()) as u64;
        for (offset, is_second, view) in turns(&views) {
            let due = round + offset;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            view.easel.lock().paint(&mut renderer, view, (slot, is_second), due);
        }
        round += FRAME_INTERVAL;
    }
}
