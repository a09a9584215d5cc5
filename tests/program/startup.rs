//! Starting a server: what it makes, and the one message that it gives when it cannot start.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::*;

fn serve(flags: impl Arguments) -> Finished {
    run(args!["serve", FREE_PORTS, flags])
}

#[test]
fn a_port_in_use_is_named_with_the_flag_that_chooses_another() {
    let first = Realm::orchestrator(args![]);
    let page = host_of(&first.url);
    let bus = first.bus_address();

    run(args!["serve", "--listen", page, "--bus", "127.0.0.1:0"])
        .assert_refused(1, args![page, "in use", "--listen"]);
    run(args!["serve", "--listen", "127.0.0.1:0", "--bus", bus])
        .assert_refused(1, args![bus, "in use", "--bus"]);
}

#[test]
fn a_machine_without_a_graphics_driver_is_told_what_to_install() {
    let nowhere = scratch_path("absent.json");
    let names = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    let variables = names.map(|name| (name, nowhere.as_str()));

    for arguments in [args!["serve", FREE_PORTS], args!["doctor"]] {
        run_with(arguments, &variables).assert_refused(1, ["Vulkan", "mesa-vulkan-drivers"]);
    }
}

#[test]
fn a_bad_value_is_refused_with_its_flag() {
    for flag_and_value in
        [["--max-views", "0"], ["--bots", "many"], ["--encoder", "h264_magic"], ["--log", "loud"]]
    {
        serve(flag_and_value).assert_refused(2, flag_and_value);
    }
}

#[test]
fn an_adapter_that_is_not_there_is_refused_with_those_that_are() {
    serve(["--adapter", "Voodoo2"]).assert_refused(2, ["Voodoo2", "There are"]);
}

#[test]
fn a_bad_content_file_is_refused_with_its_line() {
    let pack = Pack::bundled();
    let location = pack.edit("skills.toml", "range = [0-9.]+", "range = -3");

    serve(args!["--content", pack.folder]).assert_refused(2, args![location, "range", "-3"]);
}

#[test]
fn a_short_secret_is_refused_and_is_not_repeated() {
    for variable in ["REALMCAST_SECRET", "REALMCAST_ADMIN_TOKEN"] {
        let server = run_with(args!["serve", FREE_PORTS], &[(variable, "hunter2")]);

        server.assert_refused(2, [variable, "short"]);
        assert_no_match(&server.log, "hunter2");
    }
}

#[test]
fn require_hardware_refuses_a_machine_that_draws_in_software() {
    let doctor = result_of(["doctor", "--quick"]);
    if doctor["adapters"].pluck("software").list().contains(&json!(false)) {
        return skip("this machine has a GPU");
    }

    serve("--require-hardware").assert_refused(1, ["software", "--require-hardware"]);
}

#[test]
fn generated_secrets_are_for_their_owners_eyes_only() {
    let realm = Realm::without_rendering(args![]);
    assert_match(&realm.server.output(), r"^ready http://127\.0\.0\.1:[0-9]+\n$");
    realm.stop();

    for name in ["secret", "admin-token"] {
        let path = format!("{}/{name}", realm.data);
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!realm.server.log().contains(read_text(&path).trim()), "{path} is in the log");
    }
}

#[test]
fn the_doctor_lists_the_adapters_and_gives_a_reason_for_each_encoder_in_the_order_of_choice() {
    let doctor = result_of(["doctor", "--quick"]);

    let adapters = doctor["adapters"].list();
    let encoders = &doctor["encoders"];
    assert!(!adapters.is_empty());
    for adapter in adapters {
        assert_ne!(adapter["name"].text(), "");
    }
    assert_eq!(
        encoders.pluck("name"),
        json!(["h264_nvenc", "h264_vaapi", "h264_qsv", "libx264", "libvpx"])
    );
    for encoder in encoders.list() {
        assert!(encoder["usable"].is_boolean(), "{encoder}");
        assert_ne!(encoder["reason"].text(), "");
    }
    for software in &encoders.list()[3..] {
        assert_eq!(software["usable"], json!(true), "{software}");
    }
}
