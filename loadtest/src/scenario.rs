//! What a load test does, and what it must achieve.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bot_ai::Activity;
use content::{Problem, TomlDocument, closest_match};
use protocol::{
    Size,
    api::NewZone,
    limits::ZONE_METRES,
    video::{FRAME_RATES, FRAMES_PER_SECOND, QualityChoice},
};
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;

use crate::{LinkPlan, emulation::Trace};

const BUILT_IN: [(&str, &str); 7] = [
    ("adventure", include_str!("../scenarios/adventure.toml")),
    ("battle", include_str!("../scenarios/battle.toml")),
    ("boss", include_str!("../scenarios/boss.toml")),
    ("churn", include_str!("../scenarios/churn.toml")),
    ("crowd", include_str!("../scenarios/crowd.toml")),
    ("fill", include_str!("../scenarios/fill.toml")),
    ("market", include_str!("../scenarios/market.toml")),
];

/// A field is at least this wide, and has at least this many monsters, however few bots there are.
const LEAST_FIELD_METRES: f32 = 48.0;
const FEWEST_MONSTERS: u32 = 10;

#[serde_inline_default]
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(skip)]
    pub name: String,
    /// A zone of the realm's pack, of which the test gets an instance. `None` is where players start.
    zone: Option<String>,
    /// Sizes the zone to this much ground for each bot, viewer and monster.
    square_metres_each: Option<f32>,
    monsters_per_bot: Option<f32>,
    #[serde(default)]
    pub bots: usize,
    /// What the bots do besides fighting.
    #[serde(rename = "errand")]
    pub(crate) activity: Option<Activity>,
    #[serde(default)]
    pub viewers: usize,
    /// Ends the ramp once viewers have to queue, which makes `viewers` the most.
    #[serde(default)]
    pub(crate) until_queue: bool,
    /// How many of the viewers decode. `None` is all.
    pub decode: Option<usize>,
    #[serde(default)]
    pub(crate) classes: Vec<String>,
    /// Over how long everyone joins. `None` is a second for each 500 bots or 4 viewers, or
    /// with `until_queue` two for each viewer.
    #[serde(default, with = "humantime_serde")]
    pub ramp: Option<Duration>,
    /// How long the test measures once they have.
    #[serde(with = "humantime_serde")]
    #[serde_inline_default(Duration::from_secs(30))]
    pub duration: Duration,
    /// How long each plays before a new one takes its place.
    #[serde(default, rename = "stay", with = "humantime_serde")]
    pub(crate) play_time: Option<Duration>,
    #[serde_inline_default(1)]
    pub seed: u64,
    #[serde(deserialize_with = "size")]
    #[serde_inline_default(Size::new(640, 360))]
    pub size: Size,
    #[serde_inline_default(QualityChoice::Auto)]
    pub quality: QualityChoice,
    #[serde_inline_default(FRAMES_PER_SECOND)]
    pub fps: u32,
    /// The viewers' own cap on their video.
    pub max_kbps: Option<NonZeroU32>,
    /// Whether the node may hold entities still to save bits.
    #[serde_inline_default(true)]
    pub holding: bool,
    /// The trace that each viewer's link follows, and how far into it a link begins.
    pub link: Option<PathBuf>,
    #[serde(default, with = "humantime_serde")]
    pub link_start: Duration,
    /// The share of datagrams that a link loses, in each direction.
    #[serde(default, deserialize_with = "loss")]
    pub loss: f64,
    /// A round trip, on top of the trace's.
    #[serde(default, deserialize_with = "delay")]
    pub delay: Duration,
    #[serde(default)]
    pub thresholds: Thresholds,
}

fn size<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Size, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

fn loss<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let loss = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => LinkPlan::parse_loss(&text),
        other => LinkPlan::checked_loss(other.as_f64().unwrap_or(f64::NAN)),
    };
    loss.map_err(serde::de::Error::custom)
}

fn delay<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let delay: Duration = humantime_serde::deserialize(deserializer)?;
    LinkPlan::checked_delay(delay).map_err(serde::de::Error::custom)
}

/// A test fails when a measurement is above its threshold, or for `fps_p10` and `clock_rate` below it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub(crate) errors: u64,
    pub(crate) action_p99_ms: Option<f64>,
    pub(crate) confirm_p99_ms: Option<f64>,
    pub(crate) clock_rate: Option<f64>,
    pub(crate) tick_p99_ms: Option<f64>,
    pub(crate) late_ticks: Option<f64>,
    pub(crate) fps_p10: Option<f64>,
    pub(crate) input_p95_ms: Option<f64>,
    pub(crate) longest_freeze_ms: Option<f64>,
    pub(crate) decode_errors: Option<f64>,
}

