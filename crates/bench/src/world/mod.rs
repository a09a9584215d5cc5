//! The cost of a tick with many players, all moving and fighting.

mod inputs;
mod sending;
mod services;

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Pack, ZoneLayout};
use frametime::Statistics;
use game_server::{Event, Fanout, Publication, Realm, SeatKey, TickInput};
use glam::{Vec2, Vec3Swizzles};
use protocol::{
    CellRect, EntityId, LinkId, RegionId, Seat, SessionId, TICK, Tick, calls::world::ZoneSpec,
    limits::ZONE_METRES,
};
use replica::Interest;
use serde::Serialize;
use simulation::{ZONE, open_zone_event};
use telemetry::Stopwatch;

use self::services::Services;
use crate::figures::rounded;

const PLAYERS_PER_LINK: usize = 20;
const SQUARE_METRES_EACH: f32 = 100.0;

/// Ticks before timing starts, for the fights to begin and the first snapshots to go out.
const WARM_UP_TICKS: usize = 150;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spacing {
    /// One entity for each 100 m², players against monsters.
    Spread,
    /// All in one region, each player against every other.
    Crowd,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct WorldCase {
    pub layout: Spacing,
    pub players: usize,
    pub monsters: usize,
    pub ticks: usize,
}

#[derive(Debug, Serialize)]
pub struct WorldResult {
    #[serde(flatten)]
    pub case: WorldCase,
    /// Rules, dispatch, interest, encoding and packing for every link.
    pub tick_ms: TickTimes,
    /// The mean of each of those five.
    pub parts_ms: TickPartTimes,
    /// A movement update with its share of the chunks' headers.
    pub bytes_per_update: f64,
    pub updates_per_tick: usize,
    pub skills_per_tick: usize,
    pub kills: u64,
    /// Missiles, among the skills.
    pub missiles: usize,
    pub saves: usize,
    pub huds_per_tick: usize,
    pub script_events: usize,
    /// The processor time of the threads that commit to SQLite, run scripts and fetch HUDs.
    pub other_threads_ms_per_tick: f64,
    pub send: SendCost,
}

#[derive(Debug, Serialize)]
pub struct TickTimes {
    pub mean: f64,
    pub p50: f64,
    pub p99: f64,
}

#[derive(Debug, Serialize)]
pub struct TickPartTimes {
    pub rules: f64,
    /// Taking the inbox, and handing saves, script events and HUDs to their queues.
    pub dispatch: f64,
    pub interest: f64,
    pub encoding: f64,
    pub packing: f64,
}

/// Sealing and sending over loopback, which another thread than the tick's does.
#[derive(Debug, Serialize)]
pub struct SendCost {
    pub datagrams_per_tick: usize,
    pub ms_per_tick: f64,
    pub us_per_datagram: f64,
    /// The same datagrams, already sealed, with one `sendto` each.
    pub sendto_us_per_datagram: f64,
    pub share_of_sendto: f64,
}

struct Player {
    seat: SeatKey,
    entity: EntityId,
    position: Vec2,
    area: Option<CellRect>,
    inputs: u16,
}

struct WorldBench {
    layout: Arc<ZoneLayout>,
    spacing: Spacing,
    realm: Realm,
    fanout: Fanout,
    publication: Publication,
    players: Vec<Player>,
    links: Vec<(LinkId, Interest)>,
    services: Services,
    work: Work,
}

/// What the ticks have done.
#[derive(Default)]
struct Work {
    kills: u64,
    skills: usize,
    missiles: usize,
    saves: usize,
    huds: usize,
    script_events: usize,
}

/// It starts a runtime of its own, so it must not be called on one.
pub fn world(case: WorldCase) -> io::Result<WorldResult> {
    let mut bench = WorldBench::new(case)?;
    (0..WARM_UP_TICKS).for_each(|_| _ = bench.tick());
    bench.services.flush();
    bench.work = Work::default();
    let process_before = telemetry::cpu_time();
    let mut own_thread = Stopwatch::start();
    let mut ticks = Vec::new();
    let mut parts = [Duration::ZERO; 5];
    let mut updates = 0;
    let mut bytes = 0;
    for _ in 0..case.ticks {
        let times = bench.tick();
        ticks.push(times.iter().sum::<Duration>().as_secs_f64() * 1000.0);
        parts = std::array::from_fn(|part| parts[part] + times[part]);
        let (tick_updates, tick_bytes) = bench.publication.movement_cost();
        updates += tick_updates;
        bytes += tick_bytes;
    }
    bench.services.flush();
    let other_threads = (telemetry::cpu_time() - process_before).saturating_sub(own_thread.lap());
    let mean_ms = |total: Duration| rounded(total.as_secs_f64() * 1000.0 / case.ticks as f64);
    let [rules, dispatch, interest, encoding, packing] = parts.map(mean_ms);
    let ticks = Statistics::of(&ticks);
    Ok(WorldResult {
        case,
        tick_ms: TickTimes {
            mean: mean_ms(parts.iter().sum()),
            p50: ticks.map_or(0.0, |all| rounded(all.p50_ms)),
            p99: ticks.map_or(0.0, |all| rounded(all.p99_ms)),
        },
        parts_ms: TickPartTimes { rules, dispatch, interest, encoding, packing },
        bytes_per_update: rounded(bytes as f64 / updates.max(1) as f64),
        updates_per_tick: updates / case.ticks,
        skills_per_tick: bench.work.skills / case.ticks,
        kills: bench.work.kills,
        missiles: bench.work.missiles,
        saves: bench.work.saves,
        huds_per_tick: bench.work.huds / case.ticks,
        script_events: bench.work.script_events,
        other_threads_ms_per_tick: mean_ms(other_threads),
        send: bench.send()?,
    })
}

/// The bundled arena has no monsters for `--monsters` to multiply.
fn pack_with_arena_monsters() -> Pack {
    const ARENA: &str = concat!(
        include_str!("../../../../content/zones/arena.toml"),
        "camps = [{ monster = 'wolf', count = 1 }]"
    );
    let mut files = content::PackFiles::bundled();
    files.insert("zones/arena.toml", ARENA);
    files.insert("scripts/bounty.luau", include_str!("bounty.luau"));
    Pack::load(&files).expect("the bundled pack is sound")
}

impl WorldBench {
    fn new(case: WorldCase) -> io::Result<Self> {
        // The dead and the resting cost little, so here nobody stays either.
        let mut pack = pack_with_arena_monsters();
        pack.rules.respawn = TICK;
        for monster in pack.monsters.items_mut() {
            monster.respawn = TICK;
            monster.rests = Duration::ZERO;
        }
        let (name, metres) = match case.layout {
            Spacing::Spread => (
                "field",
                Some(((case.players + case.monsters) as f32 * SQUARE_METRES_EACH).sqrt().max(32.0)),
            ),
            Spacing::Crowd => ("arena", None),
        };
        let pack = Arc::new(pack);
        let spec =
            ZoneSpec { name: name.into(), metres, monsters: Some(case.monsters as u32), seed: 1 };
        let too_many = || {
            io::Error::other(format!(
                "so many do not fit a zone, whose side is at most {ZONE_METRES} m"
            ))
        };
        let layout = Arc::new(ZoneLayout::new(&pack, &spec).ok_or_else(too_many)?);
        let services = Services::start(&pack)?;
        let link = |_| (services.open_link(), Interest::new(layout.space.metres()));
        let links: Vec<_> = (0..case.players.div_ceil(PLAYERS_PER_LINK)).map(link).collect();
        let characters = services.create_characters(&pack, case.players)?;
        let joins = characters.into_iter().enumerate().map(|(number, character)| Event::Attach {
            seat: (links[number / PLAYERS_PER_LINK].0, Seat(number as u32)),
            character,
            session: SessionId(number as u64),
            zone: Some(ZONE),
        });
        services.io.inbox.post_all([open_zone_event(&layout)].into_iter().chain(joins).collect());
        let mut realm = Realm::new(pack.clone(), maze::rules, 1, Tick::default());
        // The first tick claims the characters, and the second has them.
        let mut attached = Vec::new();
        for _ in 0..2 {
            let mut output = realm.step(&services.io.inbox.take().input);
            attached.append(&mut output.attached);
            services.io.dispatch(&realm, output);
            services.flush();
        }
        let players = attached.into_iter().map(|(seat, attached)| {
            attached
                .map(|attached| Player {
                    seat,
                    entity: attached.entity,
                    position: attached.walker.position.xz(),
                    area: None,
                    inputs: 0,
                })
                .map_err(io::Error::other)
        });

        Ok(Self {
            layout,
            spacing: case.layout,
            realm,
            fanout: Fanout::default(),
            publication: Publication::default(),
            players: players.collect::<Result<_, _>>()?,
            links,
            services,
            work: Work::default(),
        })
    }

    /// Runs a tick, and returns the time of each of [`TickPartTimes`].
    fn tick(&mut self) -> [Duration; 5] {
        let inputs = self.decide();
        let mut mark = Instant::now();
        let mut lap = || std::mem::replace(&mut mark, Instant::now()).elapsed();
        let input = TickInput { inputs, ..self.services.io.inbox.take().input };
        let intake = lap();
        let output = self.realm.step(&input);
        let rules = lap();
        self.work.kills += output.kills;
        self.work.saves += output.saves().count();
        self.work.huds += output.huds.len();
        self.work.script_events += output.script_events.len();
        self.services.io.dispatch(&self.realm, output);
        let dispatch = intake + lap();
        // In a farm the nodes do this part. It is counted here all the same.
        for Player { seat: (_, seat), position, area, .. } in &mut self.players {
            let (link, interest) = &mut self.links[seat.0 as usize / PLAYERS_PER_LINK];
            interest.move_view(area, Some(*position), |cell, wanted| match wanted {
                true => self.fanout.subscribe(*link, RegionId { zone: ZONE, cell }),
                false => self.fanout.unsubscribe(*link, RegionId { zone: ZONE, cell }),
            });
        }
        let interest = lap();
        self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);
        let encoding = lap();
        for (link, _) in &self.links {
            std::hint::black_box(self.fanout.pack(*link, &self.publication).last());
        }
        [rules, dispatch, interest, encoding, lap()]
    }
}
