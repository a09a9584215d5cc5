//! Everyone in a zone at one time, which all its views share.

use std::sync::Arc;

use glam::Vec3;

use super::Actor;

/// A view's use of a crowd.
#[derive(Clone)]
pub struct Crowd {
    /// Crowds with the same two are the same, so the renderer asks only one of them for its members.
    pub zone: u64,
    pub moment: u32,
    pub source: Arc<dyn CrowdSource>,
    /// How far the view's time is past the crowd's. Each member is moved on by its velocity.
    pub ahead_seconds: f32,
    /// Those that the scene has among its own actors, or hides: at most [`Crowd::MOST_REPLACED`].
    pub replaced: Vec<u32>,
}

impl Crowd {
    pub const MOST_REPLACED: usize = 64;
}

pub trait CrowdSource: Send + Sync {
    /// Gives each character that stands where it is `wanted`, and after it each piece of its gear.
    fn members(&self, wanted: &dyn Fn(Vec3) -> bool, add: &mut dyn FnMut(CrowdMember));
}

#[derive(Clone, Copy, Debug)]
pub struct CrowdMember {
    /// The character's, which its gear has too.
    pub id: u32,
    /// In metres a second.
    pub velocity: Vec3,
    pub actor: Actor,
}
