//! What `ops/install-packages` and `make test` ask of a system. Each runs on a pretended machine whose
//! sudo runs nothing, so the real one is never changed.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    process::Output,
};

use crate::support::{
    isolation::{is_rerun, rerun},
    *,
};

const INTEL: &str = "intel-media-va-driver";
const DEBIAN_12_DRIVERS: &[&str] = &["mesa-va-drivers", INTEL, "libmfx-gen1.2", "libmfx1"];
const DEBIAN_13_DRIVERS: &[&str] = &["mesa-va-drivers", INTEL, "libmfx-gen1.2"];

fn write_script(folder: &str, name: &str, script: &str) {
    let path = format!("{folder}/{name}");
    write_file(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A pretended amd64 machine that lacks only video drivers.
struct DriverlessMachine {
    folder: String,
}

impl DriverlessMachine {
    fn offering(drivers: &[&str]) -> Self {
        let dpkg_query = r#"shift 3; for name; do
            case $name in *-va-* | libmfx*) grep -qxF "$name" installed || continue ;; esac
            echo "install ok installed"
        done"#;
        let apt_cache = r#"[ -s lists ] && grep -qxF "$2" offered && echo "  Candidate: 1.0""#;
        let sudo = r#"case $* in
            "apt-get update"*) echo update >>calls; echo Packages >lists ;;
            *"apt-get install"*) echo install >>calls; [ ! -e broken ] || exit 100; printf '%s\n' "$@" >>installed ;;
            *) cat >/dev/null ;;
        esac"#;
        let folder = scratch_folder();
        write_script(&folder, "id", "echo 1000");
        write_script(&folder, "dpkg", "echo amd64");
        write_script(&folder, "dpkg-query", dpkg_query);
        write_script(&folder, "apt-get", "cat lists");
        write_script(&folder, "apt-cache", apt_cache);
        write_script(&folder, "sudo", sudo);
        let machine = Self { folder };
        machine.write("offered", &drivers.join("\n"));
        machine.write("installed", "");
        machine.write("lists", "Packages");
        machine.write("calls", "");
        machine
    }

    fn write(&self, file: &str, contents: &str) {
        write_file(&format!("{}/{file}", self.folder), contents);
    }

    #[track_caller]
    fn install_packages(&self, mode: &str) -> Output {
        let path = format!("{}:{}", self.folder, env::var("PATH").unwrap());
        let mut script = command(&in_repository("ops/install-packages"), mode);
        let output =
            script.current_dir(&self.folder).env_clear().env("PATH", path).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        output
    }

    /// What it has asked of apt-get, a line each.
    fn calls(&self) -> String {
        read_text(&format!("{}/calls", self.folder))
    }

    fn drivers(&self) -> Vec<String> {
        let packages = read_text(&format!("{}/installed", self.folder));
        captures(&packages, "(?m)^(?:.*-va-|libmfx).*")
    }

    #[track_caller]
    fn assert_installs_once(&self, drivers: &[&str]) {
        self.install_packages("run");
        self.install_packages("run");

        assert_eq!(self.drivers(), drivers);
        assert_eq!(self.calls(), "update\ninstall\n");
    }
}

#[test]
fn all_four_drivers_are_installed_where_the_release_has_them_and_only_once() {
    DriverlessMachine::offering(DEBIAN_12_DRIVERS).assert_installs_once(DEBIAN_12_DRIVERS);
}

#[test]
fn a_driver_that_the_release_lacks_is_left_out_and_a_second_start_does_nothing() {
    DriverlessMachine::offering(DEBIAN_13_DRIVERS).assert_installs_once(DEBIAN_13_DRIVERS);
}

#[test]
fn drivers_are_found_on_a_machine_that_has_never_fetched_its_package_lists_and_only_once() {
    let machine = DriverlessMachine::offering(DEBIAN_13_DRIVERS);
    machine.write("lists", "");

    machine.assert_installs_once(DEBIAN_13_DRIVERS);
}

