//! Each part of a glTF material, on a square whose two halves should then differ.

use std::sync::Arc;

use content::model::{Material, Model, Pose, PoseLayer};
use glam::{Quat, Vec3};
use image::RgbImage;
use protocol::{Size, video::Quality};
use renderer::{
    Passes, Renderer,
    scene::{Actor, Camera, Scene},
};
use serde_json::json;

use crate::{
    canvas::{GPU, color_at, difference, draw, techniques},
    quad::{INDICES, POSITIONS, Quad},
    samples::sample,
};

const SIZE: Size = Size::new(128, 128);
const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BASE_COLOR: &str = "pbrMetallicRoughness/baseColorTexture";

/// From the south, with the sun behind and to the left.
fn scene(actor: Actor) -> Scene {
    let camera = Camera::looking(Vec3::Z * 5.0, Vec3::ZERO, 30.0, SIZE);
    Scene { actors: vec![actor], ..Scene::empty(camera) }
}

fn facing() -> Actor {
    Actor::at_rest(0, Vec3::ZERO, Quat::IDENTITY, 1.0)
}

fn picture_of(model: &Arc<Model>, actor: Actor, quality: Quality) -> RgbImage {
    let mut renderer = Renderer::with_models(&GPU, vec![model.clone()], techniques());
    let mut target = renderer.target(SIZE, None);
    draw(&mut renderer, &mut target, &scene(actor), Passes::of(quality, false))
}

fn picture(quad: &Quad) -> RgbImage {
    picture_of(&quad.read().unwrap(), facing(), Quality::Medium)
}

fn halves_of(image: &RgbImage) -> [Vec3; 2] {
    [-0.5, 0.5].map(|x| color_at(image, &scene(facing()), [x, 0.0, 0.0]))
}

fn halves(quad: &Quad) -> [Vec3; 2] {
    halves_of(&picture(quad))
}

/// On `low`, and on `medium`.
fn halves_on_both(quad: &Quad) -> [[Vec3; 2]; 2] {
    [Quality::Low, Quality::Medium]
        .map(|it| halves_of(&picture_of(&quad.read().unwrap(), facing(), it)))
}

fn is_red_then_blue([left, right]: [Vec3; 2]) -> bool {
    left.x > left.z + 80.0 && right.z > right.x + 80.0
}

#[test]
fn a_base_colour_map_is_laid_by_its_own_uv_set_and_transform() {
    let plain = Quad::new().mapped(BASE_COLOR, [RED, BLUE]);
    let reversed = Quad::new().mapped(BASE_COLOR, [BLUE, RED]);
    let by_second_set = reversed
        .clone()
        .attribute("TEXCOORD_1", &[[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]])
        .with(&format!("{BASE_COLOR}/texCoord"), json!(1));
    let shifted = reversed.with(
        &format!("{BASE_COLOR}/extensions/KHR_texture_transform"),
        json!({ "offset": [0.5, 0] }),
    );

    for quad in [plain, by_second_set, shifted] {
        assert!(
            halves_on_both(&quad).into_iter().all(is_red_then_blue),
            "{}",
            quad.json["materials"]
        );
    }
}

#[test]
fn a_sampler_repeats_mirrors_clamps_and_stays_sharp() {
    let beyond_the_edge = |sampler| {
        let mut quad = Quad::new().mapped(BASE_COLOR, [RED, BLUE]);
        quad.json["samplers"][0] = sampler;
        quad.with(
            &format!("{BASE_COLOR}/extensions/KHR_texture_transform"),
            json!({ "offset": [1, 0] }),
        )
    };
    let are_red = |sampler| {
        halves_on_both(&beyond_the_edge(sampler)).map(|halves| halves.map(|it| it.x > it.z))
    };
    let mixed_pixels = |sampler| {
        picture(&beyond_the_edge(sampler))
            .pixels()
            .filter(|it| it[1] < 70 && it[0].min(it[2]) > 90)
            .count()
    };

    assert_eq!(are_red(json!({})), [[true, false]; 2]);
    assert_eq!(are_red(json!({ "wrapS": 33648 })), [[false, true]; 2]);
    assert_eq!(are_red(json!({ "wrapS": 33071 })), [[false, false]; 2]);
    assert!(mixed_pixels(json!({ "magFilter": 9728 })) * 3 < mixed_pixels(json!({})));
}

