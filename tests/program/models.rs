//! A studio's glTF models, through `content preview`.

use crate::support::{
    ffmpeg::{DecodedFrame, Pixel, decode_frames, plain_png},
    figures::assert_positive,
    gltf::{BOX_TRIANGLES, BoxModel, BoxOptions},
    *,
};

/// Shares of the picture.
const SAME: f64 = 0.005;
const CHANGED: f64 = 0.02;

/// Channels of a pixel.
const RED: usize = 0;
const GREEN: usize = 1;

struct ModelPreview {
    result: Value,
    picture: DecodedFrame,
}

impl ModelPreview {
    fn difference(&self, other: &Self) -> f64 {
        self.picture.difference(&other.picture)
    }

    /// The share of the picture in which one channel outshines the others.
    fn share_of(&self, channel: usize) -> f64 {
        let pixels = &self.picture.pixels;
        pixels.iter().filter(|pixel| outshines(pixel, channel)).count() as f64 / pixels.len() as f64
    }
}

fn outshines(pixel: &Pixel, channel: usize) -> bool {
    (0..3).all(|other| other == channel || pixel[channel].saturating_sub(pixel[other]) > 50)
}

/// `arguments` are a model's path and any flags.
#[track_caller]
fn preview(arguments: impl Arguments) -> ModelPreview {
    let out = scratch_path("preview.png");
    let result =
        result_of(args!["content", "preview", arguments, "--out", out, "--size", "256x256"]);
    ModelPreview { result, picture: decode_frames(&out).remove(0) }
}

fn glb_file(model: &BoxModel) -> String {
    scratch_file("box.glb", model.glb())
}

#[test]
fn a_box_looks_the_same_as_glb_or_gltf_indexed_or_not_with_normals_or_without() {
    let model = BoxModel::plain();
    let expected = preview(glb_file(&model));
    let folder = scratch_folder_with("box.gltf", model.gltf_with_buffer_at("my%20box.bin"));
    write_file(&format!("{folder}/my box.bin"), &model.bytes);
    let unindexed = BoxOptions { is_indexed: false, ..BoxOptions::PLAIN };
    let flat = BoxOptions { has_normals: false, ..BoxOptions::PLAIN };
    let neither = BoxOptions { has_normals: false, ..unindexed };

    for (form, path) in [
        ("embedded", scratch_file("box.gltf", model.gltf())),
        ("with a .bin", format!("{folder}/box.gltf")),
        ("without indices", glb_file(&BoxModel::new(unindexed))),
        ("without normals", glb_file(&BoxModel::new(flat))),
        ("without either", glb_file(&BoxModel::new(neither))),
    ] {
        let shown = preview(path);
        assert_eq!(
            shown.result.pick(&["triangles", "joints", "animations"]),
            json!([BOX_TRIANGLES, 0, []]),
            "{form}"
        );
        assert!(expected.difference(&shown) < SAME, "{form}");
    }
}

#[test]
fn a_child_node_follows_its_parent() {
    let preview_nodes = |nodes: Value| {
        let scenes = json!([{ "nodes": [0, 1] }]);
        preview(glb_file(&BoxModel::plain().with("scenes", scenes).with("nodes", nodes)))
    };
    let body = json!({ "mesh": 0 });
    let shoulder = json!({ "translation": [0, 2, 0], "children": [2] });
    let arm = json!({ "mesh": 0, "translation": [1, 0, 0] });

    let nested = preview_nodes(json!([body, shoulder, arm]));

    let flattened = preview_nodes(json!([body, { "mesh": 0, "translation": [1, 2, 0] }]));
    let orphaned = preview_nodes(json!([body, arm]));
    assert_eq!(nested.result["triangles"], 2 * BOX_TRIANGLES);
    assert!(nested.difference(&flattened) < SAME);
    assert!(nested.difference(&orphaned) > CHANGED);
}

#[test]
fn a_model_is_framed_to_fit_whatever_its_size_and_position() {
    let red = plain_png("red");

    for node in [
        json!({ "mesh": 0, "scale": [0.01, 0.01, 0.01] }),
        json!({ "mesh": 0, "scale": [100, 100, 100] }),
        json!({ "mesh": 0, "translation": [40, -30, 9] }),
    ] {
        let model = BoxModel::plain().textured(&red).with("nodes", json!([node]));
        let share = preview(glb_file(&model)).share_of(RED);
        assert!(share > 0.1 && share < 0.7, "{node} fills {share} of the picture");
    }
}

