//! The player's page, the console and the watcher's page, which are built into the program.
//!
//! Every address in them is relative, so that a proxy may serve them under any path.

use std::{collections::HashMap, io::Write, sync::LazyLock};

use axum::{
    body::Bytes,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Redirect, Response},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use include_dir::{Dir, File, include_dir};

use super::{Problem, Result};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../web");
static BUNDLES: Dir = include_dir!("$OUT_DIR/bundles");

/// It is put into each page, since it has to work when no other request does.
const BOOT_SCRIPT: &str = include_str!("../../../web/boot.js");

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let boot = STANDARD.encode(protocol::sha256(BOOT_SCRIPT.as_bytes()));
    format!(
        "default-src 'self'; script-src 'self' 'sha256-{boot}'; img-src 'self' data:; \
         object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
});

/// A hash of the bundles. Each page holds it and each response names it, so that a page from another
/// release can tell, and reload itself: see `web/release.js`.
static RELEASE: LazyLock<String> = LazyLock::new(|| {
    let contents: Vec<_> =
        files_in(&BUNDLES).into_iter().map(|(_, file)| file.contents()).collect();
    short_hash(&contents.concat())
});

static ASSETS: LazyLock<HashMap<&str, Asset>> = LazyLock::new(assets);

struct Asset {
    content_type: String,
    plain: Bytes,
    /// `None` if that is no smaller.
    gzipped: Option<Bytes>,
    /// A hash of its bytes. An address that names it always gives these.
    version: String,
}

impl Asset {
    fn new(name: &str, plain: Bytes) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let gzipped = encoder.write_all(&plain).and_then(|()| encoder.finish()).ok();
        Self {
            content_type: content_type(name),
            gzipped: gzipped.filter(|gzipped| gzipped.len() < plain.len()).map(Bytes::from),
            version: short_hash(&plain),
            plain,
        }
    }
}

fn short_hash(bytes: &[u8]) -> String {
    hex::encode(&protocol::sha256(bytes)[..8])
}

fn assets() -> HashMap<&'static str, Asset> {
    let bundles = files_in(&BUNDLES).into_iter();
    let bundles: Vec<_> =
        bundles.map(|(name, file)| (name, Asset::new(name, file.contents().into()))).collect();
    let mut assets = HashMap::new();
    for (name, file) in files_in(&SOURCES) {
        let bytes = match name.rsplit('.').next() {
            Some("js" | "ts" | "css") => continue,
            Some("html") => link(file.contents_utf8().unwrap_or_default(), &bundles).into(),
            _ => file.contents().into(),
        };
        assets.insert(name, Asset::new(name, bytes));
    }
    assets.extend(bundles);
    assets
}

fn files_in(folder: &'static Dir) -> Vec<(&'static str, &'static File<'static>)> {
    let own = folder.files().filter_map(|file| Some((file.path().to_str()?, file)));
    own.chain(folder.dirs().flat_map(files_in)).collect()
}

fn link(page: &str, bundles: &[(&str, Asset)]) -> String {
    let versioned = bundles.iter().fold(page.to_owned(), |page, (name, bundle)| {
        page.replace(&format!("\"{name}\""), &format!("\"{name}?v={}\"", bundle.version))
    });
    versioned
        .replace(r#""release" content="""#, &format!(r#""release" content="{}""#, *RELEASE))
        .replace(r#"<script src="boot.js">"#, &format!("<script>{BOOT_SCRIPT}"))
}

/// Every text file of the pages is UTF-8.
fn content_type(name: &str) -> String {
    let mime = mime_guess::from_path(name).first_or_octet_stream();
    let charset = if mime.type_() == mime_guess::mime::TEXT { "; charset=utf-8" } else { "" };
    format!("{mime}{charset}")
}

pub(super) async fn add_release_header(mut response: Response) -> Response {
    response.headers_mut().insert("realmcast-release", HeaderValue::from_static(RELEASE.as_str()));
    response
}

pub(super) async fn file(uri: Uri, request: HeaderMap) -> Result<Response> {
    let name = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        "admin" => "admin/index.html",
        "watch" => "watch/index.html",
        "admin/" | "admin/index.html" => return Ok(Redirect::permanent("../admin").into_response()),
        "watch/" | "watch/index.html" => return Ok(Redirect::permanent("../watch").into_response()),
        name => name,
    };
    let missing = || Problem::not_found("not_found", "There is no such page.");
    let asset = ASSETS.get(name).ok_or_else(missing)?;
    let is_versioned =
        uri.query().and_then(|query| query.strip_prefix("v=")) == Some(&asset.version);
    let caching = if is_versioned { "public, max-age=31536000, immutable" } else { "no-cache" };
    // Weak, since it stands for the compressed bytes too.
    let tag = format!("W/\"{}\"", asset.version);
    let headers = [
        (header::CONTENT_TYPE, asset.content_type.as_str()),
        (header::CONTENT_SECURITY_POLICY, &POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, caching),
        (header::ETAG, &tag),
        (header::VARY, "Accept-Encoding"),
    ];
    let lists = |name, item: &str| {
        let lines = request.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(|line| line.split(',')).any(|listed| listed.trim() == item)
    };
    let is_cached = lists(header::IF_NONE_MATCH, &tag);
    Ok(match asset.gzipped.clone().filter(|_| lists(header::ACCEPT_ENCODING, "gzip")) {
        _ if is_cached => (StatusCode::NOT_MODIFIED, headers).into_response(),
        Some(gzipped) => (headers, [(header::CONTENT_ENCODING, "gzip")], gzipped).into_response(),
        None => (headers, asset.plain.clone()).into_response(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_page_holds_the_release() {
        let tag = format!(r#"<meta name="release" content="{}" />"#, *RELEASE);
        for name in ["index.html", "admin/index.html", "watch/index.html"] {
            assert!(str::from_utf8(&ASSETS[name].plain).unwrap().contains(&tag), "{name}");
        }
    }

    #[test]
    fn each_kind_of_file_has_its_content_type() {
        for (name, expected) in [
            ("admin/index.html", "text/html; charset=utf-8"),
            ("main.js", "text/javascript; charset=utf-8"),
            ("main.css", "text/css; charset=utf-8"),
            ("icon.png", "image/png"),
            ("icon.svg", "image/svg+xml"),
            ("app.webmanifest", "application/manifest+json"),
            ("LICENSE", "application/octet-stream"),
        ] {
            assert_eq!(content_type(name), expected);
        }
    }
}
