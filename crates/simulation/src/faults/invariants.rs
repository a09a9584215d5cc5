//! What must hold, whatever goes wrong.

use std::collections::BTreeSet;

use game_server::SeatKey;
use glam::Vec3Swizzles;
use protocol::{CellRect, RegionPosition, limits::VIEW_METRES};

use crate::{
    Simulation,
    setup::{ZONE, character_at},
};

/// The error is the invariant that did not hold.
pub(super) type Checked<T = ()> = Result<T, String>;

pub(super) fn ensure(holds: bool, violation: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(violation()) }
}

/// After every tick.
pub(super) fn always(simulation: &mut Simulation, seats: &[SeatKey]) -> Checked {
    let store = &simulation.store;
    if let Some(save) = &store.contradiction {
        return Err(format!("a save contradicts what is stored: {save}"));
    }
    let mut items = BTreeSet::new();
    for (item, _) in store.characters.values().flat_map(|(stored, _)| &stored.items) {
        ensure(items.insert(item), || format!("the item {item:?} has two owners"))?;
    }
    for &(link, seat) in seats {
        let replica = &simulation.replicas[link.0 as usize];
        let Some((avatar, _)) = replica.at_seat(seat) else { continue };
        let (stored, revision) = &store.characters[&character_at((link, seat))];
        let shown = avatar.sheet();
        // A sheet that is loaded, and not saved, has the sequence 0.
        let is_stored = shown.revision <= *revision || shown.revision.1 == 0;
        let is_kept = shown.kills <= stored.totals.kills && shown.trades <= stored.totals.trades;
        let is_exact = shown.revision != *revision || shown.gold == stored.totals.gold;
        ensure(is_stored && is_kept && is_exact, || {
            format!("{} was told what is not stored: {shown:?}", stored.name)
        })?;
    }
    let mut names = BTreeSet::new();
    for one in simulation.realm.entities(ZONE) {
        ensure(one.position.is_finite(), || format!("{:?} is nowhere", one.id))?;
        if let Some(name) = one.appearance.name {
            ensure(names.insert(name.clone()), || format!("{name} is in the world twice"))?;
        }
    }
    Ok(())
}

/// Once the world is quiet, each player sees all that is near them as it is, and nothing that is not.
pub(super) fn replicas_agree(simulation: &mut Simulation, seats: &[SeatKey]) -> Checked {
    let entities = simulation.realm.entities(ZONE);
    for &(link, seat) in seats {
        let view = simulation.replicas[link.0 as usize].at_seat(seat);
        let (avatar, zone) = view.ok_or_else(|| format!("{seat:?} has no view"))?;
        let area =
            CellRect::around(avatar.position().xz(), VIEW_METRES, avatar.layout.space.metres());
        let name = &avatar.attached.name;
        for one in &entities {
            let (cell, spot) = RegionPosition::of(one.position);
            let seen = zone.get(one.id).map(|seen| (seen.position(), seen.status));
            let is_seen = !area.contains(cell) || seen == Some((spot.within(cell), one.status));
            ensure(is_seen, || format!("{name} sees {one:?} as {seen:?}"))?;
            let is_predicted =
                one.id != avatar.attached.entity || one.position == avatar.position();
            ensure(is_predicted, || format!("{name} is predicted to be where they are not"))?;
        }
        let ghost = zone.entities().find(|seen| entities.iter().all(|one| one.id != seen.id));
        ensure(ghost.is_none(), || format!("{name} sees {ghost:?}, which is gone"))?;
    }
    Ok(())
}