impl Thresholds {
    /// Sets one from `NAME=VALUE`.
    pub fn set(&mut self, assignment: &str) -> Result<(), String> {
        let (name, value) = assignment.split_once('=').ok_or("write a threshold as NAME=VALUE")?;
        let value: serde_json::Number =
            value.trim().parse().map_err(|_| format!("\"{value}\" is not a number"))?;
        let mut fields = serde_json::json!(self);
        fields[name.trim()] = value.into();
        *self = serde_json::from_value(fields).map_err(|error| error.to_string())?;
        Ok(())
    }
}

impl Scenario {
    /// The most that any of its durations may be.
    pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

    /// A built-in scenario, or else the file at this path.
    pub fn named(name: &str) -> Result<Self, Problem> {
        let bytes = match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => text.as_bytes().to_vec(),
            None => {
                protocol::read_file(name, protocol::limits::INPUT_FILE_MIB).map_err(|error| {
                    let names = BUILT_IN.map(|(name, _)| name);
                    let hint = closest_match(name, names).map_or_else(
                        || format!("those are {}", names.join(", ")),
                        |likely| format!("did you mean {likely}?"),
                    );
                    let why =
                        format!("cannot be read ({error}), and is not a built-in scenario; {hint}");
                    Problem::in_file(name, why)
                })?
            }
        };
        let document = TomlDocument::new(name, &bytes)?;
        let scenario: Self = document.parse()?;
        let invalid =
            |key: &str, rule: &str| Err(document.problem_at(&[key], format!("{key} {rule}")));
        for (key, value) in [
            ("duration", Some(scenario.duration)),
            ("ramp", scenario.ramp),
            ("stay", scenario.play_time),
            ("link_start", Some(scenario.link_start)),
        ] {
            if value > Some(Self::LONGEST) {
                return invalid(key, "must be at most a year");
            }
        }
        for (key, value, least) in [
            ("square_metres_each", scenario.square_metres_each, 0.1),
            ("monsters_per_bot", scenario.monsters_per_bot, 0.0),
        ] {
            if value.is_some_and(|value| !(least..=1e5).contains(&value)) {
                return invalid(key, &format!("must be from {least} to 100000"));
            }
            if value.is_some() && scenario.zone.is_none() {
                return invalid(key, "needs a zone, such as zone = \"field\"");
            }
        }
        if !FRAME_RATES.contains(&scenario.fps) {
            let (least, most) = FRAME_RATES.into_inner();
            return invalid("fps", &format!("must be from {least} to {most}"));
        }
        let path = Path::new(name);
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            link: scenario.link.as_ref().map(|trace| path.with_file_name("").join(trace)),
            ..scenario
        })
    }

    /// Reads the trace, if there is one.
    pub fn link_plan(&self) -> Result<LinkPlan, Problem> {
        let trace = self.link.as_deref().map(Trace::read).transpose()?.map(Arc::new);
        Ok(LinkPlan { trace, start: self.link_start, loss: self.loss, delay: self.delay })
    }

    pub fn ramp(&self) -> Duration {
        // The node should have measured one viewer before the next asks whether it fits.
        let each_viewer = if self.until_queue { 2.0 } else { 0.25 };
        let seconds = self.bots as f32 / 500.0 + self.viewers as f32 * each_viewer;
        self.ramp.unwrap_or(Duration::from_secs_f32(seconds))
    }

    /// The instance to ask for.
    pub(crate) fn zone(&self) -> Option<NewZone> {
        let players = (self.bots + self.viewers) as f32;
        let count =
            |each: f32| ((players * each) as u32).max(FEWEST_MONSTERS * u32::from(each > 0.0));
        let monsters = self.monsters_per_bot.map(count);
        let characters = players + monsters.unwrap_or(0) as f32;
        let side = |each: f32| (characters * each).sqrt().clamp(LEAST_FIELD_METRES, ZONE_METRES);
        let metres = self.square_metres_each.map(side);
        Some(NewZone { name: self.zone.clone()?, metres, monsters, seed: self.seed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scenario_file_says_what_is_wrong_with_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("raid.toml");
        let read = |text: &str| {
            std::fs::write(&path, text).unwrap();
            Scenario::named(path.to_str().unwrap())
        };

        assert_eq!(
            read("\u{feff}bots = 7\r\nduration = '2m'\r\n").unwrap().duration,
            Duration::from_secs(120)
        );
        let problem = read("bots = 7\nveiwers = 2").unwrap_err();
        assert_eq!(
            (problem.line, &*problem.message),
            (Some(2), "unknown key \"veiwers\"; did you mean \"viewers\"?")
        );
        assert!(Scenario::named("batle").unwrap_err().message.ends_with("did you mean battle?"));
    }
}