#[test]
fn intels_non_free_driver_is_never_replaced() {
    let non_free = "intel-media-va-driver-non-free";
    let machine = DriverlessMachine::offering(DEBIAN_13_DRIVERS);
    machine.write("installed", &format!("{non_free}\n"));

    machine.install_packages("run");

    assert_eq!(machine.drivers(), [non_free, "mesa-va-drivers", "libmfx-gen1.2"]);
}

#[test]
fn on_arm_the_drivers_are_only_mesas() {
    let machine = DriverlessMachine::offering(DEBIAN_12_DRIVERS);
    write_script(&machine.folder, "dpkg", "echo arm64");

    machine.install_packages("run");

    assert_eq!(machine.drivers(), ["mesa-va-drivers"]);
}

#[test]
fn drivers_that_cannot_be_installed_do_not_stop_the_game() {
    let machine = DriverlessMachine::offering(DEBIAN_13_DRIVERS);
    machine.write("broken", "");

    let output = machine.install_packages("run");

    assert_match(&text(&output.stderr), "(?m)^warning: .* apt-get install mesa-va-drivers ");
}

#[test]
fn drivers_are_listed_as_dependencies_without_being_installed() {
    let machine = DriverlessMachine::offering(DEBIAN_13_DRIVERS);

    let listed = text(&machine.install_packages("drivers").stdout);

    assert_eq!(listed, format!("mesa-va-drivers\n{INTEL} | {INTEL}-non-free\nlibmfx-gen1.2\n"));
    assert_eq!(machine.calls(), "");
}

#[test]
fn the_drivers_are_in_the_image_too() {
    let words = captures(&read_text(&in_repository("ops/Dockerfile")), r"[^\s()]+");

    for &driver in DEBIAN_12_DRIVERS {
        assert!(words.iter().any(|word| word == driver), "{driver}");
    }
}

const SNAP_STUB: &str = r#"exec /snap/bin/browser "$@""#;

/// The packages that a release offers, by name and version.
const UBUNTU_22: &[(&str, &str)] =
    &[("nodejs", "12.22.9~dfsg-1ubuntu3.6"), ("firefox", "1:1snap1-0ubuntu2")];
const DEBIAN_12: &[(&str, &str)] = &[
    ("nodejs", "18.20.4+dfsg-1~deb12u1"),
    ("chromium", "140.0-1"),
    ("firefox", "140.0"),
    ("firefox-esr", "140.0"),
];

/// A pretended machine with nothing installed but a shell's usual tools.
struct BareMachine {
    home: String,
}

struct MakeResult {
    output: String,
    errors: Vec<String>,
}

impl BareMachine {
    fn offering(packages: &[(&str, &str)]) -> Self {
        let apt_cache = r#"for name; do :; done; [ -s "$HOME/lists" ] && cat "$HOME/offers/$name""#;
        let sudo = r#"case $* in
            "apt-get update"*) echo Packages >"$HOME/lists" ;;
            *"apt-get install"*) echo "installing $*"; exit 1 ;;
        esac"#;
        let home = scratch_folder_with("lists", "Packages");
        write_script(&home, "id", "echo 1000");
        write_script(&home, "dpkg", "echo amd64");
        write_script(&home, "dpkg-query", "exit 1");
        write_script(&home, "apt-get", r#"cat "$HOME/lists""#);
        write_script(&home, "apt-cache", apt_cache);
        write_script(&home, "sudo", sudo);
        write_script(&home, "cargo", "echo building");
        for (name, version) in packages {
            let snapd = if version.contains("snap") { ", snapd" } else { "" };
            let offer = format!("  Candidate: {version}\nPre-Depends: debconf{snapd}\n");
            write_file(&format!("{home}/offers/{name}"), offer);
        }
        for name in
            ["bash", "cat", "dirname", "grep", "head", "realpath", "sed", "sort", "tail", "tr"]
        {
            symlink(installed(&[name]), format!("{home}/{name}")).unwrap();
        }
        Self { home }
    }

    /// Gives it Node.js of this version, and browsers that are snaps.
    fn install_node_and_snaps(&self, version: &str) {
        write_script(&self.home, "node", &format!("echo {version}"));
        write_script(&self.home, "chromium-browser", SNAP_STUB);
        write_script(&self.home, "firefox", SNAP_STUB);
    }

    /// It ends at the first installation.
    fn make(&self, target: &str, variables: Variables) -> MakeResult {
        let mut make = command(&installed(&["make"]), target);
        make.current_dir(in_repository("")).env_clear().envs(variables.iter().copied());
        let output = make.env("PATH", &self.home).env("HOME", &self.home).output().unwrap();
        let errors = captures(&text(&output.stderr), "(?m)^error: .*");
        MakeResult { output: text(&output.stdout), errors }
    }

    /// `make test` names Node.js and both browsers, before it installs or builds anything.
    #[track_caller]
    fn assert_names_all_three(&self) {
        let MakeResult { output, errors } = self.make("test", &[]);

        assert_eq!(output, "");
        assert_eq!(errors.len(), 3, "{errors:#?}");
        assert_match(&errors[0], r"Node\.js 12\.22\.9 is too old: it must be 18\.19 .*nodejs\.org");
        assert_match(&errors[1], "is a snap.*CHROMIUM=");
        assert_match(&errors[2], "is a snap.*FIREFOX");
    }
}