#[test]
fn a_normal_map_tilts_a_surface_alike_with_tangents_and_without_and_on_its_back() {
    let [leftwards, rightwards, up, down] =
        [[37, 128], [218, 128], [128, 218], [128, 37]].map(|[x, y]| [x, y, 218, 255]);

    for tilts in [[leftwards, rightwards], [up, down]] {
        let derived = Quad::new().mapped("normalTexture", tilts).with("doubleSided", json!(true));
        let given = derived.clone().attribute("TANGENT", &[[1.0, 0.0, 0.0, 1.0]; 4]);
        let [towards_sun, away] = halves(&derived);
        let turned = Actor { rotation: Quat::from_rotation_y(std::f32::consts::PI), ..facing() };
        let backs = [&derived, &given]
            .map(|quad| picture_of(&quad.read().unwrap(), turned, Quality::Medium));
        let flattened = halves(&derived.clone().with("normalTexture/scale", json!(0)));

        assert!(towards_sun.y > away.y + 30.0, "{towards_sun} {away}");
        assert!(difference(&picture(&derived), &picture(&given)) < 0.002);
        assert!(difference(&backs[0], &backs[1]) < 0.002);
        assert!(flattened[0].distance(flattened[1]) < 4.0);
    }
}

#[test]
fn a_metallic_roughness_map_makes_metal_mirror_the_sky_and_smoothness_sharpen_the_horizon() {
    let with_map = |texels| {
        Quad::new()
            .with("pbrMetallicRoughness/metallicFactor", json!(1))
            .mapped("pbrMetallicRoughness/metallicRoughnessTexture", texels)
    };
    let leaning = Actor { rotation: Quat::from_rotation_x(-0.3), ..facing() };
    let leant = |texels| {
        halves_of(&picture_of(&with_map(texels).read().unwrap(), leaning, Quality::Medium))
    };
    let blueness = |color: Vec3| color.z - color.x;

    let [clay, metal] = leant([BLACK, BLUE]);
    let [rough, smooth] = leant([WHITE, BLUE]);

    assert!(blueness(metal) > blueness(clay) + 40.0, "{clay} {metal}");
    assert!(blueness(smooth) > blueness(rough) + 20.0, "{rough} {smooth}");
}

#[test]
fn an_occlusion_map_dims_the_skys_light_by_its_strength() {
    let occluded = Quad::new().mapped("occlusionTexture", [WHITE, BLACK]);

    let [open, dimmed] = halves(&occluded);
    let [_, less_dimmed] = halves(&occluded.with("occlusionTexture/strength", json!(0.5)));

    assert!(
        open.z > less_dimmed.z + 10.0 && less_dimmed.z > dimmed.z + 10.0,
        "{open} {less_dimmed} {dimmed}"
    );
}

#[test]
fn an_emissive_map_glows_and_blooms_once_it_is_strong() {
    let glowing = Quad::new()
        .with("pbrMetallicRoughness/baseColorFactor", json!([0, 0, 0, 1]))
        .with("emissiveFactor", json!([0.5, 0.5, 0.5]))
        .mapped("emissiveTexture", [RED, BLACK]);
    let strong = glowing
        .clone()
        .with("extensions/KHR_materials_emissive_strength/emissiveStrength", json!(12));
    let beside = |quad: &Quad| color_at(&picture(quad), &scene(facing()), [0.25, 0.0, 0.0]).x;

    let [lit, dark] = halves(&glowing);

    assert!((180.0..200.0).contains(&lit.x) && dark.x < 60.0, "{lit} {dark}");
    assert!(beside(&strong) > beside(&glowing) + 40.0);
}

#[test]
fn an_unlit_material_shows_its_own_colour() {
    let unlit = Quad::new()
        .with("pbrMetallicRoughness/baseColorFactor", json!([1, 1, 1, 1]))
        .with("extensions/KHR_materials_unlit", json!({}))
        .mapped(BASE_COLOR, [[200, 100, 50, 255]; 2]);

    for [color, _] in halves_on_both(&unlit) {
        assert!(color.distance(Vec3::new(200.0, 100.0, 50.0)) < 4.0, "{color}");
    }
}

