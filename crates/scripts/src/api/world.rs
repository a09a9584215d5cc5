//! `world`: a script's orders. A mistake that the pack shows is an error at the script's line.

use std::{collections::BTreeMap, time::Duration};

use content::{Pack, Shape, Task};
use glam::Vec2;
use mlua::{Error, FromLuaMulti, Result, Value};
use protocol::{
    ZoneId,
    limits::{CHAT_CHARACTERS, TRADE_LOTS},
    play::{Goods, Lot, inert_line},
    script::Order,
};
use serde::Deserialize;

use super::Library;
use crate::{cues::Who, data::to_json, definition::position};

/// How long a spawned monster may stay, in seconds.
const STAYS: std::ops::RangeInclusive<f64> = 1.0..=1800.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Gift {
    gold: u32,
    experience: u32,
    items: BTreeMap<String, u16>,
}

fn point(x: f32, z: f32) -> Result<Vec2> {
    Some(Vec2::new(x, z))
        .filter(|point| point.is_finite())
        .ok_or_else(|| Error::runtime("a place is two finite numbers"))
}

fn skill(pack: &Pack, id: &str) -> Result<u8> {
    Ok(position("skill", id, pack.skills.ids())? as u8)
}

impl Library<'_> {
    fn order<A: FromLuaMulti>(
        &self,
        name: &str,
        make: impl Fn(&Pack, A) -> Result<Order> + 'static,
    ) -> Result<()> {
        self.add(name, move |_, reach, arguments| {
            reach.count_deed()?;
            let pack = reach
                .pack
                .as_ref()
                .ok_or_else(|| Error::runtime("no world runs on this engine"))?;
            let order = make(pack, arguments)?;
            reach.orders.borrow_mut().push(order);
            Ok(())
        })
    }
}

pub(super) fn furnish(world: &Library) -> Result<()> {
    world.order("cast", |pack, (who, id, target): (Who, String, Option<Who>)| {
        Ok(Order::Cast {
            zone: who.zone,
            monster: who.id,
            skill: skill(pack, &id)?,
            target: target.map(|target| target.id),
        })
    })?;
    world.order("walk", |_, (who, x, z): (Who, f32, f32)| {
        Ok(Order::Walk { zone: who.zone, monster: who.id, to: point(x, z)? })
    })?;
    world.order("strike", |pack, (source, id, victim): (Who, String, Who)| {
        match source.zone == victim.zone {
            true => Ok(Order::Strike {
                zone: source.zone,
                source: source.id,
                skill: skill(pack, &id)?,
                victim: victim.id,
            }),
            false => Err(Error::runtime("the two are in different zones")),
        }
    })?;
    world.order("blast", |pack, (source, id, x, z): (Who, String, f32, f32)| {
        let skill = skill(pack, &id)?;
        match pack.skills[skill].shape {
            Shape::Circle { .. } => {
                Ok(Order::Blast { zone: source.zone, source: source.id, skill, at: point(x, z)? })
            }
            _ => Err(Error::runtime(format!("the skill \"{id}\" is not a circle"))),
        }
    })?;
    world.order("spawn", |pack, (zone, id, x, z, seconds): (u16, String, f32, f32, f64)| {
        if !STAYS.contains(&seconds) {
            return Err(Error::runtime("a monster stays for 1 to 1800 seconds"));
        }
        let kind = position("monster", &id, pack.monsters.ids())? as u8;
        let ticks = protocol::ticks_in(Duration::from_secs_f64(seconds));
        Ok(Order::Spawn { zone: ZoneId(zone), kind, at: point(x, z)?, ticks })
    })?;
    world.order("announce", |_, (zone, text): (u16, String)| {
        Ok(Order::Announce { zone: ZoneId(zone), text: inert_line(&text, CHAT_CHARACTERS) })
    })?;
    world.order("say", |_, (who, text): (Who, String)| {
        Ok(Order::Say { zone: who.zone, near: who.id, text: inert_line(&text, CHAT_CHARACTERS) })
    })?;
    world.order("tell", |_, (who, text): (Who, String)| {
        Ok(Order::Tell { character: who.player()?, text: inert_line(&text, CHAT_CHARACTERS) })
    })?;
    world.order("advance", |pack, (who, step): (Who, String)| {
        let objectives = pack.quests.items().iter().flat_map(|quest| &quest.objectives);
        let steps = objectives.filter_map(|objective| match &objective.task {
            Task::Step(step) => Some(step.clone()),
            _ => None,
        });
        position("quest step", &step, &steps.collect::<Vec<_>>())?;
        Ok(Order::Advance { character: who.player()?, step })
    })?;
    world.order("grant", |pack, (who, gift): (Who, Value)| {
        let Gift { gold, experience, items } =
            serde_json::from_value(to_json(&gift)?).map_err(Error::runtime)?;
        if items.len() > TRADE_LOTS || items.values().any(|count| *count == 0) {
            return Err(Error::runtime(format!(
                "a grant holds up to {TRADE_LOTS} kinds of item, and at least 1 of each"
            )));
        }
        items.keys().try_for_each(|item| position("item", item, pack.items.ids()).map(drop))?;
        let items =
            items.into_iter().map(|(item, count)| Lot { item, count: count.into() }).collect();
        Ok(Order::Grant {
            character: who.player()?,
            goods: Goods { gold: gold.into(), items },
            experience: experience.into(),
        })
    })
}
