//! Choosing the device that a render node draws on.

use crate::support::{figures::assert_positive, *};

fn adapters() -> Value {
    result_of(["doctor", "--quick"])["adapters"].clone()
}

#[test]
fn a_node_streams_from_the_opengl_adapter_that_the_doctor_lists_and_the_admin_sees_which() {
    let Some(adapter) = adapters().find_by("api", "gl") else {
        skip("this machine has no OpenGL adapter");
        return;
    };
    let realm = Realm::without_rendering(args![]);
    realm.add("render", args!["--adapter", adapter["index"]]);

    let result =
        realm.result_of(["loadtest", "--viewers", "1", "--size", "320x180", "--duration", "3s"]);

    assert_eq!(
        result.pick(&["viewers.joined", "viewers.decode_errors", "errors"]),
        json!([1, 0, 0])
    );
    assert_positive(&result, &["viewers.fps.p50"]);
    let expected = format!("{} through GL", adapter["name"].text());
    assert_eq!(realm.admin("nodes").pluck("adapter"), json!([expected]));
}

#[test]
fn a_node_with_an_unknown_adapter_is_refused_with_those_that_there_are_and_is_never_listed() {
    let known: Vec<String> = adapters()
        .list()
        .iter()
        .map(|adapter| format!("{} {}", adapter["index"].integer(), adapter["name"].text()))
        .collect();
    let realm = Realm::without_rendering(args![]);
    let joining = args!["render", "--join", realm.bus_address(), "--data", realm.data];

    for unknown in ["Voodoo2".to_owned(), known.len().to_string()] {
        let node = run(args![joining, "--adapter", unknown]);

        node.assert_refused(2, args![format!("\"{unknown}\""), known]);
    }
    assert_eq!(realm.admin("nodes"), json!([]));
}