#[test]
fn alpha_is_ignored_cut_out_or_blended() {
    let faint = Quad::new().mapped(BASE_COLOR, [RED, [255, 0, 0, 100]]);
    let shown = |mode: &str| halves_on_both(&faint.clone().with("alphaMode", json!(mode)));

    for (([solid, ignored], [kept, backdrop]), [dense, blended]) in
        shown("OPAQUE").into_iter().zip(shown("MASK")).zip(shown("BLEND"))
    {
        assert!(
            [ignored, kept, dense].iter().all(|color| color.distance(solid) < 6.0),
            "{solid} {kept} {dense}"
        );
        assert!(
            backdrop.z > 190.0 && (solid.z + 50.0..backdrop.z - 20.0).contains(&blended.z),
            "{backdrop} {blended}"
        );
    }
}

#[test]
fn specular_glossiness_looks_like_the_metal_and_the_plastic_that_it_describes() {
    let gold = [255, 195, 86, 255];
    let dielectric = [56, 56, 56, 255];
    let legacy = "extensions/KHR_materials_pbrSpecularGlossiness";
    let described = Quad::new()
        .mapped(&format!("{legacy}/diffuseTexture"), [BLACK, [200, 30, 30, 255]])
        .mapped(&format!("{legacy}/specularGlossinessTexture"), [gold, dielectric])
        .with(&format!("{legacy}/glossinessFactor"), json!(0.6));
    let twin = Quad::new()
        .with("pbrMetallicRoughness", json!({ "roughnessFactor": 0.4 }))
        .mapped(BASE_COLOR, [gold, [200, 30, 30, 255]])
        .mapped("pbrMetallicRoughness/metallicRoughnessTexture", [WHITE, [255, 255, 0, 255]]);

    for (converted, expected) in halves(&described).into_iter().zip(halves(&twin)) {
        assert!(converted.distance(expected) < 6.0, "{converted} for {expected}");
    }
}

#[test]
fn a_point_light_and_a_spot_light_shine_where_they_reach() {
    let lit_by = |light| {
        let mut quad =
            Quad::new().with("pbrMetallicRoughness/baseColorFactor", json!([0.1, 0.1, 0.1, 1]));
        quad.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([light]);
        quad.json["nodes"] = json!([{ "mesh": 0, "children": [1] }, { "translation": [-0.5, 0, 1], "extensions": { "KHR_lights_punctual": { "light": 0 } } }]);
        halves(&quad).map(|color| color.x - color.z)
    };
    let red = |kind: &str| json!({ "type": kind, "color": [1, 0, 0], "intensity": 6000, "range": 3, "spot": { "outerConeAngle": 0.3 } });
    let [unlit, _] = lit_by(json!({ "type": "point", "intensity": 0 }));

    let [under_point, beside_point] = lit_by(red("point"));
    let [under_spot, beside_spot] = lit_by(red("spot"));

    assert!(
        under_point > beside_point + 20.0 && beside_point > unlit + 20.0,
        "{under_point} {beside_point} {unlit}"
    );
    assert!(
        (under_spot - under_point).abs() < 8.0 && (beside_spot - unlit).abs() < 3.0,
        "{under_spot} {beside_spot}"
    );
}

#[test]
fn a_morph_target_moves_vertices_by_its_weight_at_rest_or_in_an_animation() {
    let narrowed = |weight: f32| {
        Quad::new()
            .attribute("POSITION", &POSITIONS.map(|[x, y, z]| [x.min(1.0 - 1.5 * weight), y, z]))
    };
    let mut morphing = Quad::new();
    let deltas = morphing.accessor(
        &POSITIONS.map(|[x, ..]| [if x > 0.0 { -1.5_f32 } else { 0.0 }, 0.0, 0.0]),
        5126,
        "VEC3",
    );
    morphing.primitive()["targets"] = json!([{ "POSITION": deltas }]);
    morphing.json["meshes"][0]["weights"] = json!([0.25]);
    let mut animated = morphing.clone();
    let ramp = animated.accessor(&[0.0_f32, 1.0], 5126, "SCALAR");
    animated.json["animations"] = json!([{
        "channels": [{ "sampler": 0, "target": { "node": 0, "path": "weights" } }],
        "samplers": [{ "input": ramp, "output": ramp }],
    }]);
    let animated = animated.read().unwrap();

    for quality in [Quality::Low, Quality::Medium] {
        let still = |quad: &Quad| picture_of(&quad.read().unwrap(), facing(), quality);
        let posed = |pose| picture_of(&animated, Actor { pose, ..facing() }, quality);

        assert!(difference(&still(&morphing), &still(&narrowed(0.25))) < 0.002);
        assert!(difference(&posed(Pose::REST), &still(&narrowed(0.25))) < 0.002);
        assert!(
            difference(&posed(PoseLayer::at(&animated, 0, 0.8).into()), &still(&narrowed(0.8)))
                < 0.008
        );
        assert!(difference(&still(&narrowed(0.25)), &still(&narrowed(0.8))) > 0.1);
    }
}

