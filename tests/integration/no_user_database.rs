//! A host without /etc/passwd, as a small container is.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use crate::harness::*;
use crate::writes::host::has_namespaces;

/// The binary, run as uid 4242 in a namespace where /etc is empty.
fn without_etc(scene: &Scene, arguments: &[&str]) -> Command {
    // Where nscd runs, it would answer for the host.
    let script = r#"for dir in /etc /run/nscd; do [ -d $dir ] && mount -t tmpfs none $dir; done
        exec "$@""#;
    let mut command = Command::new("unshare");
    command.args(["--map-user=4242", "--map-group=4242", "--mount", "--keep-caps"]);
    command.args(["sh", "-c", script, "sh", &binary_path()]);
    command.args(arguments.iter().map(|word| scene.expand(word)));
    command
}

#[test]
fn a_user_is_known_by_number_alone() {
    if !has_namespaces() {
        return;
    }
    let scene = Scene::new();
    let call = ["call", "list_allowed_directories", "--dir", "$/root", "--no-history"];
    let options = ["--user", "4242:4242", "--audit", "$/audit.log"];

    Run::of(&mut without_etc(&scene, &[call.as_slice(), &options].concat())).ok();

    let log = scene.text("$/audit.log");
    let record: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!((&record["uid"], record.get("user")), (&json!(4242), None));
}

/// Otherwise a caller would escape the policy's section for their name.
#[test]
fn the_service_refuses_to_go_on_without_names() {
    if !has_namespaces() {
        return;
    }
    let scene = Scene::new();
    let (_client, socket) = UnixStream::pair().unwrap();

    let run = Run::of(without_etc(&scene, &["serve"]).stdin(OwnedFd::from(socket)));

    assert_contains(&run.failed(1), "cannot read the user database");
}
