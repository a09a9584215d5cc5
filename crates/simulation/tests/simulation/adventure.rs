use std::{path::Path, sync::Arc, time::Duration};

use bot_ai::Activity;
use content::Pack;
use game_server::SeatKey;
use protocol::{Tick, calls::world::ZoneSpec, play::Sheet};
use realmcast_simulation::Simulation;
use replica::Avatar;

struct QuestRun {
    pack: Arc<Pack>,
    simulation: Simulation,
    seats: Vec<SeatKey>,
    seconds: u32,
}

impl QuestRun {
    /// New characters where players start, of the pack's classes in turn.
    fn of(bots: usize, pack: Pack) -> Self {
        let start = ZoneSpec::named(pack.rules.start_zone.id());
        let pack = Arc::new(pack);
        let mut simulation = Simulation::new(&pack, &start, 1, Tick::default()).unwrap();
        let seats: Vec<_> = (0..bots).map(|_| simulation.enter(0, false)).collect();
        seats.iter().for_each(|seat| simulation.assign_bot(*seat, Some(Activity::Adventure)));
        if bots > 1 {
            simulation.form_party(&seats);
        }
        simulation.step();
        Self { pack, simulation, seats, seconds: 0 }
    }

    fn avatars(&self) -> impl Iterator<Item = &Avatar> {
        self.seats.iter().map(|(_, seat)| self.simulation.replicas[0].at_seat(*seat).unwrap().0)
    }

    fn is_together(&self) -> bool {
        let first = self.avatars().next().unwrap();
        self.avatars().all(|other| {
            other.attached.zone == first.attached.zone
                && other.position().distance(first.position()) < 30.0
        })
    }

    /// Plays until every bot has finished every quest, and says for what share of it they were together.
    fn finish_within(&mut self, minutes: u32) -> f32 {
        let quests = self.pack.quests.ids().len();
        let mut together = 0;
        while self.avatars().any(|avatar| avatar.sheet().finished_quests.len() < quests) {
            let standing = |avatar: &Avatar| {
                format!("{} {}: {:?}", avatar.attached.spec.name, avatar.position(), avatar.sheet())
            };
            assert!(
                self.seconds < minutes * 60,
                "{:#?}",
                Vec::from_iter(self.avatars().map(standing))
            );
            self.simulation.run_for(Duration::from_secs(3));
            self.seconds += 3;
            together += 3 * u32::from(self.is_together());
        }
        println!("{} finished in {:.1} game minutes", self.seats.len(), self.seconds as f32 / 60.0);
        together as f32 / self.seconds as f32
    }

    fn has_finished(&self, sheet: &Sheet, quest: &str) -> bool {
        sheet.finished_quests.contains(&(self.pack.quests.position(quest).unwrap() as u16))
    }
}

#[test]
fn a_party_keeps_together_through_every_quest_and_kills_the_golem() {
    let mut party = QuestRun::of(3, Pack::bundled());

    let together = party.finish_within(45);

    assert!(together > 0.8, "they were together for {together} of the time");
    for avatar in party.avatars() {
        assert!(party.has_finished(avatar.sheet(), "golem"));
        assert!(avatar.sheet().gear.iter().all(Option::is_some), "{:?}", avatar.sheet());
    }
}

#[test]
fn a_lone_bot_finishes_every_quest() {
    QuestRun::of(1, Pack::bundled()).finish_within(90);
}

#[test]
fn a_bot_hunts_for_the_level_that_a_quest_needs() {
    let mut pack = Pack::bundled();
    pack.quests.items_mut().iter_mut().for_each(|quest| quest.level = quest.level.max(2));
    let mut lone = QuestRun::of(1, pack);

    lone.simulation.run_for(Duration::from_secs(300));

    let avatar = lone.avatars().next().unwrap();
    assert!(
        lone.has_finished(avatar.sheet(), "welcome"),
        "at {}: {:?}",
        avatar.position(),
        avatar.sheet()
    );
}

#[test]
fn a_party_finishes_a_pack_that_shares_nothing_with_ours() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/packs/outpost");

    QuestRun::of(3, Pack::read(&folder).unwrap()).finish_within(10);
}
