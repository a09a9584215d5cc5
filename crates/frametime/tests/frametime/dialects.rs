use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use realmcast_frametime::{Capture, Statistics};

use crate::harness::{assert_noted, read};

/// How a file has been saved.
#[derive(Clone, Debug)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    encoding: &'static str,
    decimal_comma: bool,
    quoted: bool,
    upper_case: bool,
    title: bool,
    blank_rows: bool,
    trailing_separator: bool,
}

fn dialects() -> impl Strategy<Value = Dialect> {
    (
        select(vec![",", ";", "\t"]),
        select(vec!["\n", "\r\n", "\r"]),
        select(vec!["utf-8", "utf-8-bom", "utf-16le", "utf-16be", "windows-1252"]),
        any::<[bool; 6]>(),
    )
        .prop_map(|(separator, line_end, encoding, flags)| Dialect {
            separator,
            line_end,
            encoding,
            decimal_comma: flags[0],
            quoted: flags[1] || (flags[0] && separator == ","),
            upper_case: flags[2],
            title: flags[3],
            blank_rows: flags[4],
            trailing_separator: flags[5],
        })
}

impl Dialect {
    fn row(&self, cells: [&str; 3]) -> String {
        let quote = if self.quoted { "\"" } else { "" };
        let end = if self.trailing_separator { self.separator } else { "" };
        cells.map(|cell| format!("{quote}{cell}{quote}")).join(self.separator) + end
    }

    fn save(&self, times: &[f64]) -> Vec<u8> {
        let mut lines = Vec::new();
        if self.title {
            lines.extend([format!("sep={}", self.separator), self.row(["Frame times", "", ""])]);
        }
        let header = self.row(["Application", "MsBetweenPresents", "Dropped"]);
        lines.push(if self.upper_case { header.to_uppercase() } else { header });
        for ms in times {
            let time = format!("{ms:.3}").replace('.', if self.decimal_comma { "," } else { "." });
            lines.push(self.row(["Café.exe", time.as_str(), "0"]));
            if self.blank_rows {
                lines.extend([String::new(), " ".to_owned(), self.row(["", "", ""])]);
            }
        }
        let text = lines.join(self.line_end);
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            "utf-8-bom" => marked.into_bytes(),
            "utf-16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "utf-16be" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            "windows-1252" => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
            _ => text.into_bytes(),
        }
    }
}

const SCRAPS: [&str; 16] = [
    "frame_ms", "session", "fps", "gpu_ms", ",", ";", "\t", "\n", "\n", "\"", "16", ".", "NA", "#",
    "é", "{",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_capture_reads_the_same_however_it_is_saved(dialect in dialects(), microseconds in vec(0..2_000_000u32, 1..30)) {
        let times: Vec<f64> = microseconds.into_iter().map(|time| f64::from(time) / 1000.0).collect();

        let capture = Capture::from_bytes("run.csv", &dialect.save(&times), None).unwrap();

        let is_legacy = dialect.encoding == "windows-1252";
        prop_assert_eq!(capture.process.as_deref(), Some(if is_legacy { "Caf\u{fffd}.exe" } else { "Café.exe" }));
        prop_assert_eq!(capture.notes.iter().any(|note| note.contains("save it as UTF-8")), is_legacy);
        prop_assert_eq!(capture.frame_ms, times);
    }

    #[test]
    fn any_file_gives_usable_frames_or_an_error(scraps in vec(select(SCRAPS.to_vec()), 0..40), noise in vec(any::<u8>(), 0..60)) {
        for bytes in [scraps.concat().into_bytes(), noise] {
            if let Ok(capture) = Capture::from_bytes("run.csv", &bytes, None) {
                prop_assert!(Statistics::of(&capture.frame_ms).is_some());
            }
        }
    }
}

#[test]
fn rows_without_a_time_are_counted() {
    let capture = read("row, frame_ms\n1, 16\n2, NA\n3,\n4, \"17\"\n");

    assert_eq!(capture.frame_ms, [16.0, 17.0]);
    assert_noted(&capture, "2 rows with no time");
}

#[test]
fn a_last_row_that_is_cut_off_is_left_out() {
    let capture = read("Application,FrameTime,Dropped\ngame.exe,16.5,0\ngame.exe,1\0\0");

    assert_eq!(capture.frame_ms, [16.5]);
    assert_noted(&capture, "line 3, which is cut off");
}

#[test]
fn units_totals_and_the_headers_of_joined_files_are_not_frames() {
    let capture = read("row;frame_ms\n;ms\n1;16,5\nrow;frame_ms\n2;1.200,5\nTotal;1217\n");

    assert_eq!(capture.frame_ms, [16.5, 1200.5]);
    assert_noted(&capture, "\"Total\" on line 6");
}
