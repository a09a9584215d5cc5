//! Linking what is held to the bones that hold it.

use glam::{Affine3A, Vec3};

use crate::{
    Attachment, ModelAsset, Pack, Socket,
    attachment::Grip,
    check::Checker,
    model::{Pose, rotation},
    reader::{ITEMS, MODELS, PackReader},
};

/// What rigs call the bone that holds a weapon, in lower case and without punctuation.
const RIGHT_HANDS: [&str; 4] = ["handslotr", "handright", "handr", "righthand"];

impl Pack {
    /// How a character with the model at `wearer` shows an item.
    #[inline]
    pub fn attachment(&self, item: u16, wearer: usize) -> Option<Attachment> {
        let item = self.items.items().get(usize::from(item))?;
        let socket = item.sockets.iter().find(|it| self.sockets[**it as usize].holder == wearer);
        Some(Attachment { model: item.model.as_ref()?.index(), socket: socket.copied() })
    }

    /// Finds the socket of everything that is held.
    pub(crate) fn link_attachments(&mut self, reader: &mut PackReader) {
        let ids = self.models.ids_only();
        for (holder, id) in ids.ids().iter().enumerate() {
            let mut props = std::mem::take(&mut self.models.items_mut()[holder].held_props);
            reader.entry(&MODELS, id).each("holds", &mut props, |prop, check| {
                check.resolve("model", [&mut prop.model], &ids);
                let Some(held) = self.models.get(&prop.model) else { return };
                let socket = prop.grip.socket(self, holder, held, check);
                let held = Attachment { model: prop.model.index(), socket: self.add(socket) };
                self.models.items_mut()[holder].attachments.push(held);
            });
        }
        for (position, id) in self.items.ids().to_vec().iter().enumerate() {
            for wearer in self.wearers(position) {
                let item = &self.items[position];
                let Some(held) = item.model.as_ref().and_then(|it| self.models.get(it)) else {
                    break;
                };
                let is_plain_weapon =
                    item.slot == Some(protocol::play::Slot::Weapon) && held.model.clips.is_empty();
                let by_default =
                    || Grip::right_hand(&self.models[wearer]).filter(|_| is_plain_weapon);
                let Some(grip) = item.grip.clone().or_else(by_default) else { continue };
                let socket = grip.socket(self, wearer, held, &mut reader.entry(&ITEMS, id));
                let socket = self.add(socket);
                self.items.items_mut()[position].sockets.extend(socket);
            }
        }
    }

    /// The models of the classes that may wear an item.
    pub(crate) fn wearers(&self, item: usize) -> Vec<usize> {
        let classes = self.classes.items().iter().zip(0..=u8::MAX);
        let allowed = classes.filter(|(class, position)| {
            self.items[item].is_for_class(*position) && self.models.get(&class.model).is_some()
        });
        let mut models: Vec<_> = allowed.map(|(class, _)| class.model.index()).collect();
        models.sort_unstable();
        models.dedup();
        models
    }

    fn add(&mut self, socket: Option<Socket>) -> Option<u32> {
        self.sockets.push(socket?);
        Some(self.sockets.len() as u32 - 1)
    }
}

impl Grip {
    fn right_hand(holder: &ModelAsset) -> Option<Self> {
        let plain = |name: &str| name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
        let named = |end: &&str| holder.model.skeleton.names().find(|it| plain(it).ends_with(end));
        Some(Self { bone: RIGHT_HANDS.iter().find_map(named)?.to_owned(), ..Self::default() })
    }

    fn socket(
        &self,
        pack: &Pack,
        holder: usize,
        held: &ModelAsset,
        check: &mut Checker,
    ) -> Option<Socket> {
        let check = &mut check.within("grip");
        check.ranges("at", self.at.to_array(), -100.0..=100.0, "metres");
        check.ranges("turn", self.turn.to_array(), -360.0..=360.0, "degrees");
        let asset = &pack.models[holder];
        let skeleton = &asset.model.skeleton;
        // A skeleton's first joints are its nodes.
        let Some(joint) = skeleton.node_named(&self.bone) else {
            let kind = format!("model \"{}\"'s bone", pack.models.ids()[holder]);
            check.unknown("bone", &kind, &self.bone, skeleton.names());
            return None;
        };
        let (_, into_bone) = skeleton.joints[joint];
        let from_bone = into_bone.inverse();
        // What is held keeps its own size, however the holder and its armature are scaled.
        let at_rest = asset.model.matrices(Pose::REST)[joint] * from_bone;
        let metres = at_rest.matrix3.determinant().abs().cbrt().max(1e-6) * asset.scale;
        let scale = Vec3::splat(held.scale / metres);
        let grip =
            Affine3A::from_scale_rotation_translation(scale, rotation(self.turn), self.at / metres);
        Some(Socket { holder, joint, matrix: from_bone * grip })
    }
}
