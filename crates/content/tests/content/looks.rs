//! Gear, animations and levels of detail, and the notes on what has no effect.

use glam::Vec3;
use realmcast_content::model::{Pose, PoseLayer};

use crate::test_pack::TestPack;

const RIG: &str = "bones = [
  { name = 'hips', pivot = [0, 0, 0] },
  { name = 'leg', parent = 'hips', pivot = [0, 0.5, 0] },
  { name = 'Spine', parent = 'hips', pivot = [0, 1, 0] },
  { name = 'Hand.R', parent = 'Spine', pivot = [-1, 1, 0] },
]
[animations.Twist]
seconds = 1
leg = { move = [[0, 0, 0], [0, 0, 1]] }
Spine = { turn = [[0, 0, 0], [0, 90, 0]] }";

/// Its knight has a rig, and `model` in its table.
fn with_hero(model: &str) -> TestPack {
    TestPack::new()
        .with("rigs/hero.toml", RIG)
        .with("hero.toml", "rig = 'hero'\nparts = [{ shape = 'box', size = [1, 1, 1], at = [0, 1, 0], color = '#808080' }]")
        .adding("models.toml", &format!("[hero]\nfile = 'hero.toml'\n{model}"))
        .editing("classes.toml", "name = 'Knight'\nmodel = 'block'", "name = 'Knight'\nmodel = 'hero'")
}

fn with_axe(more: &str) -> TestPack {
    let axe = format!("axe = {{ name = 'Axe', classes = ['knight'], model = 'block', {more} }}");
    with_hero("scale = 2").adding("items.toml", &axe)
}

fn notes(pack: &TestPack) -> Vec<String> {
    pack.load().notes.iter().map(ToString::to_string).collect()
}

#[test]
fn a_rigid_weapon_follows_its_bone_or_else_the_right_hand_and_keeps_its_size() {
    for (more, expected) in [
        ("slot = 'weapon'", Vec3::new(0.0, 1.0, 1.0)),
        ("slot = 'head', grip = { bone = 'leg', at = [0, 1, 0] }", Vec3::new(0.0, 1.0, 1.0)),
    ] {
        let pack = with_axe(more).load();
        let hero = pack.models.position("hero").unwrap();
        let held = pack.attachment(pack.items.position("axe").unwrap() as u16, hero).unwrap();
        let socket = pack.sockets[held.socket.unwrap() as usize];
        let model = &pack.models[hero].model;

        let placed =
            model.matrices(PoseLayer::at(model, 0, 1.0).into())[socket.joint] * socket.matrix;

        assert!(
            placed.transform_point3(Vec3::ZERO).abs_diff_eq(expected, 1e-3),
            "{more}: {placed}"
        );
        assert!((placed.transform_vector3(Vec3::Y).length() - 0.5).abs() < 1e-3);
        assert!(pack.notes.is_empty());
    }
}

#[test]
fn the_upper_body_is_guessed_or_named_and_blends_apart_from_the_legs() {
    let leg_and_hand = |model: &str| {
        let pack = with_hero(model).load();
        let model = &pack.models.find("hero").unwrap().model;
        let matrices =
            model.matrices(Pose::from(PoseLayer::at(model, 0, 1.0).weighted([0.0, 1.0])));
        [(1, Vec3::ZERO), (3, Vec3::NEG_X)]
            .map(|(joint, point)| matrices[joint].transform_point3(point).z.round())
    };

    assert_eq!(leg_and_hand(""), [0.0, 1.0]);
    assert_eq!(leg_and_hand("upper_body = 'leg'"), [1.0, 0.0]);
}

#[test]
fn a_skill_or_an_emote_names_any_clip_or_a_models_alias_for_one() {
    let pack = with_hero("animations = { greeting = 'Twist' }")
        .editing("skills.toml", "'attack'", "'TWIST'")
        .adding("pack.toml", "emotes = { hello = 'greeting' }")
        .load();
    let hero = pack.models.find("hero").unwrap();

    assert_eq!(
        [&pack.skills.items()[0].look.animation, &pack.rules.emotes["hello"]]
            .map(|name| hero.clip(name)),
        [Some(0); 2]
    );
    assert!(pack.notes[0].message.contains("for which the class \"monk\" has no clip"));
}

