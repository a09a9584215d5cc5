//! Instances on the device, and turning actors into them.

use bytemuck::{Pod, Zeroable};
use content::model::Pose;
use glam::{Quat, Vec3};

use super::{
    pool::{Block, Pool},
    poses::{NONE, PoseBlock, PoseStore},
};
use crate::{
    assets::Assets,
    scene::{Actor, CrowdMember},
};

/// It mirrors `Instance` in `shaders/culling.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Instance {
    pub(super) position: Vec3,
    pub(super) scale: f32,
    pub(super) rotation: [f32; 4],
    pub(super) extra: Vec3,
    pub(super) id: u32,
    pub(super) flags: u32,
    pub(super) mesh: u32,
    pub(super) pose: u32,
    pub(super) socket: u32,
    pub(super) holder_pose: u32,
    pub(super) padding: [u32; 3],
}

impl Instance {
    pub(super) const IS_MOVING: u32 = 1;
    pub(super) const IN_CROWD: u32 = 2;
    pub(super) const IS_PROP: u32 = 4;
    pub(super) const GIVES_WAY: u32 = 8;

    pub(super) fn rigid(mesh: u32, position: Vec3, rotation: Quat, scale: f32) -> Self {
        let rotation = rotation.to_array();
        Self {
            position,
            scale,
            rotation,
            mesh,
            pose: NONE,
            socket: NONE,
            holder_pose: NONE,
            ..Self::zeroed()
        }
    }
}

/// Some actors, with their poses.
pub(super) struct ActorBlock {
    pub(super) instances: Block,
    _poses: PoseBlock,
}

pub(super) struct ActorBuilder<'a> {
    assets: &'a Assets,
    store: &'a mut PoseStore,
    first_mesh: u32,
    /// Each with its position in `poses`, if it has one.
    instances: Vec<(Instance, Option<u32>)>,
    poses: Vec<(usize, Pose)>,
}

impl<'a> ActorBuilder<'a> {
    pub(super) fn new(assets: &'a Assets, store: &'a mut PoseStore, first_mesh: u32) -> Self {
        Self { assets, store, first_mesh, instances: Vec::new(), poses: Vec::new() }
    }

    pub(super) fn add_member(&mut self, member: &CrowdMember) {
        let instance = self.add(&member.actor);
        instance.extra = member.velocity;
        instance.id = member.id;
        instance.flags |= Instance::IN_CROWD;
    }

    pub(super) fn add(&mut self, actor: &Actor) -> &mut Instance {
        let posed_model =
            actor.socket.map_or(actor.model, |it| self.assets.sockets[it as usize].holder);
        // Gear follows its wearer, and so shares that one's pose.
        let pose = self.store.rig_of(posed_model).map(|rig| {
            if self.poses.last() != Some(&(rig, actor.pose)) {
                self.poses.push((rig, actor.pose));
            }
            self.poses.len() as u32 - 1
        });
        let mesh = self.first_mesh + actor.model as u32;
        let instance = Instance {
            flags: Instance::IS_MOVING | u32::from((actor.flash * 255.0) as u8) << 24,
            pose: self.store.at_rest(actor.model),
            socket: actor.socket.unwrap_or(NONE),
            ..Instance::rigid(mesh, actor.position, actor.rotation, actor.scale)
        };
        &mut self.instances.push_mut((instance, pose)).0
    }

    pub(super) fn finish(self, pool: &mut Pool<Instance>) -> ActorBlock {
        let poses = self.store.add(&self.poses);
        let instances = self.instances.into_iter().map(|(instance, pose)| {
            match pose.map(|own| poses.requests.range.start + own) {
                None => instance,
                Some(pose) if instance.socket == NONE => Instance { pose, ..instance },
                Some(holder_pose) => Instance { holder_pose, ..instance },
            }
        });
        ActorBlock { instances: pool.add(&instances.collect::<Vec<_>>()), _poses: poses }
    }
}
