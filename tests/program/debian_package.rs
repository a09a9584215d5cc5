//! The Debian package. `ops/check-install` tries it in a bare root.

use std::{
    env::consts::ARCH,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    sync::Arc,
};

use rustix::process::getuid;
use tempfile::TempDir;

use crate::support::{shared_fixture::SharedFixture, *};

static PACKAGE: SharedFixture<Package> = SharedFixture::new();

struct Package {
    deb: String,
    /// Where it is unpacked.
    root: TempDir,
    _deb_folder: TempDir,
}

impl Package {
    /// `None` if the calling test has to be skipped.
    fn shared() -> Option<Arc<Self>> {
        let version = command("dpkg-shlibdeps", "--version").output();
        if !version.is_ok_and(|version| version.status.success()) {
            skip("there is no dpkg-dev");
            return None;
        }
        Some(PACKAGE.get_or_make(Self::build))
    }

    fn build() -> Self {
        let deb_folder = TempDir::with_prefix("realmcast-deb-").unwrap();
        let package =
            args![in_repository("ops/package"), BINARY, deb_folder.path().to_str().unwrap()];
        let deb = output_of("env", args!["DPKG_DEB_COMPRESSOR_TYPE=none", package]);
        let root = TempDir::with_prefix("realmcast-unpacked-").unwrap();
        output_of("dpkg-deb", args!["--raw-extract", deb, root.path().to_str().unwrap()]);
        Self { deb, root, _deb_folder: deb_folder }
    }

    fn field(&self, name: &str) -> String {
        output_of("dpkg-deb", args!["--field", self.deb, name])
    }

    fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.root.path().display())
    }

    fn read(&self, file: &str) -> String {
        read_text(&self.path(file))
    }

    /// Starts its program in `home`, and never as root.
    fn start(&self, home: &str, arguments: impl Arguments) -> Process {
        let program = self.path("usr/bin/realmcast");
        let as_nobody = ["--reuid=65534", "--regid=65534", "--clear-groups"];
        let mut start = if getuid().is_root() {
            command("setpriv", args![as_nobody, program, arguments])
        } else {
            command(&program, arguments)
        };
        Process::spawn(start.current_dir(home).env("HOME", home).env("XDG_CACHE_HOME", home))
    }
}

#[test]
fn it_depends_on_ffmpeg_a_vulkan_driver_and_the_public_authorities_and_not_on_what_builds_it() {
    let Some(package) = Package::shared() else { return };

    let depends = package.field("Depends");

    assert_match(&depends, r"\blibavcodec\d+");
    assert_match(&depends, r"\blibvulkan1\b");
    assert_match(&depends, r"\bmesa-vulkan-drivers \| vulkan-icd");
    assert_match(&depends, r"\bca-certificates\b");
    assert_no_match(&depends, "esbuild");
}

#[test]
fn it_depends_on_the_video_drivers_and_only_suggests_nvidias() {
    let Some(package) = Package::shared() else { return };
    let mut drivers = vec!["mesa-va-drivers"];
    if ARCH == "x86_64" {
        drivers.extend(["intel-media-va-driver | intel-media-va-driver-non-free", "libmfx-gen1.2"]);
    }

    let depends = package.field("Depends");

    for driver in drivers {
        assert!(depends.split(", ").any(|name| name == driver), "{driver} is not in {depends}");
    }
    assert_no_match(&depends, "nvidia|cuda");
    assert_match(&package.field("Suggests"), r"\blibcuda1, libnvidia-encode1\b");
}

#[test]
fn it_has_completions_the_example_and_units_that_nothing_enables() {
    let Some(package) = Package::shared() else { return };

    for completions in [
        "usr/share/bash-completion/completions/realmcast",
        "usr/share/zsh/vendor-completions/_realmcast",
        "usr/share/fish/vendor_completions.d/realmcast.fish",
    ] {
        assert_match(&package.read(completions), "max-views");
    }
    let example = package.read("usr/share/doc/realmcast/examples/realmcast.example.toml");
    assert_match(&example, r"(?m)^\[serve\]");
    assert_match(
        &package.read("usr/share/doc/realmcast/copyright"),
        "Permission is hereby granted",
    );
    assert_eq!(
        names_in(&package.path("lib/systemd/system")),
        names_in(&in_repository("ops/systemd"))
    );
    for role in ["orchestrator", "world@", "render@"] {
        let unit = package.read(&format!("lib/systemd/system/realmcast-{role}.service"));
        assert_match(&unit, "(?m)^ExecStart=/usr/bin/realmcast ");
    }
    assert_eq!(names_in(&package.path("DEBIAN")), ["control", "md5sums"]);
}

#[test]
fn it_serves_the_game_from_an_empty_folder_as_an_ordinary_user() {
    let Some(package) = Package::shared() else { return };
    let home = package.path("empty");
    fs::create_dir(&home).unwrap();
    fs::set_permissions(&home, Permissions::from_mode(0o777)).unwrap();
    let flags = ["--risk", "100%", "--calibrate", "never"];
    let server = package.start(&home, args!["serve", FREE_PORTS, flags]).ready();

    let viewer = args!["--viewers", 1, "--size", "320x180", "--duration", "3s"];
    let load = package.start(&home, args!["loadtest", "--url", server.url(), viewer, "--json"]);

    assert_match(&fetch(&server.url()).text, "Play as guest");
    let result = load.wait().assert_exit(0).json();
    assert_eq!(result["viewers"].pick(&["joined", "decode_errors"]), json!([1, 0]));
    server.stop();
}
