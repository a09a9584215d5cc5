//! A small pack without problems, which tests then change.
//!
//! Portals join the town to the woods and the woods to the cave. None leads to the island.

use std::sync::Arc;

use protocol::calls::world::ZoneSpec;
use realmcast_content::{Pack, PackFiles, ZoneLayout};

const RULES: &str = "format = 2
name = 'Small'
start_zone = 'town'
respawn = '1s'
combat_timeout = '1s'
regeneration = 0.1
levels = [100, 250]
bag_slots = 4
guest_names = [
  ['Bold', 'Swift'],
  ['Fox', 'Wren'],
]";

const MODELS: &str = "block = { file = 'block.toml' }
wall = { file = 'block.toml', collider = { size = [64, 0.2] } }";

const BLOCK: &str =
    "parts = [{ shape = 'box', size = [1, 1, 1], at = [0, 0.5, 0], color = '#808080' }]";

const SKILLS: &str = "[poke]
name = 'Poke'
shape.cone = { degrees = 90 }
range = 2
cooldown = '1s'
look = { color = '#ffffff', animation = 'attack' }";

const CLASSES: &str = "[knight]
name = 'Knight'
model = 'block'
health = 100
speed = 5
skills = ['poke']
per_level = { health = 20, might = 4, armor = 2 }
unlocks = [{ level = 2, skill = 'poke' }, { level = 3, skill = 'poke' }]
[monk]
name = 'Monk'
model = 'block'
health = 80
speed = 5
skills = ['poke']";

const ITEMS: &str = "potion = { name = 'Potion', price = 10, stack = 5, heals = 20 }
tail = { name = 'Tail', price = 1, stack = 10 }
seal = { name = 'Seal', price = 50, bound = true }
helm = { name = 'Helm', slot = 'head', bonus = { health = 10 }, classes = ['knight'] }";

const LOOT: &str = "vermin = { gold = [1, 2], drops = [{ item = 'tail', chance = 0.5 }] }";

const MONSTER: &str = "model = 'block', health = 10, speed = 3, radius = 0.5, skills = ['poke'], \
                       notices = 0, leash = 9, wanders = 0, rests = '1s', respawn = '1s'";

const VILLAGERS: &str = "elder = { name = 'Elder', model = 'block' }
grocer = { name = 'Grocer', model = 'block', wares = ['potion'] }
hermit = { name = 'Hermit', model = 'block', wares = ['potion', 'seal'] }";

const QUESTS: &str = "[rats]
name = 'Rats'
giver = 'elder'
objectives = [{ kill = 'rat', count = 3 }, { collect = 'tail', count = 2 }]
[errand]
name = 'Errand'
giver = 'elder'
receiver = 'grocer'
after = ['rats']
level = 2
objectives = [{ talk = 'grocer' }, { reach = 'spring' }, { reach = 'spring', text = 'Drink' }]";

const ZONES: [(&str, &str); 4] = [
    (
        "town",
        "villagers = [
  { villager = 'elder', at = [30, 10], turn = 90 },
  { villager = 'grocer', at = [40, 50] },
]
portals = [{ to = 'woods', at = [10, 50], arrive = [20, 20], level = 2 }]",
    ),
    (
        "woods",
        "camps = [{ monster = 'rat', count = 2, at = [40, 40], radius = 4 }]
portals = [
  { to = 'town', at = [10, 20] },
  { to = 'cave', at = [50, 50] },
]",
    ),
    (
        "cave",
        "instanced = true\nplaces = [{ id = 'spring', name = 'the Spring', at = [20, 40], radius = 3 }]",
    ),
    (
        "island",
        "camps = [{ monster = 'rat', count = 1 }, { monster = 'crab', count = 1 }]
villagers = [{ villager = 'hermit', at = [20, 20] }]
places = [{ id = 'beach', name = 'the Beach', at = [9, 9], radius = 3 }]",
    ),
];

pub(crate) struct TestPack(PackFiles);

impl TestPack {
    pub(crate) fn new() -> Self {
        let monsters = format!(
            "rat = {{ name = 'Rat', loot = 'vermin', {MONSTER} }}\ncrab = {{ name = 'Crab', {MONSTER} }}"
        );
        let test_pack = Self(PackFiles::default())
            .with("pack.toml", RULES)
            .with("models.toml", MODELS)
            .with("block.toml", BLOCK)
            .with("skills.toml", SKILLS)
            .with("classes.toml", CLASSES)
            .with("items.toml", ITEMS)
            .with("loot.toml", LOOT)
            .with("monsters.toml", monsters)
            .with("villagers.toml", VILLAGERS)
            .with("quests.toml", QUESTS);
        ZONES.into_iter().fold(test_pack, |test_pack, (id, more)| test_pack.with_zone(id, more))
    }

    pub(crate) fn with(mut self, path: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path, contents);
        self
    }

    /// A zone of 64 metres that starts in the middle of its north.
    pub(crate) fn with_zone(self, id: &str, more: &str) -> Self {
        let text =
            format!("name = '{id}'\nmetres = 64\nstart = {{ at = [32, 8], spread = 1 }}\n{more}");
        self.with(&format!("zones/{id}.toml"), text)
    }

    pub(crate) fn in_format_1(self) -> Self {
        self.editing("pack.toml", "format = 2", "format = 1")
    }

    pub(crate) fn without(mut self, path: &str) -> Self {
        self.0.remove(path);
        self
    }

    pub(crate) fn adding(self, path: &str, lines: &str) -> Self {
        let text = format!("{}\n{lines}", self.text(path));
        self.with(path, text)
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    pub(crate) fn editing(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.text(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.with(path, text.replacen(old, new, 1))
    }

    #[track_caller]
    pub(crate) fn load(&self) -> Arc<Pack> {
        Arc::new(Pack::load(&self.0).unwrap())
    }

    pub(crate) fn lay_out(&self, zone: &str) -> ZoneLayout {
        ZoneLayout::new(&self.load(), &ZoneSpec::named(zone)).unwrap()
    }

    /// It has just these problems, in this order: each a file, what its line holds, and some of its words.
    #[track_caller]
    pub(crate) fn assert_problems(&self, expected: &[(&str, &str, &str)]) {
        let problems = Pack::load(&self.0).map(|_| "a pack that loads").unwrap_err();
        assert_eq!(problems.0.len(), expected.len(), "\n{problems}");
        for (problem, (file, written, words)) in problems.0.iter().zip(expected) {
            let text = self.text(&problem.file);
            let line = problem.line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
            assert!(
                problem.file == *file && line.contains(written) && problem.message.contains(words),
                "expected {words:?} at {written:?} in {file}, but got:\n{problem}\nat {line:?}"
            );
        }
    }

    fn text(&self, path: &str) -> String {
        let (_, bytes) = self.0.iter().find(|(known, _)| *known == path).expect(path);
        String::from_utf8_lossy(bytes).into_owned()
    }
}
