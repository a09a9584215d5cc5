//! What an admin can learn about live frames and ticks.

use std::collections::BTreeMap;

use crate::support::{figures::assert_positive, *};

const CPU_PARTS: [&str; 9] = [
    "replica",
    "animation",
    "scene",
    "drawing",
    "driver",
    "conversion",
    "encoding",
    "audio",
    "sending",
];
const GPU_PASSES: [&str; 4] = ["shadows", "world", "effects", "conversion"];
const TICK_PARTS: [&str; 8] =
    ["sessions", "intake", "think", "paths", "walk", "index", "fight", "publish"];

/// A realm in which a viewer has had two seconds of frames.
struct RealmWithViewer {
    /// It comes first, so that it ends before the realm.
    _viewer: Process,
    realm: Realm,
    session: Value,
}

impl RealmWithViewer {
    fn start() -> Self {
        let realm = Realm::serve(args![]);
        let viewer =
            realm.tool(["loadtest", "--viewers", "1", "--size", "320x180", "--duration", "5m"]);
        let session = until_some("two seconds of frames", || {
            let sessions = realm.sessions();
            sessions.list().iter().find(|session| has_two_seconds_of_frames(session)).cloned()
        });
        Self { _viewer: viewer, realm, session }
    }
}

fn has_two_seconds_of_frames(session: &Value) -> bool {
    session["frames"]["window_s"].as_f64().is_some_and(|seconds| seconds >= 2.0)
}

/// The CSV that an admin command prints for a person, and what `profile` finds in it.
struct CsvExport {
    columns: Vec<String>,
    profile: Value,
}

impl CsvExport {
    fn new(realm: &Realm, arguments: impl Arguments) -> Self {
        let csv = run(args!["admin", arguments, realm.tool_flags()]).assert_exit(0).output;
        let profile = result_of(args!["profile", scratch_file("export.csv", &csv)])[0].clone();
        let mut rows = csv.trim_end().lines();
        let columns: Vec<String> = rows.next().unwrap().split(',').map(str::to_owned).collect();
        assert_eq!(profile["frames"], rows.clone().count());
        for row in rows {
            assert_eq!(row.split(',').count(), columns.len(), "{row}");
        }
        Self { columns, profile }
    }

    #[track_caller]
    fn assert_columns(&self, prefix: &str, names: &[&str]) {
        for name in names {
            let column = format!("{prefix}{name}_ms");
            assert!(self.columns.contains(&column), "no {column} in {:?}", self.columns);
        }
    }
}

/// `object` has these keys and no others, in any order.
#[track_caller]
fn assert_keys(object: &Value, expected: &[&str]) {
    let mut found: Vec<&str> = object.object().keys().map(String::as_str).collect();
    let mut expected = expected.to_vec();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

/// An object of a counter's seconds, by the value of its one label.
fn seconds_by_label(metrics: &str, metric: &str, label: &str) -> Value {
    let prefix = format!("realmcast_{metric}_seconds_total{{{label}=\"");
    let mut totals: BTreeMap<&str, f64> = BTreeMap::new();
    for rest in metrics.lines().filter_map(|line| line.strip_prefix(prefix.as_str())) {
        let (name, seconds) = rest.split_once("\"} ").unwrap();
        totals.insert(name, seconds.parse().unwrap());
    }
    json!(totals)
}

#[test]
fn admin_sessions_sums_up_the_frames_with_every_part_and_pass() {
    let playing = RealmWithViewer::start();

    let frames = &playing.session["frames"];
    assert_positive(frames, &["p50_ms", "p90_ms"]);
    assert_figures(frames, &["iqr_ms", "range_ms", "p90_minus_p10_ms", "memory_bytes"]);
    assert!(frames["playable_good"].is_boolean(), "{frames}");
    assert!(frames["playable_fast"].is_boolean(), "{frames}");
    assert_match(frames["variability"].text(), "^(low|high)$");
    assert_keys(&frames["cpu_ms"], &CPU_PARTS);
    assert_keys(&frames["gpu_ms"], &GPU_PASSES);
    assert_positive(frames, &["cpu_ms.scene", "cpu_ms.encoding", "gpu_ms.world"]);
}

#[test]
fn admin_frames_gives_csv_that_profile_reads_for_all_sessions_or_for_one() {
    let playing = RealmWithViewer::start();
    let session = playing.session["id"].text();

    for flags in [args![], args!["--session", session]] {
        let export = CsvExport::new(&playing.realm, args!["frames", flags]);

        export.assert_columns("cpu_", &CPU_PARTS);
        export.assert_columns("gpu_", &GPU_PASSES);
        assert_eq!(export.profile["process"], session);
        assert_positive(&export.profile, &["frames", "p50_ms", "p90_ms"]);
        assert!(export.profile["cpu_gpu_correlation"].is_number(), "{}", export.profile);
    }
}

#[test]
fn admin_frames_names_a_session_that_has_no_stream() {
    let playing = RealmWithViewer::start();
    let mut other = playing.session["id"].text().to_owned();
    let last = other.pop();
    other.push(if last == Some('1') { '2' } else { '1' });

    playing.realm.run(args!["admin", "frames", "--session", other]).assert_refused(2, other);
}

#[test]
fn admin_ticks_gives_csv_that_profile_reads() {
    let playing = RealmWithViewer::start();

    let export = CsvExport::new(&playing.realm, "ticks");

    export.assert_columns("", &TICK_PARTS);
    assert_positive(&export.profile, &["frames", "max_ms"]);
}

#[test]
fn the_metrics_have_the_time_of_every_part_pass_and_system() {
    let playing = RealmWithViewer::start();

    let metrics = playing.realm.metrics();

    let parts = seconds_by_label(&metrics, "render_cpu", "part");
    assert_keys(&parts, &CPU_PARTS);
    assert_positive(&parts, &["encoding"]);
    let passes = seconds_by_label(&metrics, "render_gpu", "pass");
    assert_keys(&passes, &GPU_PASSES);
    assert_positive(&passes, &["world"]);
    let systems = seconds_by_label(&metrics, "world_system", "system");
    assert_keys(&systems, &TICK_PARTS);
    assert_positive(&systems, &["publish"]);
}