#[test]
fn a_quantised_and_compressed_mesh_equals_the_plain_one_and_damage_is_named() {
    let plain = Quad::new().mapped(BASE_COLOR, [RED, BLUE]);
    let mut packed = plain.clone();
    packed.json["extensionsRequired"] = json!(["KHR_mesh_quantization", "EXT_meshopt_compression"]);
    packed.json["extensionsUsed"] = packed.json["extensionsRequired"].clone();
    packed.json["buffers"] = json!([{ "byteLength": 999, "extensions": { "EXT_meshopt_compression": { "fallback": true } } }]);
    packed.json["nodes"][0]["scale"] = json!([0.001, 0.001, 0.001]);
    let positions = POSITIONS.map(|[x, y, z]| [x, y, z, 0.0].map(|part| (part * 1000.0) as i16));
    let normals = [[0_i8, 0, 127, 0]; 4];
    let accessors = [
        packed.accessor(&positions, 5122, "VEC3"),
        packed.accessor(&normals, 5120, "VEC3"),
        json!(0),
    ];
    let streams = [
        (
            meshopt::encode_vertex_buffer(&positions),
            json!({ "mode": "ATTRIBUTES", "byteStride": 8, "count": 4 }),
        ),
        (
            meshopt::encode_vertex_buffer(&normals),
            json!({ "mode": "ATTRIBUTES", "byteStride": 4, "count": 4, "filter": "OCTAHEDRAL" }),
        ),
        (
            meshopt::encode_index_buffer(&INDICES, 4),
            json!({ "mode": "TRIANGLES", "byteStride": 4, "count": 6 }),
        ),
    ];
    for (accessor, (encoded, mut compression)) in accessors.iter().zip(streams) {
        let stored = packed.store(&encoded.unwrap());
        compression.as_object_mut().unwrap().extend(stored.as_object().cloned().unwrap());
        let view = &mut packed.json["bufferViews"][accessor.as_u64().unwrap() as usize];
        view["buffer"] = json!(1);
        view["extensions"]["EXT_meshopt_compression"] = compression;
    }
    packed.json["accessors"][accessors[1].as_u64().unwrap() as usize]["normalized"] = json!(true);
    packed.primitive()["attributes"]["POSITION"] = accessors[0].clone();
    packed.primitive()["attributes"]["NORMAL"] = accessors[1].clone();

    assert!(difference(&picture(&packed), &picture(&plain)) < 0.002);
    assert_eq!(packed.read().unwrap().ignored, [""; 0]);
    for (key, value) in [("byteLength", 3), ("byteStride", 3), ("count", 7)] {
        let mut damaged = packed.clone();
        damaged.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"][key] = json!(value);
        assert!(
            damaged
                .read()
                .unwrap_err()
                .to_string()
                .contains("damaged meshopt compression in view 0")
        );
    }
}

#[test]
fn what_is_not_drawn_is_listed() {
    let mut quad =
        Quad::new().attribute("TEXCOORD_2", &[[0.0; 2]; 4]).attribute("_WEAR", &[[0.0; 2]; 4]);
    quad.json["extensionsUsed"] = json!(["KHR_materials_unlit", "KHR_materials_sheen"]);

    assert_eq!(
        quad.read().unwrap().ignored,
        ["UV sets after the second", "KHR_materials_sheen", "custom vertex attributes"]
    );
}

