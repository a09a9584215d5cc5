//! `realmcast bench render`.

use bench::{RenderCase, RenderScenario};
use clap::Args;
use protocol::{Size, video::Quality};

use super::cases::print_results;
use crate::{
    output::{BadInput, Output},
    parsers::{self, EncoderChoice},
};

/// With their ground, this many fill a field of a kilometre.
const MAX_CHARACTERS: usize = 10_000;

#[derive(Args)]
pub(crate) struct RenderArguments {
    /// battle, on a field, or siege, at the keep
    #[arg(long, value_name = "NAME", default_value = "battle", value_parser = |text: &str| text.parse::<RenderScenario>().or(Err("it is battle or siege")))]
    scenario: RenderScenario,
    #[arg(long, value_name = "N", default_value = "8", value_parser = parsers::count)]
    views: usize,
    #[arg(long, value_name = "WxH", default_value = "640x360")]
    size: Size,
    /// low, medium or high
    #[arg(long, value_name = "Q", default_value = "low")]
    quality: Quality,
    #[arg(long, value_name = "N", default_value = "150", value_parser = parsers::count)]
    frames: usize,
    /// Time only our way
    #[arg(long)]
    no_baseline: bool,
    /// All who fight, the views' own included [default: 68 more than the views, or 2000 in a siege]
    #[arg(long, value_name = "N", value_parser = parsers::count)]
    characters: Option<usize>,
    /// An encoder's name, or none to stop at its input
    #[arg(long, value_name = "NAME", default_value = "libx264", value_parser = |text: &str| parsers::encoder_or("none", text))]
    encoder: EncoderChoice,
    /// The GPU: its index in `realmcast doctor`, part of its name, or null for one that draws nothing
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// Run every quality
    #[arg(long)]
    sweep: bool,
}

pub(super) fn run(arguments: &RenderArguments, output: Output) -> anyhow::Result<()> {
    let characters = arguments.characters.unwrap_or(arguments.views);
    if !(arguments.views..=MAX_CHARACTERS).contains(&characters) {
        return Err(BadInput::of(format!(
            "there can be up to {MAX_CHARACTERS} --characters, and no more --views than those"
        )));
    }
    let EncoderChoice(encoder) = arguments.encoder;
    let case = |quality| RenderCase {
        scenario: arguments.scenario,
        views: arguments.views,
        size: arguments.size,
        quality,
        frames: arguments.frames,
        characters: arguments.characters,
        baseline: !arguments.no_baseline,
        adapter: arguments.adapter.clone(),
        encoder,
    };
    let qualities =
        Quality::ALL.into_iter().filter(|each| arguments.sweep || *each == arguments.quality);
    print_results(&qualities.map(case).map(bench::render).collect::<Result<Vec<_>, _>>()?, output);
    Ok(())
}
