//! Game modes, as a view shows them.

use std::time::Instant;

use content::ZoneLayout;
use glam::Vec2;
use replica::{Avatar, Snapshot};

use crate::compose::{ComposedScene, HoldPolicy, HoldState, Viewpoint, compose};

/// Gives the view of a zone that has a mode of its own. Any other is part of the role-playing game.
pub type ModeViewFactory = fn(&ZoneLayout) -> Option<Box<dyn ModeView>>;

/// What one player sees and hears of the zone that they are in. It decides nothing of the game.
pub trait ModeView: Send {
    /// `None` if the seat is not in the snapshot.
    fn compose(
        &mut self,
        snapshot: &Snapshot,
        viewpoint: &Viewpoint,
        now: Instant,
        policy: HoldPolicy,
    ) -> Option<ComposedScene>;

    /// Where its camera always points, if the player cannot turn it.
    fn fixed_yaw(&self) -> Option<f32> {
        None
    }

    /// A HUD of its own for the page, in place of the target, the NPCs and the map.
    fn hud(&self, _avatar: &Avatar) -> Option<serde_json::Value> {
        None
    }

    /// Starts the sounds of its own since the last call: each by its position in the pack, and with
    /// its offset from a listener who faces north.
    fn play_sounds(&mut self, _avatar: &Avatar, _play: &mut dyn FnMut(usize, Vec2)) {}
}

#[derive(Default)]
pub(crate) struct RolePlayingView(HoldState);

impl ModeView for RolePlayingView {
    fn compose(
        &mut self,
        snapshot: &Snapshot,
        viewpoint: &Viewpoint,
        now: Instant,
        policy: HoldPolicy,
    ) -> Option<ComposedScene> {
        compose(snapshot, viewpoint, now, policy, &mut self.0)
    }
}
