//! Keeping a page's HUD up to date.

use std::time::Duration;

use protocol::{
    EntityId, TICK,
    calls::world::Hud,
    channel::{SkillCard, TargetCard, ToPage},
    frame::Kind,
};
use replica::{Avatar, Mirror, Moment};

/// What a page has been told. A new one has been told nothing.
#[derive(Default)]
pub(super) struct Told {
    welcomed: bool,
    hud: Option<Hud>,
    target: Option<TargetCard>,
}

impl Told {
    /// Sends what has changed through `tell`, which says whether it could.
    pub(super) fn update(
        &mut self,
        (avatar, mirror): (&Avatar, &Mirror),
        target: Option<EntityId>,
        (now, period): (Moment, Duration),
        mut tell: impl FnMut(&ToPage) -> bool,
    ) {
        self.welcomed = self.welcomed || tell(&welcome(avatar));
        if !self.welcomed {
            return;
        }
        let hud = *avatar.hud();
        if self.hud != Some(hud) && tell(&status(avatar, now, period)) {
            self.hud = Some(hud);
            hud.notice.map(|notice| tell(&ToPage::Notice { text: notice.to_string() }));
        }
        let target = target.and_then(|target| card(avatar, mirror, target));
        if self.target != target && tell(&ToPage::Target { target: target.clone() }) {
            self.target = target;
        }
    }
}

fn welcome(avatar: &Avatar) -> ToPage {
    let (class, pack) = (avatar.class(), avatar.layout.pack());
    let skills = class.skills.iter().map(|skill| &pack.skills[skill]).map(|skill| SkillCard {
        name: skill.name.clone(),
        description: skill.description.clone(),
        icon: skill.look.icon.clone(),
        color: skill.look.color.to_string(),
        cooldown_ms: (TICK * protocol::ticks_in(skill.cooldown).into()).as_millis() as u32,
    });
    ToPage::Welcome {
        session: avatar.attached.session.to_string(),
        name: avatar.attached.name.clone(),
        class: class.name.clone(),
        zone: avatar.layout.zone().name.clone(),
        max_health: class.health,
        skills: skills.collect(),
    }
}

fn status(avatar: &Avatar, now: Moment, period: Duration) -> ToPage {
    let Hud {
        tick, health, kills, cooldowns, respawn, in_combat, slowed, stunned, confirmed, ..
    } = *avatar.hud();
    let milliseconds = |ticks: u16| {
        ((f32::from(ticks) - now.since(tick).max(0.0)) * period.as_secs_f32() * 1000.0) as u32
    };
    let cooldowns_ms =
        cooldowns.into_iter().take(avatar.class().skills.len()).map(milliseconds).collect();
    ToPage::Hud {
        health,
        kills,
        cooldowns_ms,
        respawn_ms: respawn.map(milliseconds),
        in_combat,
        slowed,
        stunned,
        confirmed,
    }
}

fn card(avatar: &Avatar, mirror: &Mirror, target: EntityId) -> Option<TargetCard> {
    let entity = mirror.get(target)?;
    let name = match entity.appearance.kind {
        Kind::Monster { monster } => &*avatar.layout.pack().monsters[monster].name,
        _ => entity.appearance.name.as_deref()?,
    };
    Some(TargetCard {
        name: name.to_owned(),
        health: f32::from(entity.status.health) / 255.0,
        hostile: avatar.is_foe(entity),
    })
}
