//! Random play, committed in random prefixes whose answers are often lost, against a plain model.

use std::collections::{BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use protocol::{CharacterId, ItemId};
use realmcast_store::{
    CharacterProgress, CharacterSave, CharacterTotals, JournalWrite, LedgerChange, SaveReceipt,
};

use crate::harness::*;

on_both_databases!(random_play_in_repeated_prefixes_matches_the_model);

const PLAYERS: usize = 6;
const WRITES: usize = 150;

#[derive(Default)]
struct Modelled {
    last: Option<CharacterSave>,
    progress: CharacterProgress,
    items: BTreeSet<ItemId>,
}

/// Takes each write once.
#[derive(Default)]
struct Model {
    characters: HashMap<CharacterId, Modelled>,
    lost: HashSet<CharacterId>,
    receipts: Vec<SaveReceipt>,
    trades: u64,
}

impl Model {
    /// Returns whether the write is stored.
    fn apply(&mut self, write: &JournalWrite) -> bool {
        if write.saves().iter().any(|save| self.lost.contains(&save.character)) {
            self.lost.extend(write.saves().iter().map(|save| save.character));
            return false;
        }
        self.trades += u64::from(write.saves().len() == 2);
        for save in write.saves() {
            let character = self.characters.entry(save.character).or_default();
            for (_, change) in &save.changes {
                match change {
                    LedgerChange::Gain(item, _) => assert!(character.items.insert(*item)),
                    LedgerChange::Loss(item, _) => assert!(character.items.remove(item)),
                    LedgerChange::Gold(_) => {}
                }
            }
            character.progress = save.progress.clone().unwrap_or(character.progress.clone());
            character.last = Some(save.clone());
            let CharacterTotals { gold, experience, trades, .. } = save.totals;
            self.receipts.push(SaveReceipt {
                character: save.character,
                revision: (save.epoch, save.sequence),
                gold,
                experience,
                trades,
                items: [("axe".into(), character.items.len() as u32)].into(),
            });
        }
        true
    }
}

fn play(players: &mut [(Player, Vec<ItemId>)], random: &mut Rng) -> JournalWrite {
    random.shuffle(players);
    let [(player, bag), (other, other_bag), ..] = players else { unreachable!() };
    random.shuffle(bag);
    match (random.u8(..5), bag.last().copied()) {
        (0 | 1, Some(item)) => {
            other_bag.extend(bag.pop());
            let price = random.u64(..=other.totals.gold);
            player.trades(item, other, price.cast_signed())
        }
        (2, Some(item)) => {
            bag.pop();
            player.sells(item, random.i64(0..9))
        }
        (3, _) => {
            let mut save = player.save(vec![]);
            let quests = [("slimes".into(), vec![random.u16(..)])].into();
            save.progress = Some(CharacterProgress { quests, ..CharacterProgress::default() });
            JournalWrite::Save(save)
        }
        _ => {
            bag.push(new_item());
            player.loots(bag[bag.len() - 1], random.i64(0..9))
        }
    }
}

async fn random_play_in_repeated_prefixes_matches_the_model(realm: TestRealm) {
    let mut trades = 0;
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let mut players = Vec::new();
        for number in 0..PLAYERS {
            players.push((realm.player(&format!("Player {seed}x{number}")).await, Vec::new()));
        }
        let journal = Vec::from_iter((0..WRITES).map(|_| play(&mut players, &mut random)));

        let mut model = Model::default();
        let mut stored = Vec::new();
        let mut answered = 0;
        while answered < WRITES {
            if random.u8(..25) == 0 {
                let taken = players[random.usize(..PLAYERS)].0.id;
                realm.claim(taken).await;
                model.lost.insert(taken);
            }
            let end = WRITES.min(answered + random.usize(1..30));
            let fenced = realm.store.commit(&journal[answered..end], &[]).await.unwrap().fenced;

            while stored.len() < end {
                stored.push(model.apply(&journal[stored.len()]));
            }
            let dropped = (answered..end).filter(|write| !stored[*write]);
            let saves = dropped.flat_map(|write| journal[write].saves());
            assert_eq!(fenced, saves.map(|save| (save.character, save.epoch)).collect(), "{seed}");
            if random.bool() {
                answered = end;
            }
        }

        for (player, _) in &players {
            let expected = model.characters.remove(&player.id).unwrap_or_default();
            let claimed = realm.claim(player.id).await.unwrap();
            let last = expected.last.map(|save| (save.avatar, save.totals));
            assert_eq!(claimed.avatar.map(|at| (at, claimed.totals)), last, "{seed}");
            assert_eq!(claimed.progress, expected.progress, "{seed}");
            assert!(claimed.items.iter().map(|(item, _)| item).eq(&expected.items), "{seed}");
        }
        trades += model.trades;
        let audit = realm.store.audit().await.unwrap();
        assert_eq!((audit.ok, audit.trades), (true, trades), "{seed}");
        assert_eq!(realm.store.check_receipts(&model.receipts).await.unwrap(), [], "{seed}");
    }
}