#[test]
fn make_test_names_the_three_unfit_programs_that_ubuntu_22_offers() {
    BareMachine::offering(UBUNTU_22).assert_names_all_three();
}

#[test]
fn make_test_names_the_three_unfit_programs_that_a_system_offers_once_it_has_package_lists() {
    let machine = BareMachine::offering(UBUNTU_22);
    write_file(&format!("{}/lists", machine.home), "");

    machine.assert_names_all_three();
}

#[test]
fn make_test_names_the_three_unfit_programs_that_are_installed() {
    let machine = BareMachine::offering(DEBIAN_12);
    machine.install_node_and_snaps("v12.22.9");

    machine.assert_names_all_three();
}

#[test]
fn make_test_goes_on_once_it_has_been_given_better_ones_and_installs_no_snap() {
    let machine = BareMachine::offering(UBUNTU_22);
    machine.install_node_and_snaps("v22.1.0");
    for name in ["npm", "google-chrome", "fox"] {
        write_script(&machine.home, name, "");
    }

    let MakeResult { output, errors } =
        machine.make("test", &[("CHROMIUM", "google-chrome"), ("FIREFOX", "fox")]);

    assert!(errors.is_empty(), "{errors:#?}");
    assert_match(&output, "^installing ");
    assert_no_match(&output, "chromium|firefox|nodejs");
}

#[test]
fn make_test_has_nothing_to_say_of_what_debian_12_offers() {
    let MakeResult { output, errors } = BareMachine::offering(DEBIAN_12).make("test", &[]);

    assert!(errors.is_empty(), "{errors:#?}");
    assert_match(&output, "^installing ");
}

#[test]
fn make_build_needs_only_esbuild_for_the_pages() {
    let MakeResult { output, errors } = BareMachine::offering(UBUNTU_22).make("build", &[]);

    assert!(errors.is_empty(), "{errors:#?}");
    assert_match(&output, r"^installing .* ca-certificates .* esbuild\b");
}

#[test]
fn the_tests_that_read_other_peoples_files_are_skipped_without_test_data_in_ci_too() {
    if is_rerun() {
        assert_eq!(sample("map").is_some(), env::var_os("REALMCAST_TEST_DATA").is_some());
        return;
    }
    let folder = scratch_folder();

    let without_data = rerun(args![], &[("CI", "true")]);
    let with_data = rerun(args![], &[("CI", "true"), ("REALMCAST_TEST_DATA", folder.as_str())]);

    assert_match(&without_data.log, "SKIPPED .*REALMCAST_TEST_DATA");
    assert_no_match(&with_data.log, "SKIPPED");
}