#[test]
fn a_texture_colours_the_model_from_within_the_file_or_beside_it() {
    let referring = BoxModel::plain().textured_with(json!({ "uri": "art/skin.png" }));
    let folder = scratch_folder_with("box.gltf", referring.gltf());
    write_file(&format!("{folder}/art/skin.png"), plain_png("lime"));

    let red = preview(glb_file(&BoxModel::plain().textured(&plain_png("red"))));
    let green = preview(format!("{folder}/box.gltf"));

    assert!(red.share_of(RED) > 0.1 && green.share_of(RED) < SAME);
    assert!(green.share_of(GREEN) > 0.1 && red.share_of(GREEN) < SAME);
}

#[test]
fn an_animation_moves_a_skin_as_time_passes() {
    let model = glb_file(&BoxModel::plain().skinned());

    let rest = preview(&model);
    let start = preview(args![model, "--animation", "Bow"]);
    let bowed = preview(args![model, "--animation", "Bow", "--time", "0.9"]);

    assert_eq!(rest.result.pick(&["joints", "animations"]), json!([2, ["Bow"]]));
    assert!(rest.difference(&start) < SAME);
    assert!(rest.difference(&bowed) > CHANGED);
}

#[test]
fn a_misspelt_animation_is_refused_with_the_nearest_one() {
    let model = glb_file(&BoxModel::plain().skinned());

    run(args!["content", "preview", model, "--out", "box.png", "--animation", "Bouw"])
        .assert_refused(2, ["\"Bouw\"", "\"Bow\""]);
}

#[test]
fn an_artists_knight_is_counted_in_full_and_moves() {
    let Some(model) = sample("models/Knight.glb") else { return };

    let knight = preview(&model);
    let running = preview(args![model, "--animation", "Running_A", "--time", "0.3"]);

    assert_eq!(knight.result.pick(&["triangles", "joints"]), json!([6952, 41]));
    assert_eq!(knight.result["animations"].list().len(), 76);
    assert!(knight.difference(&running) > CHANGED);
}

#[test]
fn an_artists_sword_finds_the_files_beside_it() {
    let Some(model) = sample("models/sword_1handed.gltf") else { return };

    let sword = preview(model);

    assert_positive(&sword.result, &["triangles"]);
    assert_eq!(sword.result.pick(&["joints", "animations"]), json!([0, []]));
}

#[test]
fn a_preview_gives_the_size_the_nodes_and_what_is_not_drawn() {
    let model = BoxModel::plain()
        .with("nodes", json!([{ "mesh": 0, "name": "Post", "scale": [3, 1, 1] }]))
        .with("extensionsUsed", json!(["KHR_materials_sheen"]))
        .with("extensionsRequired", json!(["KHR_materials_sheen"]));

    let shown = preview(glb_file(&model));

    assert_eq!(
        shown.result.pick(&["size", "nodes", "ignored"]),
        json!([[3.0, 2.0, 1.0], ["Post"], ["KHR_materials_sheen"]])
    );
}

#[test]
fn a_texture_may_be_webp() {
    let path = scratch_path("skin.webp");
    output_of(
        "ffmpeg",
        args!["-v", "error", "-i", scratch_file("skin.png", plain_png("red")), path],
    );
    let model = BoxModel::plain()
        .textured_with(json!({ "uri": "skin.webp" }))
        .with("textures", json!([{ "extensions": { "EXT_texture_webp": { "source": 0 } } }]))
        .with("extensionsUsed", json!(["EXT_texture_webp"]))
        .with("extensionsRequired", json!(["EXT_texture_webp"]));
    let gltf = path.replace("skin.webp", "box.gltf");
    write_file(&gltf, model.gltf());

    assert!(preview(gltf).share_of(RED) > 0.1);
}

#[test]
fn a_custom_attribute_or_a_joint_outside_the_scene_changes_nothing() {
    let expected = preview(glb_file(&BoxModel::plain()));
    let mut custom = BoxModel::plain();
    custom.json["meshes"][0]["primitives"][0]["attributes"]["_WEAR"] = json!(0);
    let detached = BoxModel::plain().skinned().with("scenes", json!([{ "nodes": [0] }]));

    for model in [custom, detached] {
        assert!(preview(glb_file(&model)).difference(&expected) < SAME);
    }
}

#[test]
fn ordinary_files_look_like_their_plain_twins() {
    let Some(folder) = sample("ordinary") else { return };
    let shown = |name: &str| preview(format!("{folder}/{name}.gltf"));

    for (file, twin) in [
        ("empty-scene", "quad"),
        ("channel-without-node", "quad"),
        ("tiled-optional", "tiled-baked"),
        ("tiled-required", "tiled-baked"),
        ("squashed-by-node", "squashed-baked"),
        ("shared/models/quad", "quad"),
    ] {
        assert!(shown(file).difference(&shown(twin)) < SAME, "{file}");
    }
    for unlike in ["tiled-baked", "nearest"] {
        assert!(shown(unlike).difference(&shown("quad")) > CHANGED, "{unlike}");
    }
}
