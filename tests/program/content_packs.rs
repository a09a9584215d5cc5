//! A studio's content pack: checking it, and playing it.

use std::{collections::BTreeMap, os::unix::fs::symlink, path::Path};

use crate::support::{
    ffmpeg::{DecodedFrame, Pixel, beep_wav, decode_frames, plain_png},
    gltf::BoxModel,
    *,
};

#[track_caller]
fn problems_of(pack: &Pack) -> Vec<Value> {
    let result = run(args!["content", "check", pack.folder, "--json"]).assert_exit(2).json();
    result["problems"].list().to_vec()
}

/// The pack has one problem, which names `file` and matches `reason`.
#[track_caller]
fn assert_one_problem(pack: &Pack, file: &str, reason: &str) {
    let problems = problems_of(pack);
    assert_eq!(problems.len(), 1, "{problems:#?}");
    let problem = &problems[0];
    let message = problem["message"].text();
    assert!(problem["file"].text().contains(file) || message.contains(file), "{problem}");
    assert_match(message, reason);
}

/// `settings` are further lines for the model's table.
fn set_warrior_model(pack: &Pack, file: &str, settings: &str) {
    let replacement = format!("file = \"{file}\"\n{settings}");
    pack.edit("models.toml", r#"file = "models/warrior\.toml""#, &replacement);
}

fn set_swing_sound(pack: &Pack, file: &str) {
    pack.edit("sounds.toml", r"\[swing\]\n.*", &format!("[swing]\nfile = \"{file}\""));
}

/// Every file under `folder`, by its path within it.
fn files_in(folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for name in names_in(folder) {
        let path = format!("{folder}/{name}");
        if Path::new(&path).is_dir() {
            for (inner, bytes) in files_in(&path) {
                files.insert(format!("{name}/{inner}"), bytes);
            }
        } else {
            files.insert(name, read_bytes(&path));
        }
    }
    files
}

fn is_magenta(pixel: &Pixel) -> bool {
    let [red, green, blue] = *pixel;
    red.min(blue).saturating_sub(green) > 80
}

fn shows_magenta(frame: &DecodedFrame) -> bool {
    frame.pixels.iter().filter(|pixel| is_magenta(pixel)).count() > 10
}

#[test]
fn the_bundled_game_is_exported_whole_and_has_no_problems() {
    let bundled = files_in(&in_repository("content"));

    for folder in [scratch_folder(), scratch_path("new/my game")] {
        let result = result_of(args!["content", "export", folder]);

        assert_eq!(result, json!({ "folder": folder, "files": bundled.len() }));
        let exported = files_in(&folder);
        assert_eq!(Vec::from_iter(exported.keys()), Vec::from_iter(bundled.keys()));
        for (name, bytes) in &bundled {
            assert!(exported[name] == *bytes, "{name} differs");
        }
        assert_eq!(
            result_of(args!["content", "check", folder]),
            json!({ "problems": [], "notes": [] })
        );
    }
}

#[test]
fn an_export_overwrites_nothing() {
    let folder = scratch_folder_with("pack.toml", "mine");
    let file = format!("{folder}/pack.toml");

    run(args!["content", "export", folder]).assert_refused(2, args![folder, "not empty"]);
    run(args!["content", "export", file]).assert_refused(2, "pack.toml");

    assert_eq!(names_in(&folder), ["pack.toml"]);
    assert_eq!(read_text(&file), "mine");
}

#[test]
fn every_problem_is_reported_at_once_each_with_its_file_and_line() {
    let pack = Pack::bundled();
    let range = pack.edit("skills.toml", "range = [0-9.]+", "range = -3");
    let skill = pack.edit("classes.toml", "\"frost_nova\"", "\"frost_nowa\"");
    let key = pack.edit("monsters.toml", "(?m)^health", "helth");
    let item = pack.edit("quests.toml", "item = \"leather_cap\"", "item = \"leather_cat\"");
    let npc = pack.edit(
        "zones/market.toml",
        r#"villager = "peddler", at = \[.*?\]"#,
        r#"villager = "peddler", at = [6, 6]"#,
    );
    let market = read_text(&pack.path("zones/market.toml"));
    pack.write("zones/market.toml", market + "\nponds = [{ at = [6, 6], radius = 5 }]\n");

    let problems = problems_of(&pack);

    let mut messages: BTreeMap<String, &str> = BTreeMap::new();
    for problem in &problems {
        let location = format!("{}:{}", problem["file"].text(), problem["line"]);
        messages.insert(location, problem["message"].text());
    }
    let mistakes = [
        (range, "range.*-3"),
        (skill, "frost_nowa.*frost_nova"),
        (key, "helth.*health"),
        (item, "leather_cat.*leather_cap"),
        (npc, "peddler.*walked"),
    ];
    assert_eq!(problems.len(), mistakes.len(), "{problems:#?}");
    for (location, pattern) in mistakes {
        assert!(messages.contains_key(&location), "nothing is at {location}: {messages:#?}");
        assert_match(messages[&location], pattern);
    }
}

#[test]
fn a_heightmap_is_a_png_within_the_pack() {
    let pack = Pack::bundled();
    pack.write("zones/photo.png", "\u{ff}\u{d8}");
    pack.edit("zones/wilds.toml", r"zones/wilds\.png", "zones/photo.png");

    assert_one_problem(&pack, "photo.png", "not a whole PNG");
}

#[test]
fn a_models_path_may_not_leave_the_pack() {
    // Scratch folders lie side by side.
    let outside = scratch_folder_with("box.glb", BoxModel::plain().glb());
    let (_, name) = outside.rsplit_once('/').unwrap();

    for path in [format!("{outside}/box.glb"), format!("../{name}/box.glb")] {
        let pack = Pack::bundled();
        set_warrior_model(&pack, &path, "");
        assert_one_problem(&pack, "box.glb", "leaves the pack");
    }
}

#[test]
fn a_models_buffer_may_not_leave_the_pack_however_its_path_is_written() {
    let model = BoxModel::plain();
    let outside = scratch_folder_with("box.bin", &model.bytes);
    let (_, name) = outside.rsplit_once('/').unwrap();

    for uri in [format!("../../{name}/box.bin"), format!("%2E%2E%2F%2E%2E%2F{name}/box.bin")] {
        let pack = Pack::bundled();
        pack.write("models/box.gltf", model.gltf_with_buffer_at(&uri));
        set_warrior_model(&pack, "models/box.gltf", "");
        assert_one_problem(&pack, "box.gltf", "leaves the pack");
    }
}

#[test]
fn a_link_may_not_leave_the_pack() {
    let pack = Pack::bundled();
    symlink(scratch_file("box.glb", BoxModel::plain().glb()), pack.path("models/box.glb")).unwrap();
    set_warrior_model(&pack, "models/box.glb", "");

    assert_one_problem(&pack, "box.glb", "leaves the pack");
}

#[test]
fn a_broken_model_is_named() {
    let pack = Pack::bundled();
    let bytes = BoxModel::plain().glb();
    pack.write("models/box.glb", &bytes[..bytes.len() - 40]);
    set_warrior_model(&pack, "models/box.glb", "");

    assert_one_problem(&pack, "box.glb", "cut short");
}

#[test]
fn a_state_that_is_mapped_to_no_animation_is_refused_with_the_nearest_one() {
    let pack = Pack::bundled();
    pack.write("models/box.glb", BoxModel::plain().skinned().glb());
    set_warrior_model(&pack, "models/box.glb", r#"animations = { attack = "Bouw" }"#);

    assert_one_problem(&pack, "models.toml", "Bouw.*Bow");
}

#[test]
fn a_sound_that_is_not_one_is_named() {
    let pack = Pack::bundled();
    pack.write("beep.wav", "RIFF");
    set_swing_sound(&pack, "beep.wav");

    assert_one_problem(&pack, "beep.wav", "no sound that FFmpeg decodes");
}

#[test]
fn a_render_node_that_has_only_joined_shows_a_viewer_the_packs_own_model() {
    let pack = Pack::bundled();
    pack.write("models/box.glb", BoxModel::plain().skinned().textured(&plain_png("magenta")).glb());
    let animations = r#"animations = { idle = "Bow", run = "Bow", attack = "Bow" }"#;
    set_warrior_model(&pack, "models/box.glb", animations);
    pack.write("beep.wav", beep_wav());
    set_swing_sound(&pack, "beep.wav");
    let realm = Realm::without_rendering(args!["--content", pack.folder]);
    realm.add("render", args![]);
    let videos = scratch_folder();
    let watching = ["--viewers", "1", "--size", "320x180", "--duration", "2s"];

    realm.result_of(args!["loadtest", watching, "--record", videos]);

    assert!(decode_frames(&format!("{videos}/viewer-1.mp4")).iter().any(shows_magenta));
}
