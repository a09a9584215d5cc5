//! Value parsers for the flags of several commands. Each error says what to write instead.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    time::Duration,
};

use codec::EncoderKind;

/// `None` chooses no encoder.
#[derive(Clone, Copy)]
pub(crate) struct EncoderChoice(pub(crate) Option<EncoderKind>);

/// An encoder's name, or the `keyword` that stands for no choice.
pub(crate) fn encoder_or(keyword: &str, text: &str) -> Result<EncoderChoice, String> {
    let named = (text != keyword).then(|| text.parse()).transpose();
    named.map(EncoderChoice).map_err(|names| format!("use {keyword}, {names}"))
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let resolved = text.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
    resolved.ok_or("write an address like 127.0.0.1:8080; port 0 takes any free one")
}

/// Requiring the extension keeps `--plot *.csv` from overwriting the first capture.
pub(crate) fn svg_file(text: &str) -> Result<PathBuf, &'static str> {
    text.to_lowercase().ends_with(".svg").then(|| text.into()).ok_or("it must end in .svg")
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = humantime::parse_duration(text).ok().filter(|duration| duration.as_secs() > 0);
    duration.ok_or("write a duration of a second or more, like 10m, 2h or 30d")
}

pub(crate) fn count(text: &str) -> Result<usize, &'static str> {
    let count = text.parse().ok().filter(|count| (1..=1_000_000).contains(count));
    count.ok_or("write a whole number from 1 to 1000000")
}

/// `X,Y,Z`, or `X,Z` for the lowest place to stand there.
pub(crate) fn point(text: &str) -> Result<protocol::Point, &'static str> {
    let metres = |part: &str| part.trim().parse::<f32>().ok().filter(|metres| metres.abs() <= 1e6);
    let numbers: Option<Vec<_>> = text.split(',').map(metres).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("write a position like 40,12.5, or with its height like 40,3,12.5")
}
