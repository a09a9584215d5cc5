//! Flags, then variables, then a file. A tiny benchmark shows which of them won.

use crate::support::*;

const BENCH: [&str; 6] = ["bench", "world", "--ticks", "1", "--monsters", "1"];

fn configured(contents: impl AsRef<[u8]>) -> Vec<String> {
    args![BENCH, "--config", scratch_file("realm.toml", contents)]
}

fn players(arguments: &[String], variables: Variables) -> i64 {
    run_with(args![arguments, "--json"], variables).assert_exit(0).json()["players"].integer()
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let from_file = configured("players = 3\n");
    let with_flag = args![from_file, "--players", 5];
    let variables = [("REALMCAST_PLAYERS", "4")];

    assert_eq!(players(&from_file, &[]), 3);
    assert_eq!(players(&from_file, &variables), 4);
    assert_eq!(players(&with_flag, &variables), 5);
}

#[test]
fn a_commands_own_section_beats_the_top_of_the_file() {
    assert_eq!(players(&configured("players = 3\n[bench.world]\nplayers = 6\n"), &[]), 6);
}

#[test]
fn a_file_saved_by_notepad_reads_the_same() {
    let text = "\u{feff}# Ours\r\nplayers = 3\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();

    assert_eq!(players(&configured(text), &[]), 3);
    assert_eq!(players(&configured(utf16), &[]), 3);
}

#[test]
fn an_unknown_key_is_refused_with_its_line_and_the_nearest_known_one() {
    let arguments = configured("players = 3\n\n[serve]\nlisen = '127.0.0.1:0'\n");

    run(arguments).assert_refused(2, ["realm.toml:4", "\"lisen\"", "\"listen\""]);
}

#[test]
fn a_bad_value_in_the_file_is_refused_with_its_line() {
    run(configured("players = 3\nmax_views = 0\n"))
        .assert_refused(2, ["realm.toml:2", "max_views"]);
}

#[test]
fn a_misspelt_variable_is_refused_with_the_nearest_known_one() {
    let bench = run_with(args![BENCH, "--players", 1], &[("REALMCAST_PLAYER", "3")]);

    bench.assert_refused(2, ["REALMCAST_PLAYER ", "REALMCAST_PLAYERS"]);
}

#[test]
fn a_file_that_is_missing_or_is_not_toml_is_named() {
    run(args![BENCH, "--config", scratch_path("absent.toml")]).assert_refused(2, "absent.toml");
    run(configured("players = 3\nbots: 4\n")).assert_refused(2, "realm.toml:2");
}
