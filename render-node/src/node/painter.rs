//! The thread that draws every view, each at its own point of the frame interval.
//!
//! Spreading the views out lets one be encoded while the next is drawn, and keeps their packets
//! from leaving in one burst.

use std::{
    io,
    sync::{Arc, atomic::Ordering},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{budget::Budget, encoding::Drawn, view::View};
use crate::{Canvas, EncoderSettings, Passes, Renderer, Scene, Size, Viewpoint};

const INTERVAL: Duration = Duration::from_nanos(1_000_000_000 / EncoderSettings::FPS as u64);

/// RTP's clock for video.
const TIMESTAMPS_PER_SECOND: f64 = 90_000.0;

#[derive(Default)]
struct Easels {
    views: Vec<Arc<View>>,
    stopping: bool,
}

type Shared = Arc<(Mutex<Easels>, Condvar)>;

pub(super) struct Painter {
    shared: Shared,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Painter {
    pub(super) fn spawn(renderer: Renderer, budget: Budget) -> io::Result<Self> {
        let shared = Shared::default();
        let for_thread = shared.clone();
        let thread = std::thread::Builder::new()
            .name("render".into())
            .spawn(move || run(renderer, budget, &for_thread))?;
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

fn run(mut renderer: Renderer, budget: Budget, shared: &Shared) {
    let mut round = Instant::now();
    loop {
        let mut easels = shared.0.lock();
        shared.1.wait_while(&mut easels, |easels| easels.views.is_empty() && !easels.stopping);
        if easels.stopping {
            return;
        }
        let views = easels.views.clone();
        drop(easels);
        // Up to one interval of lateness is made up. Frames that are later than that are never drawn.
        round = round.max(Instant::now() - INTERVAL);
        for (view, place) in views.iter().zip(0..) {
            std::thread::sleep(
                (round + INTERVAL * place / views.len() as u32)
                    .saturating_duration_since(Instant::now()),
            );
            if view.is_live.load(Ordering::Relaxed) {
                paint(&mut renderer, view, budget, views.len());
            }
        }
        round += INTERVAL;
    }
}

fn paint(renderer: &mut Renderer, view: &View, budget: Budget, views: usize) {
    let now = Instant::now();
    let timestamp = (now.duration_since(view.opened).as_secs_f64() * TIMESTAMPS_PER_SECOND) as u64;
    let mut player = view.player.lock();
    let (settings, (yaw, zoom)) = (player.settings, player.camera(now));
    let quality = settings.quality.or(budget.quality());
    let size = Size::new(settings.width, settings.height).fitted(budget.pixels(views, quality));
    let viewpoint = Viewpoint { seat: view.seat, size, yaw, zoom, target: player.target };
    let scene = if settings.color_bars {
        Some(Scene::color_bars(size))
    } else {
        Scene::compose(&view.connection.replica(), &viewpoint, now)
    };
    let Some(scene) = scene else { return };
    player.remember(&scene, timestamp as u32);
    drop(player);

    let (mut canvas, passes) = (view.canvas.lock(), Passes::of(quality, settings.motion_blur));
    canvas.take_if(|canvas: &mut Canvas| !canvas.suits(size, passes));
    let picture =
        renderer.draw(canvas.get_or_insert_with(|| renderer.canvas(size, passes)), &scene);
    view.feed.offer(picture.map(|picture| Drawn { picture, quality, started: now, timestamp }));
}