#[test]
fn a_misspelt_bone_clip_or_state_is_named() {
    with_axe("slot = 'weapon', grip = { bone = 'Hand.L' }").assert_problems(&[(
        "items.toml",
        "axe",
        "did you mean \"Hand.R\"",
    )]);
    with_hero("upper_body = 'spin'").assert_problems(&[(
        "models.toml",
        "upper_body",
        "did you mean \"Spine\"",
    )]);
    with_hero("animations = { atack = 'Twist' }").assert_problems(&[(
        "models.toml",
        "atack",
        "did you mean \"attack\"",
    )]);
    with_hero("").editing("skills.toml", "'attack'", "'twirl'").assert_problems(&[(
        "skills.toml",
        "twirl",
        "did you mean \"twist\"",
    )]);
}

#[test]
fn what_has_no_effect_is_noted_and_the_pack_still_loads() {
    let pack = with_axe("slot = 'head', icon = 'icons/axe.png'")
        .with("sound.toml", "")
        .with("README.md", "")
        .with("art/old.png", "");

    let notes = notes(&pack);

    let expected = [
        "has a model that does not move with \"hero\"",
        "has the icon \"icons/axe.png\", which is not the name of one",
        "art/old.png: is not read",
        "sound.toml: is not read, since nothing names it; did you mean \"sounds.toml\"?",
    ];
    assert_eq!(notes.len(), expected.len(), "{notes:?}");
    assert!(expected.iter().all(|part| notes.iter().any(|note| note.contains(part))), "{notes:?}");
    assert_eq!(realmcast_content::Pack::bundled().notes, []);
}

#[test]
fn a_wrong_value_is_explained_in_the_authors_words_and_no_guess_adds_an_error() {
    let quoted =
        "`bag_slots` must be a whole number from 0 up, not the text \"4\"; take the quotes off";
    TestPack::new().editing("pack.toml", "bag_slots = 4", "bag_slots = '4'").assert_problems(&[(
        "pack.toml",
        "bag_slots",
        quoted,
    )]);
    TestPack::new().adding("skills.toml", "revive = true").assert_problems(&[(
        "skills.toml",
        "revive",
        "unknown field `revive`",
    )]);
    TestPack::new().adding("skills.toml", "stuns = true").assert_problems(&[(
        "skills.toml",
        "stuns",
        "did you mean \"stun\"",
    )]);
}

#[test]
fn a_flat_shaded_model_is_simplified() {
    const SIDES: u32 = 32;
    let corner = |around: u32, across: u32| {
        let [around, across] = [around, across]
            .map(|step| (step % SIDES) as f32 / SIDES as f32 * std::f32::consts::TAU);
        glam::Quat::from_rotation_y(around)
            * Vec3::new(1.0 + 0.3 * across.cos(), 0.3 * across.sin(), 0.0)
    };
    let squares = (0..SIDES * SIDES).map(|index| (index / SIDES, index % SIDES));
    let torus: Vec<_> = squares
        .flat_map(|(a, b)| {
            [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(x, y)| corner(a + x, b + y))
        })
        .collect();
    let length = size_of_val(&torus[..]);
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" }, "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": torus.len(), "min": [-2, -2, -2], "max": [2, 2, 2] }],
        "bufferViews": [{ "buffer": 0, "byteLength": length }], "buffers": [{ "uri": "torus.bin", "byteLength": length }],
    });
    let pack = TestPack::new()
        .with("torus.gltf", gltf.to_string())
        .with("torus.bin", bytemuck::cast_slice(&torus))
        .adding("models.toml", "torus = { file = 'torus.gltf' }")
        .load();

    let triangles = Vec::from_iter(
        pack.models.find("torus").unwrap().model.levels.iter().map(|it| it.indices.len() / 3),
    );

    assert!(
        triangles[0] == 2048 && triangles[4] < 200 && triangles.is_sorted_by(|a, b| a >= b),
        "{triangles:?}"
    );
}
