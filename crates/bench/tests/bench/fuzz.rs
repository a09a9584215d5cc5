//! Each parser that is our own, on seeded mutations of good input. None may panic, overflow or hang.
//!
//! `REALMCAST_FUZZ_SECONDS=60` runs each for that long on fresh seeds. A failing input is written to
//! a file, and belongs in its parser's own tests once it is mended.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use content::{MazeGrid, Pack, PackFiles, ZoneLayout, model::Model};
use game_server::{Fanout, Publication};
use loadtest::Scenario;
use protocol::{
    Cell, CharacterId, EngineId, LinkId, RegionId, Signed, SigningKey, TICK, Tick,
    calls::world::ZoneSpec,
    channel::FromPage,
    input::{Action, Aim, Intent, LinkRequest},
    play::{Name, sanitize_line},
    ticket::{Ticket, TicketKind},
};
use simulation::{Simulation, ZONE};

/// What parsers trip over: the edges of numbers, and of encodings.
const WORDS: [&[u8]; 20] = [
    b"0",
    b"-1",
    b"1e39",
    b"1e-39",
    b"nan",
    b"inf",
    b"255",
    b"65536",
    b"4294967295",
    b"18446744073709551615",
    b"\"\"",
    b"[]",
    b"{}",
    b"\n",
    b",",
    b"\0",
    b"\xff\xff\xff\xff",
    b"\xef\xbb\xbf",
    "\u{202e}é".as_bytes(),
    b"999999h",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let start = random.usize(..=bytes.len());
    let end = (start + random.usize(..24)).min(bytes.len());
    let word = WORDS[random.usize(..WORDS.len())];
    let is_digit = |byte: &u8| b"0123456789.".contains(byte);
    match random.u8(..8) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
        3 => drop(bytes.splice(start..start, word.iter().copied())),
        4 => bytes.iter_mut().skip(start).take(1).for_each(|byte| *byte = random.u8(..)),
        // A number in place of a number keeps the syntax whole, and so reaches what lies behind it.
        _ => {
            let first = start + bytes[start..].iter().take_while(|byte| !is_digit(byte)).count();
            let last = first + bytes[first..].iter().take_while(|byte| is_digit(byte)).count();
            bytes.splice(first..last, WORDS[random.usize(..10)].iter().copied());
        }
    }
}

