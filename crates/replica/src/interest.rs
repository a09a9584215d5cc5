//! Which regions of a zone a link's sessions can see.

use glam::Vec2;
use protocol::{Cell, CellRect, limits::VIEW_METRES};
use rustc_hash::FxHashMap;

/// The union of some views' areas of interest.
#[derive(Debug)]
pub struct Interest {
    zone_metres: f32,
    views: FxHashMap<Cell, u32>,
}

impl Interest {
    pub fn new(zone_metres: f32) -> Self {
        Self { zone_metres, views: FxHashMap::default() }
    }

    /// Moves a view, whose `area` is kept here between calls, to `position`; `None` removes it.
    ///
    /// `changed` is called for each region that becomes wanted (`true`) or unwanted (`false`).
    #[inline]
    pub fn move_view(
        &mut self,
        area: &mut Option<CellRect>,
        position: Option<Vec2>,
        mut changed: impl FnMut(Cell, bool),
    ) {
        let new =
            position.map(|position| CellRect::around(position, VIEW_METRES, self.zone_metres));
        let old = std::mem::replace(area, new);
        if old == new {
            return;
        }
        let only_in = |one: Option<CellRect>, other: Option<CellRect>| {
            one.into_iter()
                .flat_map(CellRect::cells)
                .filter(move |cell| !other.is_some_and(|other| other.contains(*cell)))
        };
        for cell in only_in(new, old) {
            let views = self.views.entry(cell).or_default();
            *views += 1;
            if *views == 1 {
                changed(cell, true);
            }
        }
        for cell in only_in(old, new) {
            match self.views.get_mut(&cell) {
                Some(views @ 2..) => *views -= 1,
                _ => {
                    self.views.remove(&cell);
                    changed(cell, false);
                }
            }
        }
    }
}
