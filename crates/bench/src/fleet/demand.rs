//! Counts of players over time, and visits that add up to them.

use std::path::Path;

use fastrand::Rng;
use protocol::decode_text;

/// Players in a simulation at once, and its length: a year.
const MOST_PLAYERS: f64 = 100_000.0;
const MOST_MINUTES: f64 = 366.0 * 24.0 * 60.0;

const ROW_RULE: &str = "write plain whole numbers, one for each column: a minute within a year, \
    and at most 100000 players times --divisor";

#[derive(Clone, Copy, Debug)]
pub struct FleetCase {
    /// What the counts of players are divided by.
    pub divisor: u32,
    pub session_hours: f64,
    pub node_start_s: u64,
    pub buffer: usize,
    pub seed: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DemandError(String);

/// Seconds from the start, rising, each with its count of players.
pub struct DemandCurve(Vec<(u64, f64)>);

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub(super) arrives: u64,
    pub(super) leaves: u64,
}

impl DemandCurve {
    /// Reads CSV with the columns `minute` and `players`.
    pub fn read(path: &Path, divisor: u32) -> Result<Self, DemandError> {
        let file = path.display();
        let bytes = protocol::read_file(path, protocol::limits::INPUT_FILE_MIB);
        let bytes =
            bytes.map_err(|error| DemandError(format!("{file} cannot be read: {error}")))?;
        let text = decode_text(&bytes).map_err(|error| DemandError(format!("{file} {error}")))?;
        let invalid = |line: usize, why: &str| Err(DemandError(format!("{file}:{line}: {why}")));
        let is_blank = |line: &str| line.trim_matches([',', ';', ' ', '\t']).is_empty();
        let mut lines =
            text.lines().map(str::trim_end).zip(1..).filter(|(line, _)| !is_blank(line));
        let cells = |line: &str| -> Vec<String> {
            let cells = line.split([',', ';', '\t']);
            cells.map(|cell| cell.trim().trim_matches('"').to_lowercase()).collect()
        };
        let header = cells(lines.next().unwrap_or_default().0);
        let column = |name: &str| header.iter().position(|cell| cell == name);
        let Some((minute, players)) = column("minute").zip(column("players")) else {
            return invalid(1, "the first line must name the columns minute and players");
        };
        let mut points: Vec<(u64, f64)> = Vec::new();
        for (line, number) in lines {
            let cells = cells(line);
            let read = |column: usize, most| {
                // "1,000" and "1.000" must not pass for 1.
                let cell = cells.get(column).filter(|_| cells.len() == header.len())?;
                cell.parse::<u32>().ok().map(f64::from).filter(|value| (0.0..=most).contains(value))
            };
            let most_players = MOST_PLAYERS * f64::from(divisor);
            let Some((minute, players)) =
                read(minute, MOST_MINUTES).zip(read(players, most_players))
            else {
                return invalid(number, ROW_RULE);
            };
            let second = (minute * 60.0) as u64;
            if points.last().is_some_and(|(last, _)| *last >= second) {
                return invalid(number, "each minute must come after the one before");
            }
            points.push((second, players));
        }
        let Some(&(first, _)) = points.first().filter(|_| points.len() > 1) else {
            return invalid(1, "it needs at least two rows of counts");
        };
        Ok(Self(points.into_iter().map(|(second, players)| (second - first, players)).collect()))
    }

    pub(super) fn seconds(&self) -> u64 {
        self.0.last().map_or(0, |(second, _)| *second)
    }

    /// Players leave at random after the mean session, and arrive at random at the rate that keeps
    /// their number on the curve. Where that falls faster than they would leave, more do.
    pub(super) fn visits(&self, case: &FleetCase) -> Vec<Visit> {
        let mut random = Rng::with_seed(case.seed);
        let divisor = f64::from(case.divisor);
        let (_, first_count) = self.0[0];
        let at_start = (first_count / divisor) as usize;
        let mut visits = vec![Visit { arrives: 0, leaves: u64::MAX }; at_start];
        let mut present: Vec<usize> = (0..at_start).collect();
        for pair in self.0.windows(2) {
            let [(from, _), (to, players)] = [pair[0], pair[1]];
            let slope = (players / divisor - present.len() as f64) / (to - from) as f64;
            for second in from + 1..=to {
                let leaving = (present.len() as f64 / (case.session_hours * 3600.0)).max(-slope);
                for _ in 0..poisson(leaving, &mut random).min(present.len()) {
                    visits[present.swap_remove(random.usize(..present.len()))].leaves = second;
                }
                for _ in 0..poisson(leaving + slope, &mut random) {
                    present.push(visits.len());
                    visits.push(Visit { arrives: second, leaves: u64::MAX });
                }
            }
        }
        visits
    }
}

/// How many events come in one second, at `rate` a second.
fn poisson(rate: f64, random: &mut Rng) -> usize {
    let mut elapsed = 0.0;
    let arrivals = std::iter::repeat_with(|| {
        elapsed -= (1.0 - random.f64()).ln();
        elapsed
    });
    arrivals.take_while(|at| *at < rate).count()
}