/// `parse` is given the position of the sample that its input was made from.
fn fuzz(name: &str, samples: &[Vec<u8>], cases: usize, mut parse: impl FnMut(usize, &[u8])) {
    let seconds = std::env::var("REALMCAST_FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let seed = seconds.map_or(1, |_| u64::from_le_bytes(protocol::random_bytes()));
    let mut random = fastrand::Rng::with_seed(seed);
    let began = Instant::now();
    let mut tried = 0;
    while seconds.map_or(tried < cases, |seconds| began.elapsed() < Duration::from_secs(seconds)) {
        let sample = random.usize(..samples.len());
        let mut input = samples[sample].clone();
        (0..random.u8(1..=3)).for_each(|_| mutate(&mut input, &mut random));
        if catch_unwind(AssertUnwindSafe(|| parse(sample, &input))).is_err() {
            let kept = std::env::temp_dir().join(format!("realmcast-fuzz-{name}"));
            std::fs::write(&kept, &input).unwrap();
            panic!(
                "{name} panicked on a mutation of sample {sample}, which is in {}",
                kept.display()
            );
        }
        tried += 1;
    }
    println!("{name}: {tried} inputs");
}

/// The same for a reader that takes a path.
fn fuzz_file(name: &str, samples: &[&str], cases: usize, read: impl Fn(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let samples = Vec::from_iter(samples.iter().map(|text| text.as_bytes().to_vec()));
    fuzz(name, &samples, cases, |_, input| {
        std::fs::write(&path, input).unwrap();
        read(&path);
    });
}

#[test]
fn datagrams_from_the_world() {
    let pack = Arc::new(Pack::bundled());
    for zone in ["market", "maze"] {
        let mut simulation =
            Simulation::new(&pack, &ZoneSpec::named(zone), 1, Tick::default()).unwrap();
        (0..6).for_each(|_| _ = simulation.enter(0, true));
        let mut fanout = Fanout::default();
        let mut publication = Publication::default();
        let mut samples = Vec::new();
        for cell in [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x, z)| Cell { x, z }) {
            simulation.run_for(Duration::from_secs(1));
            fanout.subscribe(LinkId(0), RegionId { zone: ZONE, cell });
            simulation.realm.step(&Default::default());
            simulation.realm.publish(fanout.take_watches(), TICK, &mut publication);
            samples.extend(fanout.pack(LinkId(0), &publication).map(<[u8]>::to_vec));
        }
        let now = simulation.now();

        fuzz("datagram", &samples, 20_000, |_, input| {
            _ = simulation.replicas[0].handle_datagram(input, now);
            simulation.replicas[0].make_inputs(now);
        });
    }
}

#[test]
fn datagrams_to_the_world() {
    let action = Some(Action {
        slot: 1,
        target: None,
        seen: Tick(7),
        aim: Some(Aim::new(glam::Vec3::new(3.0, 1.0, -4.0))),
    });
    let mut samples = Vec::new();
    LinkRequest::Subscribe(RegionId { zone: ZONE, cell: Cell { x: 1, z: 2 } }).pack(&mut samples);
    LinkRequest::WatchAfar(RegionId { zone: ZONE, cell: Cell { x: 3, z: 2 } }).pack(&mut samples);
    LinkRequest::Input {
        seat: protocol::Seat(1),
        number: 2,
        intent: Intent { action, ..Intent::default() },
    }
    .pack(&mut samples);

    fuzz("request", &samples, 20_000, |_, input| {
        assert!(LinkRequest::unpack(input).count() <= input.len())
    });
}

#[test]
fn what_a_page_sends() {
    let ticket = Ticket {
        character: CharacterId(1),
        node: EngineId(2),
        zone: None,
        kind: TicketKind::Join,
        login: None,
    };
    let ticket = SigningKey::generate().sign(ticket, EngineId(3), SystemTime::now());
    let samples = [
        serde_json::to_vec(&ticket).unwrap(),
        br#"{"type":"controls","move":[0,1],"yaw":0.5,"skills":[1],"aim":[0.5,0.5]}"#.to_vec(),
        br#"{"type":"command","id":7,"command":{"offer":{"gold":5,"items":[{"item":"axe","count":1}]}}}"#.to_vec(),
        "Zoë of Hollow".into(),
    ];

    fuzz("page", &samples, 10_000, |_, input| {
        _ = serde_json::from_slice::<FromPage>(input);
        _ = serde_json::from_slice::<Signed<Ticket>>(input)
            .map(|ticket| ticket.open(protocol::RealmId([0; 16]), SystemTime::now()));
        let text = String::from_utf8_lossy(input);
        _ = Name::parse(&text).map_err(|error| error.to_string());
        _ = text.parse::<protocol::RealmId>();
        _ = text.parse::<render_node::AnnouncedAddress>();
        assert!(!sanitize_line(&text, 300).contains(char::is_control));
    });
}

#[test]
fn packs_and_the_zones_of_those_that_load() {
    let outpost =
        PackFiles::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/packs/outpost"))
            .unwrap();
    for (name, files, cases) in
        [("small-pack", outpost, 150), ("bundled-pack", PackFiles::bundled(), 10)]
    {
        let (paths, samples): (Vec<_>, Vec<_>) =
            files.iter().map(|(path, bytes)| (path, bytes.to_vec())).unzip();

        fuzz(name, &samples, cases, |sample, input| {
            let mut changed = files.clone();
            changed.insert(paths[sample], input);
            let Ok(pack) = Pack::load(&changed).map(Arc::new) else { return };
            if let Some(zone) =
                paths[sample].strip_prefix("zones/").and_then(|name| name.strip_suffix(".toml"))
            {
                assert!(ZoneLayout::new(&pack, &ZoneSpec::named(zone)).is_some());
            }
        });
    }
}

#[test]
fn levels_and_heightmaps() {
    let outpost = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/packs/outpost");
    let outpost = PackFiles::read(&outpost).unwrap();
    let house = include_bytes!("../../../../tests/levels/marked-house.glb").to_vec();
    let mut cases = vec![
        ("a.glb", "terrain = false\nlevel = { file = 'a.glb' }", house),
        ("a.r16", "heightmap = { file = 'a.r16', metres = 9 }", (0..128).collect()),
    ];
    let exr = crate::samples::sample("heightmaps/half_float.exr")
        .map(|path| std::fs::read(path).unwrap());
    cases.extend(exr.map(|bytes| ("a.exr", "heightmap = { file = 'a.exr', metres = 9 }", bytes)));
    for (file, line, sample) in cases {
        fuzz(file, &[sample], 40, |_, input| {
            let mut files = outpost.clone();
            files.insert(
                "zones/a.toml",
                format!("name = 'A'\nmetres = 64\nstart = {{ at = [32, 58] }}\n{line}"),
            );
            files.insert(file, input);
            _ = Pack::load(&files);
        });
    }
}

#[test]
fn mazes() {
    let samples = [include_bytes!("../../../../content/mazes/lanterns.txt").to_vec()];

    fuzz("maze", &samples, 2000, |_, input| {
        _ = protocol::decode_text(input).map(|text| MazeGrid::parse(&text))
    });
}

#[test]
fn models() {
    const TRIANGLE: &str = r#"{"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0]}],
      "nodes":[{"mesh":0,"children":[1],"scale":[1,1,1]},{"translation":[0,1,0]}],
      "meshes":[{"primitives":[{"attributes":{"POSITION":0},"mode":4,"material":0}]}],
      "materials":[{"doubleSided":true,"pbrMetallicRoughness":{"metallicFactor":0.5}}],
      "animations":[{"channels":[{"sampler":0,"target":{"node":1,"path":"translation"}}],"samplers":[{"input":1,"output":0}]}],
      "accessors":[{"bufferView":0,"byteOffset":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,0]},
        {"bufferView":0,"byteOffset":4,"componentType":5126,"count":3,"type":"SCALAR","min":[0],"max":[1]}],
      "bufferViews":[{"buffer":0,"byteOffset":0,"byteLength":36}],
      "buffers":[{"byteLength":36,"uri":"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}"#;

    fuzz_file("model.gltf", &[TRIANGLE], 2000, |path| {
        let Ok(model) = Model::read(path) else { return };
        (0..model.clips.len()).for_each(|clip| {
            _ = model.positions(content::model::PoseLayer::at(&model, clip, 0.5).into())
        });
    });
}

#[test]
fn captures() {
    let samples = [
        "Application,ProcessID,TimeInSeconds,MsBetweenPresents\ngame.exe,7,0.01,16.6\ngame.exe,7,0.03,17.1\nother.exe,8,0.04,3\n",
        "os,cpu,gpu\nLinux,x,y\nfps,frametime,cpu_load\n60,16.6,10\n59,16.9,11\n",
        r#"{"Info":{"ProcessName":"game"},"Runs":[{"CaptureData":{"MsBetweenPresents":[16.6,17.1,15]}}]}"#,
        "16,6\n17,1\n15\n",
    ];

    fuzz("capture", &samples.map(Vec::from), 10_000, |_, input| {
        _ = frametime::Capture::from_bytes("capture", input, None)
    });
}

#[test]
fn a_load_testers_files() {
    let scenario =
        "zone = 'field'\nbots = 100\nviewers = 2\nstay = '8s'\nsquare_metres_each = 100\n";
    fuzz_file("scenario.toml", &[scenario], 1000, |path| {
        _ = Scenario::named(path.to_str().unwrap())
            .map(|scenario| (scenario.ramp(), scenario.link_plan()));
    });
    fuzz_file("demand.csv", &["minute,players\n0,10\n5,12\n10,7\n"], 1000, |path| {
        _ = realmcast_bench::DemandCurve::read(path, 1)
    });
    fuzz_file(
        "walled.map",
        &["type octile\nheight 3\nwidth 5\nmap\n...@.\n...@.\n...@.\n"],
        1000,
        |map| {
            let scenario = map.with_extension("scen");
            std::fs::write(&scenario, "version 1\n0\twalled.map\t5\t3\t0\t0\t2\t2\t2.8\n").unwrap();
            _ = realmcast_bench::paths(map, &scenario);
        },
    );
}
