//! What a level designer asks and looks at without a server.

use crate::support::{
    ffmpeg::{DecodedFrame, decode_frames},
    *,
};

const HOUSE: &str = "name = 'House'\nmetres = 64\nterrain = false\nlevel = { file = 'house.glb' }";

fn pack_with_house() -> Pack {
    let pack = Pack::bundled();
    pack.write("house.glb", read_bytes(&in_repository("tests/levels/house.glb")));
    pack.write("zones/house.toml", HOUSE);
    pack
}

fn route(pack: &Pack, from: &str, to: &str) -> Value {
    result_of(args!["content", "route", pack.folder, "--zone", "house", "--from", from, "--to", to])
}

fn snapshot(pack: &Pack, eye: &str, target: &str) -> DecodedFrame {
    let out = scratch_path("view.png");
    let camera = args!["--eye", eye, "--target", target, "--size", "320x180"];
    result_of(args!["content", "snapshot", pack.folder, "--zone", "house", camera, "--out", out]);
    decode_frames(&out).remove(0)
}

#[test]
fn a_route_says_how_far_it_is_and_whether_its_ends_see_each_other() {
    let pack = pack_with_house();

    let open = route(&pack, "40,40", "60,0,40");
    let upstairs = route(&pack, "28,28", "28,4,28");
    let walled_in = route(&pack, "20,50", "10,50");

    assert_eq!(open.pick(&["reachable", "length", "in_sight"]), json!([true, 20.0, true]));
    assert_eq!(upstairs.pick(&["reachable", "in_sight"]), json!([true, false]));
    assert!((30.0..38.0).contains(&upstairs["length"].number()), "{upstairs}");
    assert_eq!(walled_in.pick(&["reachable", "points"]), json!([false, []]));
    assert_match(walled_in["reason"].text(), "Vault.* is in the way");
}

#[test]
fn a_wrong_zone_or_point_is_refused_with_the_way_out() {
    let pack = pack_with_house();
    let ask = |zone, from| {
        run(args!["content", "route", pack.folder, "--zone", zone, "--from", from, "--to", "1,1"])
    };

    ask("hose", "1,1").assert_refused(2, ["\"hose\"", "\"house\""]);
    ask("house", "1").assert_refused(2, ["--from", "with its height"]);
    ask("house", "1,nan").assert_refused(2, ["--from"]);
}

#[test]
fn a_snapshot_shows_decoration_and_not_what_only_collides() {
    let pack = pack_with_house();
    let looking_east =
        |x: u8, z: u8| snapshot(&pack, &format!("{x},1.5,{z}"), &format!("64,1.5,{z}"));

    assert!(looking_east(47, 8).difference(&looking_east(47, 36)) > 0.3);
    assert!(looking_east(53, 8).difference(&looking_east(53, 36)) < 0.05);
}

#[test]
fn a_baked_zone_is_kept_until_it_changes_and_a_damaged_copy_is_baked_again() {
    let pack = Pack::bundled();
    let cache = scratch_folder();
    pack.write(
        "zones/wide.toml",
        "name = 'Wide'\nmetres = 1024\nhills = 4\nstart = { at = [9, 9] }",
    );
    let check = || {
        run(args!["content", "check", pack.folder, "--cache", cache]).assert_exit(0);
        let files = names_in(&format!("{cache}/zones"))
            .into_iter()
            .map(|name| format!("{cache}/zones/{name}"));
        files.max_by_key(|path| read_bytes(path).len()).unwrap()
    };
    let identity =
        |path: &str| std::os::unix::fs::MetadataExt::ino(&std::fs::metadata(path).unwrap());
    let path = check();
    let baked = read_bytes(&path);
    let first = identity(&path);

    check();
    assert_eq!(identity(&path), first);

    let mut damaged = baked.clone();
    damaged[baked.len() / 2] ^= 1;
    write_file(&path, damaged);
    check();
    assert!(read_bytes(&path) == baked);

    pack.edit("zones/wide.toml", "1024", "1400");
    assert_ne!(check(), path);
}

#[test]
fn what_terrain_tools_save_is_read() {
    let Some(folder) = sample("heightmaps") else { return };
    let pack = Pack::bundled();

    for name in names_in(&folder) {
        pack.write(&name, read_bytes(&format!("{folder}/{name}")));
        let zone = format!(
            "name = 'Land'\nmetres = 256\nstart = {{ at = [9, 9] }}\nheightmap = {{ file = '{name}', metres = 6 }}"
        );
        pack.write("zones/house.toml", zone);
        let points = route(&pack, "20,20", "200,230")["points"].clone();
        let heights: Vec<_> = points.list().iter().map(|point| point[1].number()).collect();
        assert!(
            heights.iter().all(|y| (0.0..=6.0).contains(y)) && heights.first() != heights.last(),
            "{name}: {points}"
        );
    }
}

#[test]
fn a_snapshot_is_taken_at_the_hour_that_is_named() {
    let pack = pack_with_house();
    let out = scratch_path("view.png");
    let at = |hour| {
        let camera = args!["--eye", "40,9,40", "--target", "28,28", "--size", "160x90"];
        let options = args!["--zone", "house", "--hour", hour, "--out", out];
        run(args!["content", "snapshot", pack.folder, camera, options])
    };

    let [noon, midnight] = ["12", "0"].map(|hour| {
        at(hour).assert_exit(0);
        decode_frames(&out).remove(0)
    });

    assert!(noon.difference(&midnight) > 0.3);
    at("25").assert_refused(2, "--hour");
}
