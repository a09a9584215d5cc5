//! `realmcast content route` and `content snapshot`: asking about a zone, and looking at it, without a server.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use content::{Pack, ZoneLayout, closest_match};
use glam::Vec3;
use protocol::{Point, Size, calls::world::ZoneSpec, video::Quality};
use renderer::{Gpu, Renderer, Techniques, YuvConversion};
use serde_json::json;

use crate::{
    output::{BadInput, CommandResult, Output, unwritable},
    parsers,
};

/// On `low` a picture shows some times as far as its target is, and all of that is drawn in full.
const SNAPSHOT_METRES: f32 = 300.0;

#[derive(Args)]
struct ZoneArguments {
    /// The pack's folder
    dir: PathBuf,
    /// The zone's id
    #[arg(long, value_name = "ID")]
    zone: String,
}

#[derive(Args)]
pub(crate) struct RouteArguments {
    #[command(flatten)]
    zone: ZoneArguments,
    /// X,Y,Z in metres, or X,Z for the lowest place to stand there
    #[arg(long, value_name = "POINT", value_parser = parsers::point, allow_hyphen_values = true)]
    from: Point,
    #[arg(long, value_name = "POINT", value_parser = parsers::point, allow_hyphen_values = true)]
    to: Point,
}

#[derive(Args)]
pub(crate) struct SnapshotArguments {
    #[command(flatten)]
    zone: ZoneArguments,
    /// Where the camera is: X,Y,Z in metres, or X,Z for the eyes of someone who stands there
    #[arg(long, value_name = "POINT", value_parser = parsers::point, allow_hyphen_values = true)]
    eye: Point,
    /// What it looks at
    #[arg(long, value_name = "POINT", value_parser = parsers::point, allow_hyphen_values = true)]
    target: Point,
    /// The PNG file to write
    #[arg(long, value_name = "FILE.png")]
    out: PathBuf,
    #[arg(long, value_name = "WxH", default_value = "1280x720")]
    size: Size,
    /// low, medium or high
    #[arg(long, default_value = "high")]
    quality: Quality,
    /// The time of day, from 0 to 24 [default: the zone's own, or else 14]
    #[arg(long, value_name = "H")]
    hour: Option<f32>,
}

impl ZoneArguments {
    fn open(&self) -> anyhow::Result<Arc<ZoneLayout>> {
        let pack = Arc::new(Pack::read_draft(&self.dir).map_err(BadInput::of)?);
        let ids = pack.zones.ids();
        let layout = ZoneLayout::new(&pack, &ZoneSpec::named(&self.zone)).ok_or_else(|| {
            BadInput::of(match closest_match(&self.zone, ids.iter().map(String::as_str)) {
                Some(same) if same == self.zone => {
                    format!("the zone \"{same}\" has nowhere to stand; run `content check`")
                }
                Some(likely) => {
                    format!("the pack has no zone \"{}\"; did you mean \"{likely}\"?", self.zone)
                }
                None => {
                    format!("the pack has no zone \"{}\"; it has {}", self.zone, ids.join(", "))
                }
            })
        });
        layout.map(Arc::new)
    }
}

pub(crate) fn route(arguments: &RouteArguments, output: Output) -> CommandResult {
    let layout = arguments.zone.open()?;
    let points = [arguments.from, arguments.to];
    let [from, to] = points.map(|point| layout.resolve(point));
    let way = layout.route(arguments.from, arguments.to);
    let points = way.as_deref().unwrap_or_default();
    let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let in_sight = layout.space.is_in_sight(from, to);
    let result = json!({
        "reachable": way.is_ok(),
        "length": way.is_ok().then(|| to_millimetres(length)),
        "points": points.iter().copied().map(rounded).collect::<Vec<_>>(),
        "in_sight": in_sight,
        "reason": way.as_ref().err(),
    });
    output.succeed(&result, || {
        let sight = if in_sight {
            "Each is in sight of the other."
        } else {
            "Neither is in sight of the other."
        };
        match &way {
            Ok(points) => {
                let points: Vec<_> =
                    points.iter().map(|point| Point::from(*point).to_string()).collect();
                format!("A walk of {length:.1} m. {sight}\n{}", points.join("\n"))
            }
            Err(reason) => format!("There is no way: {reason}. {sight}"),
        }
    })
}

pub(crate) fn snapshot(arguments: &SnapshotArguments, output: Output) -> CommandResult {
    let SnapshotArguments { zone, eye, target, out, size, quality, hour } = arguments;
    check_png(out)?;
    if hour.is_some_and(|hour| !(0.0..=24.0).contains(&hour)) {
        return Err(BadInput::of("--hour must be from 0 to 24"));
    }
    let layout = zone.open()?;
    let [eye, target] = [eye, target].map(|point| layout.viewpoint(*point));
    if eye.distance(target) < 0.1 {
        return Err(BadInput::of("--eye and --target are the same point; move one of them"));
    }
    let focus = eye.move_towards(target, SNAPSHOT_METRES);
    let mut scene =
        render_node::snapshot_scene(&layout, eye, focus, *size, *quality != Quality::Low);
    scene.hour = hour.or(layout.zone().sky.hour).unwrap_or(scene.hour);
    let gpu = Gpu::open(None)?;
    let techniques = Techniques { conversion: YuvConversion::SIMD, ..Techniques::best_for(&gpu) };
    let image =
        renderer::photograph(Renderer::new(&gpu, layout.pack(), techniques), &scene, *quality)?;
    image.save(out).map_err(|error| unwritable(out, error))?;
    let result = json!({ "file": out, "eye": rounded(eye), "target": rounded(target) });
    output.succeed(&result, || format!("Wrote {}.", out.display()))
}

pub(crate) fn check_png(out: &Path) -> anyhow::Result<()> {
    let is_png = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    is_png.then_some(()).ok_or_else(|| BadInput::of("--out must end in .png"))
}

pub(crate) fn rounded(metres: Vec3) -> [f64; 3] {
    metres.to_array().map(to_millimetres)
}

fn to_millimetres(metres: f32) -> f64 {
    (f64::from(metres) * 1000.0).round() / 1000.0 + 0.0
}
