use proptest::{prelude::*, test_runner::RngSeed};
use realmcast_protocol::play::{BadName, Name, sanitize_line};

#[test]
fn real_names_in_any_one_script_are_accepted_and_told_apart() {
    let names = [
        "Zoë",
        "O'Brien",
        "Anne-Marie",
        "Nguyễn Văn",
        "Дмитрий",
        "Σωκράτης",
        "李明",
        "さくら子",
        "김민수",
        "محمد",
        "דוד",
        "अर्जुन",
        "สมชาย",
    ];

    let keys: std::collections::BTreeSet<_> =
        names.iter().map(|name| Name::parse(name).expect(name).key()).collect();

    assert_eq!(keys.len(), names.len());
}

#[test]
fn a_name_that_passes_for_another_is_refused_or_counts_as_the_same() {
    let pairs = [
        ("Alice", "ALICE"),
        ("Alice", "AIice"),
        ("Alice", "A1ice"),
        ("Alice", "Al ice"),
        ("Zoë", "Zoe\u{308}"),
        ("Cop", "Сор"),
        ("Modern", "Modem"),
    ];
    for (name, other) in pairs {
        assert_eq!(Name::parse(name).unwrap().key(), Name::parse(other).unwrap().key(), "{other}");
    }

    assert_eq!(Name::parse("Al\u{200b}ice"), Err(BadName::Character('\u{200b}')));
    assert_eq!(Name::parse("\u{202e}ecilA"), Err(BadName::Character('\u{202e}')));
    assert_eq!(Name::parse("Alice\u{3164}"), Err(BadName::Character('\u{3164}')));
    assert_eq!(Name::parse("\u{410}lice"), Err(BadName::MixedScripts));
}

#[test]
fn chat_becomes_one_line_that_no_terminal_obeys() {
    let forged = "hi\r\n[Admin] \u{1b}[2Jfree gold\u{2028}\u{202e}here <b>now</b>";

    assert_eq!(sanitize_line(forged, 300), "hi [Admin] [2Jfree gold here <b>now</b>");
    assert_eq!(sanitize_line("👩\u{200d}🚀 می\u{200c}روم", 300), "👩\u{200d}🚀 می\u{200c}روم");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_short_line_without_controls(text: Vec<char>) {
        let line = sanitize_line(&String::from_iter(text), 20);

        prop_assert!(line.chars().count() <= 20 && !line.chars().any(char::is_control));
    }
}

#[test]
fn a_refused_name_shows_the_character_unless_that_cannot_be_seen() {
    let refusal = |name| realmcast_protocol::play::Name::parse(name).unwrap_err().to_string();

    assert!(refusal("Ada!").starts_with("A name cannot hold “!”."));
    assert!(refusal("Ada-").starts_with("A name cannot hold “-” there."));
    assert!(refusal("Ada\u{202e}").starts_with("A name cannot hold U+202E."));
}
