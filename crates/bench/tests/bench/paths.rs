use content::Problem;
use realmcast_bench::{PathsResult, paths};

const MAP: &str = "type octile\nheight 3\nwidth 5\nmap\n..@@.\n.@.@.\n...@.\n";

fn solve(map: &str, scenario: &str) -> Result<PathsResult, Problem> {
    let folder = tempfile::tempdir().unwrap();
    let files = [("room.map", map), ("room.scen", scenario)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    paths(&files[0], &files[1])
}

#[test]
fn corners_are_not_cut_and_a_walled_off_goal_has_no_length() {
    let scenario =
        "version 1.0\r\n0 my room.map 5 3 1 0 2 1 6\r\n\r\n0\troom.map\t5\t3\t0\t0\t4\t0\t0\r\n";

    let found = solve(&MAP.replace('\n', "\r\n"), scenario).unwrap();

    assert_eq!((found.lengths, found.mismatches), (vec![Some(6.0), None], 0));
}

#[test]
fn a_ragged_map_or_a_point_off_it_is_refused_with_its_line() {
    assert_eq!(solve(&MAP.replace(".@.@.", ".@.@"), "").unwrap_err().line, Some(6));
    assert_eq!(solve(MAP, "version 1\n0 room.map 5 3 9 0 0 0 1").unwrap_err().line, Some(2));
}

#[test]
fn every_published_length_is_matched() {
    let Some(folder) = crate::samples::sample("maps") else { return };

    for name in ["arena", "brc202d", "den312d"] {
        let found =
            paths(&folder.join(format!("{name}.map")), &folder.join(format!("{name}.map.scen")))
                .unwrap();
        assert!(found.lengths.len() > 100);
        assert_eq!(found.mismatches, 0, "{name}");
    }
}
