//! Box plots for a terminal. Whiskers reach the extremes, since the range is what is judged.

use crate::Statistics;

/// Divisible by any number of steps up to `MAX_STEPS`, so that ticks are evenly spaced.
const COLUMNS: usize = 60;
const MAX_STEPS: usize = 6;

const LEGEND: &str = "|-| min to max   [=] p25 to p75   # median   + p90   > off the axis";

/// A series of frame times, with its name in a plot.
pub type LabelledStatistics = (String, Statistics);

/// An axis from zero, in round steps, that several plots share.
#[derive(Clone, Copy)]
pub(crate) struct TimeAxis {
    step_ms: f64,
    steps: usize,
}

impl TimeAxis {
    /// Reaches little beyond twice the greatest p90, or one hitch would squash every box.
    pub(crate) fn shared_by(plots: &[LabelledStatistics]) -> Self {
        let reach = |(_, each): &LabelledStatistics| each.max_ms.min(2.0 * each.p90_ms);
        let top_ms = plots.iter().map(reach).fold(0.01, f64::max);
        let least_step_ms = top_ms / MAX_STEPS as f64;
        let decade = 10.0_f64.powf(least_step_ms.log10().floor());
        let step_ms = [decade, 2.0 * decade, 5.0 * decade]
            .into_iter()
            .find(|step_ms| *step_ms >= least_step_ms)
            .unwrap_or(10.0 * decade);
        Self { step_ms, steps: ((top_ms / step_ms).ceil() as usize).clamp(1, MAX_STEPS) }
    }

    pub(crate) fn end_ms(self) -> f64 {
        self.step_ms * self.steps as f64
    }

    fn column(self, ms: f64) -> usize {
        ((ms / self.end_ms() * COLUMNS as f64).round() as usize).min(COLUMNS)
    }

    /// The line with its ticks, and the numbers under them.
    fn ruler(self) -> [String; 2] {
        let width = COLUMNS / self.steps;
        let number = |step: usize| (self.step_ms * step as f64 * 1000.0).round() / 1000.0;
        let label = |step: usize| format!("{:<width$}", number(step));
        let numbers: String = (0..self.steps).map(label).collect();
        [
            format!("{:-<width$}", "+").repeat(self.steps) + "+",
            format!("{numbers}{} ms", number(self.steps)),
        ]
    }
}

/// A line for each labelled series, then their axis and a legend.
pub fn text_box_plots(plots: &[LabelledStatistics]) -> String {
    let axis = TimeAxis::shared_by(plots);
    let width = plots.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let line = |label: &str, drawing: &str| format!("{label:width$}  {drawing}");
    let mut lines: Vec<String> =
        plots.iter().map(|(label, statistics)| line(label, &draw(statistics, axis))).collect();
    let [ticks, numbers] = axis.ruler();
    lines.extend([line("", &ticks), line("", &numbers), line("", LEGEND)]);
    lines.join("\n")
}

/// Where marks fall in one column, the more telling one is drawn last.
fn draw(statistics: &Statistics, axis: TimeAxis) -> String {
    let Statistics { min_ms, p25_ms, p50_ms, p75_ms, p90_ms, max_ms, .. } = *statistics;
    let [min, p25, p50, p75, p90, max] =
        [min_ms, p25_ms, p50_ms, p75_ms, p90_ms, max_ms].map(|ms| axis.column(ms));
    let end = if max_ms > axis.end_ms() { '>' } else { '|' };
    let marks = [(min, '|'), (p90, '+'), (max, end), (p25, '['), (p75, ']'), (p50, '#')];
    let at = |column: usize| match marks.iter().rfind(|(at, _)| *at == column) {
        Some((_, mark)) => *mark,
        None if (p25..p75).contains(&column) => '=',
        None if column > min => '-',
        None => ' ',
    };
    (0..=max).map(at).collect()
}
