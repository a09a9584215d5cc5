//! The table that a script returns, checked against the content pack.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use content::Pack;
use mlua::{Error, FromLua, Function, Result, Table, Value};
use protocol::script::Hooks;

const SECTIONS: [&str; 10] = [
    "fights",
    "hits",
    "kills",
    "talks",
    "seconds",
    "commands",
    "functions",
    "repeatable",
    "routines",
    "line",
];

/// Entries in one section.
const MAX_ENTRIES: usize = 256;

const PERIODS: std::ops::RangeInclusive<f64> = 0.01..=86_400.0;

pub(crate) struct RoutineDefinition {
    pub(crate) period: Duration,
    pub(crate) run: Function,
}

/// Game hooks are keyed by indices into the pack.
#[derive(Default)]
pub(crate) struct ScriptDefinition {
    pub(crate) fights: BTreeMap<u8, Function>,
    pub(crate) hits: BTreeMap<u8, Function>,
    pub(crate) kills: BTreeMap<u8, Function>,
    pub(crate) talks: BTreeMap<u16, Function>,
    pub(crate) seconds: BTreeMap<String, Function>,
    pub(crate) commands: BTreeMap<String, Function>,
    pub(crate) functions: BTreeMap<String, Function>,
    /// The functions that are idempotent, so that the bus may retry them.
    pub(crate) repeatable: BTreeSet<String>,
    pub(crate) routines: BTreeMap<String, RoutineDefinition>,
    pub(crate) line: Option<Function>,
}

/// The index of `id` among the ids of one `kind` of thing.
pub(crate) fn index_of(kind: &str, id: &str, known: &[String]) -> Result<usize> {
    known.iter().position(|other| other == id).ok_or_else(|| {
        let id: String = id.chars().take(64).collect();
        let hint = content::closest_match(&id, known.iter().map(String::as_str))
            .map(|likely| format!("; did you mean \"{likely}\"?"));
        Error::runtime(format!("there is no {kind} \"{id}\"{}", hint.unwrap_or_default()))
    })
}

fn section<T: FromLua>(table: &Table, name: &str, holds: &str) -> Result<BTreeMap<String, T>> {
    let wrong = |_| Error::runtime(format!("{name} must be a table of {holds}, each under a name"));
    let entries: BTreeMap<String, T> =
        table.raw_get::<Option<_>>(name).map_err(wrong)?.unwrap_or_default();
    match entries.len() <= MAX_ENTRIES {
        true => Ok(entries),
        false => Err(Error::runtime(format!("{name} has more than {MAX_ENTRIES} entries"))),
    }
}

fn hooks<K: TryFrom<usize> + Ord>(
    table: &Table,
    name: &str,
    kind: &str,
    known: &[String],
) -> Result<BTreeMap<K, Function>> {
    let hook = |(id, function): (String, Function)| {
        let key = K::try_from(index_of(kind, &id, known)?);
        Ok((key.map_err(|_| Error::runtime("the pack is too large"))?, function))
    };
    section(table, name, "functions")?.into_iter().map(hook).collect()
}

impl ScriptDefinition {
    /// Without a pack, the game hooks are ignored.
    pub(crate) fn read(value: Value, pack: Option<&Pack>) -> Result<Self> {
        let Value::Table(table) = value else {
            return Err(Error::runtime("a script must end by returning a table"));
        };
        for entry in table.pairs::<String, Value>() {
            let (name, _) = entry?;
            index_of("section", &name, &SECTIONS.map(str::to_owned))?;
        }
        let mut definition = Self { line: table.raw_get("line")?, ..Self::default() };
        definition.functions = section(&table, "functions", "functions")?;
        let names = Vec::from_iter(definition.functions.keys().cloned());
        let listed = table.raw_get::<Option<Table>>("repeatable")?;
        let listed = listed.iter().flat_map(|list| list.sequence_values::<String>());
        for name in listed.take(MAX_ENTRIES) {
            let name = name?;
            index_of("function", &name, &names)?;
            definition.repeatable.insert(name);
        }
        for (name, routine) in section::<Table>(&table, "routines", "tables")? {
            let seconds =
                routine.raw_get::<f64>("every").ok().filter(|seconds| PERIODS.contains(seconds));
            let Some((seconds, run)) = seconds.zip(routine.raw_get::<Function>("run").ok()) else {
                return Err(Error::runtime(format!(
                    "the routine {name} needs `every`, from 0.01 to 86400 seconds, and a function `run`"
                )));
            };
            let period = Duration::from_secs_f64(seconds);
            definition.routines.insert(name, RoutineDefinition { period, run });
        }
        if let Some(pack) = pack {
            definition.fights = hooks(&table, "fights", "monster", pack.monsters.ids())?;
            definition.hits = hooks(&table, "hits", "skill", pack.skills.ids())?;
            definition.kills = hooks(&table, "kills", "monster", pack.monsters.ids())?;
            definition.talks = hooks(&table, "talks", "villager", pack.npcs.ids())?;
            definition.seconds = section(&table, "seconds", "functions")?;
            for zone in definition.seconds.keys() {
                index_of("zone", zone, pack.zones.ids())?;
            }
            let commands = section(&table, "commands", "functions")?.into_iter();
            definition.commands =
                commands.map(|(name, command)| (name.to_lowercase(), command)).collect();
        }
        Ok(definition)
    }

    pub(crate) fn hooks(&self) -> Hooks {
        Hooks {
            monsters: self.fights.keys().copied().collect(),
            skills: self.hits.keys().copied().collect(),
            kills: self.kills.keys().copied().collect(),
            npcs: self.talks.keys().copied().collect(),
            zones: self.seconds.keys().cloned().collect(),
            commands: self.commands.keys().cloned().collect(),
        }
    }
}
