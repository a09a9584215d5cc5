//! `world`: a script's orders. Ids are checked against the pack, so a typo fails at its line.

use std::{collections::BTreeMap, time::Duration};

use content::{Pack, QuestTask, SkillShape};
use glam::Vec2;
use mlua::{Error, FromLuaMulti, Result, Value};
use protocol::{
    ZoneId,
    limits::{CHAT_CHARACTERS, TRADE_LOTS},
    play::{Goods, Lot, sanitize_line},
    script::ScriptOrder,
};
use serde::Deserialize;

use super::library::LuaLibrary;
use crate::{definition::index_of, events::CreatureRef, json::to_json};

/// A spawned monster's lifetime.
const SPAWN_SECONDS: std::ops::RangeInclusive<f64> = 1.0..=1800.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reward {
    gold: u32,
    experience: u32,
    items: BTreeMap<String, u16>,
}

fn point(x: f32, z: f32) -> Result<Vec2> {
    let point = Some(Vec2::new(x, z)).filter(|point| point.is_finite());
    point.ok_or_else(|| Error::runtime("a place is two finite numbers"))
}

fn skill(pack: &Pack, id: &str) -> Result<u8> {
    Ok(index_of("skill", id, pack.skills.ids())? as u8)
}

impl LuaLibrary<'_> {
    fn order<A: FromLuaMulti>(
        &self,
        name: &str,
        make: impl Fn(&Pack, A) -> Result<ScriptOrder> + 'static,
    ) -> Result<()> {
        self.add(name, move |_, context, arguments| {
            context.count_action()?;
            let Some(pack) = &context.pack else {
                return Err(Error::runtime("no world runs on this engine"));
            };
            let order = make(pack, arguments)?;
            context.orders.borrow_mut().push(order);
            Ok(())
        })
    }
}

pub(super) fn register(world: &LuaLibrary) -> Result<()> {
    world.order(
        "cast",
        |pack, (monster, id, foe): (CreatureRef, String, Option<CreatureRef>)| {
            let skill = skill(pack, &id)?;
            let target = foe.map(|foe| foe.id);
            Ok(ScriptOrder::Cast { zone: monster.zone, monster: monster.id, skill, target })
        },
    )?;
    world.order("walk", |_, (monster, x, z): (CreatureRef, f32, f32)| {
        Ok(ScriptOrder::Walk { zone: monster.zone, monster: monster.id, to: point(x, z)? })
    })?;
    world.order("strike", |pack, (source, id, victim): (CreatureRef, String, CreatureRef)| {
        if source.zone != victim.zone {
            return Err(Error::runtime("the two are in different zones"));
        }
        let skill = skill(pack, &id)?;
        Ok(ScriptOrder::Strike { zone: source.zone, source: source.id, skill, victim: victim.id })
    })?;
    world.order("blast", |pack, (source, id, x, z): (CreatureRef, String, f32, f32)| {
        let skill = skill(pack, &id)?;
        match pack.skills[skill].shape {
            SkillShape::Circle { .. } => Ok(ScriptOrder::Blast {
                zone: source.zone,
                source: source.id,
                skill,
                at: point(x, z)?,
            }),
            _ => Err(Error::runtime(format!("the skill \"{id}\" is not a circle"))),
        }
    })?;
    world.order("spawn", |pack, (zone, id, x, z, seconds): (u16, String, f32, f32, f64)| {
        if !SPAWN_SECONDS.contains(&seconds) {
            return Err(Error::runtime("a monster stays for 1 to 1800 seconds"));
        }
        let kind = index_of("monster", &id, pack.monsters.ids())? as u8;
        let ticks = protocol::ticks_in(Duration::from_secs_f64(seconds));
        Ok(ScriptOrder::Spawn { zone: ZoneId(zone), kind, at: point(x, z)?, ticks })
    })?;
    world.order("announce", |_, (zone, text): (u16, String)| {
        Ok(ScriptOrder::Announce {
            zone: ZoneId(zone),
            text: sanitize_line(&text, CHAT_CHARACTERS),
        })
    })?;
    world.order("say", |_, (near, text): (CreatureRef, String)| {
        Ok(ScriptOrder::Say {
            zone: near.zone,
            near: near.id,
            text: sanitize_line(&text, CHAT_CHARACTERS),
        })
    })?;
    world.order("tell", |_, (player, text): (CreatureRef, String)| {
        Ok(ScriptOrder::Tell {
            character: player.character()?,
            text: sanitize_line(&text, CHAT_CHARACTERS),
        })
    })?;
    world.order("advance", |pack, (player, step): (CreatureRef, String)| {
        let objectives = pack.quests.items().iter().flat_map(|quest| &quest.objectives);
        let steps = objectives.filter_map(|objective| match &objective.task {
            QuestTask::Step(step) => Some(step.clone()),
            _ => None,
        });
        index_of("quest step", &step, &steps.collect::<Vec<_>>())?;
        Ok(ScriptOrder::Advance { character: player.character()?, step })
    })?;
    world.order("grant", |pack, (player, reward): (CreatureRef, Value)| {
        let Reward { gold, experience, items } =
            serde_json::from_value(to_json(&reward)?).map_err(Error::runtime)?;
        if items.len() > TRADE_LOTS || items.values().any(|count| *count == 0) {
            return Err(Error::runtime(format!(
                "a grant holds up to {TRADE_LOTS} kinds of item, and at least 1 of each"
            )));
        }
        items.keys().try_for_each(|item| index_of("item", item, pack.items.ids()).map(drop))?;
        let items =
            items.into_iter().map(|(item, count)| Lot { item, count: count.into() }).collect();
        let goods = Goods { gold: gold.into(), items };
        Ok(ScriptOrder::Grant {
            character: player.character()?,
            goods,
            experience: experience.into(),
        })
    })
}