fn khronos(name: &str) -> Option<Model> {
    Some(Model::read(&sample(&format!("models/khronos/{name}/{name}.gltf"))?).unwrap())
}

fn previewed(model: Model) -> RgbImage {
    renderer::preview(&GPU, Arc::new(model), None, Size::new(256, 256)).unwrap()
}

#[test]
fn khronoss_texture_settings_show_no_red_cross_unless_samplers_are_ignored() {
    let Some(model) = khronos("TextureSettingsTest") else { return };
    let mut careless = khronos("TextureSettingsTest").unwrap();
    for map in careless.materials.iter_mut().flat_map(|material| &mut material.base_color) {
        map.sampler = Default::default();
    }
    let red_pixels = |model| {
        previewed(model).pixels().filter(|it| it[0].saturating_sub(it[1].max(it[2])) > 60).count()
    };

    assert_eq!(red_pixels(model), 0);
    assert!(red_pixels(careless) > 30);
}

#[test]
fn each_map_of_khronoss_water_bottle_shows() {
    let Some(model) = khronos("WaterBottle") else { return };
    let removals: [fn(&mut Material); 5] = [
        |it| it.base_color = None,
        |it| it.metallic_roughness = None,
        |it| it.normal = None,
        |it| it.occlusion = None,
        |it| it.emission = Vec3::ZERO,
    ];
    // Its display, which glows, is on its side.
    let from_the_side = Actor { scale: 9.0, rotation: Quat::from_rotation_y(-1.9), ..facing() };
    let shown = |model: &Arc<Model>| {
        [from_the_side, Actor { scale: 9.0, ..facing() }]
            .map(|it| picture_of(model, it, Quality::Medium))
    };
    let mut model = Arc::new(model);
    let whole = shown(&model);
    let material = model.materials[0].clone();

    for (number, remove) in removals.into_iter().enumerate() {
        let edited = &mut Arc::get_mut(&mut model).unwrap().materials[0];
        *edited = material.clone();
        remove(edited);
        let changed =
            whole.iter().zip(shown(&model)).map(|(with, without)| difference(with, &without));
        assert!(changed.sum::<f32>() > 0.0002, "map {number} makes no difference");
    }
}

#[test]
fn khronoss_normal_maps_look_like_the_bumps_beside_them() {
    let Some(model) = khronos("NormalTangentTest") else { return };
    let model = Arc::new(model);
    let mut flat = khronos("NormalTangentTest").unwrap();
    flat.materials.iter_mut().for_each(|material| material.normal = None);
    // Only real bumps stand out of the plates, and each has its mapped twin to its right.
    let positions = model.positions(Pose::REST);
    let top = positions.iter().map(|it| it.z).fold(0.0, f32::max);
    let mut tips: Vec<Vec3> = Vec::new();
    for tip in positions.into_iter().filter(|it| it.z > top - 1e-4) {
        tips.extend(tips.iter().all(|known| known.distance(tip) > 0.1).then_some(tip));
    }
    let worst_mismatch = |model: &Arc<Model>| {
        let camera = Camera::looking(Vec3::Z * 40.0, Vec3::ZERO, 4.0, Size::new(600, 600));
        let scene = Scene { actors: vec![facing()], ..Scene::empty(camera) };
        let mut renderer = Renderer::with_models(&GPU, vec![model.clone()], techniques());
        let mut target = renderer.target(camera.size, None);
        let passes = Passes { sun_shadows: false, ..Passes::of(Quality::Medium, false) };
        let image = draw(&mut renderer, &mut target, &scene, passes);
        let mismatch = |tip: &Vec3| {
            let at = |offset: Vec3| color_at(&image, &scene, (*tip + offset).into());
            let around = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y].map(|side| side * 0.045);
            around
                .into_iter()
                .map(|side| at(side).distance(at(side + Vec3::X * TWIN_METRES)))
                .sum::<f32>()
                / 4.0
        };
        tips.iter().map(mismatch).fold(0.0, f32::max)
    };
    const TWIN_METRES: f32 = 0.31;

    assert_eq!(tips.len(), 15);
    let [mapped, unmapped] = [&model, &Arc::new(flat)].map(worst_mismatch);
    assert!(mapped * 2.0 < unmapped, "{mapped} {unmapped}");
}
