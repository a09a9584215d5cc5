//! The example configuration file.

use crate::support::*;

fn example_path() -> String {
    in_repository("ops/realmcast.example.toml")
}

#[test]
fn it_serves_as_it_is() {
    let realm = Realm::without_rendering(args!["--config", example_path()]);

    realm.api().get("realm").assert_status(200);
}

#[test]
fn it_loads_with_every_setting_in_use() {
    let example = read_text(&example_path());
    let everything = regex(r"(?m)^#(\w)").replace_all(&example, "${1}").into_owned();
    assert_no_match(&everything, "(?m)^#.* = ");

    // Every command checks the whole file, and this one contacts none of its addresses.
    let bench = args!["bench", "world", "--ticks", 1, "--players", 1, "--monsters", 1];
    result_of(args![bench, "--config", scratch_file("all.toml", everything)]);
}

#[test]
fn it_gives_the_programs_own_defaults_but_for_its_examples() {
    let helps = ["serve", "render", "admin"].map(|name| run([name, "--help"]).output).concat();
    let flag_start = regex("(?m)^ +--");
    let flags: Vec<&str> = flag_start.split(&helps).skip(1).collect();
    let example = read_text(&example_path());
    let paragraphs: Vec<&str> =
        example.split("\n\n").filter(|paragraph| !paragraph.starts_with("# Example")).collect();
    let defaults = paragraphs.join("\n");
    let commented_setting = regex(r#"(?m)^#(\w+) = "?([^"\n]*)"#);

    for setting in commented_setting.captures_iter(&defaults) {
        let name = setting[1].replace('_', "-");
        let help = flags.iter().find(|text| text.split_whitespace().next() == Some(name.as_str()));
        let Some(help) = help else { panic!("there is no --{name}") };
        let stated = captures(help, r"\[default:\s+(.*?)\]");
        assert_eq!(&setting[2], stated.first().map_or("false", String::as_str), "{name}");
    }
}
