//! A faulty glTF model is refused, with its file and the reason. Each test is named for a fault.

use std::fs::File;

use crate::support::{
    ffmpeg::{plain_png, plain_png_of_size},
    gltf::{BoxModel, BoxOptions},
    *,
};

#[track_caller]
fn assert_file_refused(path: &str, reason: &str) {
    let out = scratch_path("preview.png");

    run(args!["content", "preview", path, "--out", out]).assert_refused(2, [path, reason]);

    assert!(!exists(&out));
}

#[track_caller]
fn assert_glb_refused(bytes: &[u8], reason: &str) {
    assert_file_refused(&scratch_file("box.glb", bytes), reason);
}

/// The path of a `.gltf` whose buffer is at `uri`.
fn gltf_pointing_at(uri: &str) -> String {
    let model = BoxModel::plain();
    let path = scratch_path("box.gltf");
    write_file(&path, model.gltf_with_buffer_at(uri));
    path
}

#[test]
fn it_does_not_exist() {
    assert_file_refused(&scratch_path("box.glb"), "cannot be read");
}

#[test]
fn it_is_empty() {
    assert_glb_refused(&[], "not valid glTF");
}

#[test]
fn it_is_a_picture() {
    assert_glb_refused(&plain_png("red"), "not valid glTF");
}

#[test]
fn it_is_cut_off_in_its_header() {
    assert_glb_refused(&BoxModel::plain().glb()[..10], "cut short");
}

#[test]
fn it_is_cut_off_in_its_bytes() {
    let bytes = BoxModel::plain().glb();

    assert_glb_refused(&bytes[..bytes.len() - 40], "cut short");
}

#[test]
fn it_is_cut_off_in_its_text() {
    let text = BoxModel::plain().gltf();

    assert_file_refused(&scratch_file("box.gltf", &text[..200]), "not valid glTF");
}

#[test]
fn it_lacks_its_bin() {
    assert_file_refused(&gltf_pointing_at("absent.bin"), "absent.bin");
}

#[test]
fn it_reads_past_its_bytes() {
    let mut model = BoxModel::plain();
    model.json["accessors"][0]["count"] = json!(999);

    assert_glb_refused(&model.glb(), "past the end");
}

#[test]
fn it_names_a_vertex_that_it_lacks() {
    let mut model = BoxModel::plain();
    let last_index = model.bytes.len() - 2;
    model.bytes[last_index..].copy_from_slice(&999_u16.to_le_bytes());

    assert_glb_refused(&model.glb(), "vert");
}

#[test]
fn it_has_a_vertex_that_is_not_a_number() {
    let mut model = BoxModel::plain();
    model.bytes[..4].copy_from_slice(&f32::NAN.to_le_bytes());

    assert_glb_refused(&model.glb(), "finite");
}

#[test]
fn it_has_a_node_within_itself() {
    let model = BoxModel::plain().with("nodes", json!([{ "mesh": 0, "children": [0] }]));

    assert_glb_refused(&model.glb(), "itself");
}

#[test]
fn it_names_a_joint_that_it_lacks() {
    let model = BoxModel::plain().skinned().with("skins", json!([{ "joints": [1] }]));

    assert_glb_refused(&model.glb(), "joint");
}

#[test]
fn it_has_half_a_texture() {
    let model = BoxModel::plain().textured(&plain_png("red")[..50]);

    assert_glb_refused(&model.glb(), "image");
}

#[test]
fn it_is_compressed() {
    let model = BoxModel::plain().with("extensionsRequired", json!(["KHR_draco_mesh_compression"]));

    assert_glb_refused(&model.glb(), "KHR_draco");
}

#[test]
fn it_has_too_many_triangles() {
    let boxes = |copies| BoxModel::new(BoxOptions { copies, ..BoxOptions::PLAIN });

    assert_glb_refused(&boxes(9000).skinned().glb(), "an animated model may have 100000");
    assert_glb_refused(&boxes(420_000).glb(), "a level or a model may have 5000000");
}

#[test]
fn it_has_too_large_a_texture() {
    let model = BoxModel::plain().textured(&plain_png_of_size("red", "5000x2"));

    assert_glb_refused(&model.glb(), "4096");
}

#[test]
fn it_is_too_large_a_file() {
    let path = scratch_file("box.glb", BoxModel::plain().glb());
    File::options().write(true).open(&path).unwrap().set_len(481 << 20).unwrap();

    assert_file_refused(&path, "480 MiB");
}
