//! Whether a player is still there.

use std::time::{Duration, Instant};

use protocol::channel::{FromPage, ToPage};

use super::PageChannel;

/// How long before the end a player is warned, unless that is over half of all that they have.
const WARNING: Duration = Duration::from_secs(60);

pub(super) struct IdleTimer {
    timeout: Duration,
    active: Instant,
    is_warned: bool,
    /// The camera's last yaw and zoom.
    camera: Option<(f32, f32)>,
}

impl IdleTimer {
    pub(super) fn new(timeout: Duration, now: Instant) -> Self {
        Self { timeout, active: now, is_warned: false, camera: None }
    }

    /// What a page sends by itself, such as its window's size, is no sign of its player.
    pub(super) fn handle_message(&mut self, message: &FromPage, now: Instant) {
        let is_activity = match message {
            FromPage::Controls(held) => {
                let camera = (held.yaw, held.zoom);
                let has_looked = self.camera.replace(camera).is_some_and(|last| last != camera);
                has_looked || held.walk != [0.0; 2] || !held.skills.is_empty()
            }
            FromPage::Settings(_) | FromPage::Hidden { .. } | FromPage::Share { .. } => false,
            _ => true,
        };
        if is_activity {
            self.active = now;
        }
    }

    pub(super) fn has_expired(&self, now: Instant) -> bool {
        now.saturating_duration_since(self.active) >= self.timeout
    }

    /// Gives or withdraws the warning.
    pub(super) fn warn(&mut self, page: &mut impl PageChannel, now: Instant) {
        let left = self.timeout.saturating_sub(now.saturating_duration_since(self.active));
        let is_near = left <= WARNING.min(self.timeout / 2);
        let seconds_left = is_near.then(|| left.as_secs_f32().ceil() as u32);
        if is_near != self.is_warned && page.try_send(|| ToPage::Idle { seconds_left }) {
            self.is_warned = is_near;
        }
    }
}

#[cfg(test)]
mod tests {
    use protocol::channel::Controls;

    use super::*;

    struct RecordingChannel(Vec<ToPage>);

    impl PageChannel for RecordingChannel {
        fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool {
            self.0.push(message());
            true
        }
    }

    #[test]
    fn only_the_player_puts_off_the_end_of_which_they_are_warned_a_minute_before() {
        let start = Instant::now();
        let mut page = RecordingChannel(Vec::new());
        let mut timer = IdleTimer::new(Duration::from_secs(600), start);

        let end = (0..2000).find(|second| {
            let now = start + Duration::from_secs(*second);
            let walk = if *second == 570 { [0.0, 1.0] } else { [0.0; 2] };
            timer
                .handle_message(&FromPage::Controls(Controls { walk, ..Controls::default() }), now);
            timer.warn(&mut page, now);
            timer.has_expired(now)
        });

        assert_eq!(end, Some(1170));
        assert_eq!(
            page.0,
            [Some(60), None, Some(60)].map(|seconds_left| ToPage::Idle { seconds_left })
        );
    }
}
