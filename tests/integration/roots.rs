//! Roots: the first list, updates, withdrawal, ceilings, and what the broker refuses.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;
use crate::paths::{assert_all_denied, furnish};

fn allowed(server: &mut Client) -> Vec<PathBuf> {
    let text = server.ok("list_allowed_directories", json!({}));
    text.lines().skip(1).take_while(|line| !line.is_empty()).map(PathBuf::from).collect()
}

fn asked_for_roots(server: &mut Client) -> Value {
    let request = server.message();
    assert_eq!(request["method"], "roots/list");
    request["id"].clone()
}

#[test]
fn the_first_list_replaces_the_directories_and_calls_wait_for_it() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&["$/outside"], &[&scene.root]);
    assert_eq!(allowed(&mut server), [&*scene.root]);
}

#[test]
fn an_update_needs_no_restart_and_closes_what_it_withdraws() {
    let scene = Scene::new();
    furnish(&scene, "$/outside");
    let mut server = scene.serve_roots(&[], &[&scene.root, &scene.outside]);
    assert_eq!(server.read(scene.outside.join("file.txt")), "x");

    server.set_roots(&[&scene.root]);

    assert_all_denied(&scene, &mut server, &scene.outside);
    assert_eq!(server.read("own.txt"), "x");
}

#[test]
fn an_unchanged_list_keeps_its_worker() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&["$/root"], &[&scene.root]);
    allowed(&mut server);
    let worker = server.child("beneath-worker");
    server.set_roots(&[&scene.root]);
    allowed(&mut server);
    assert_eq!(server.child("beneath-worker"), worker);
}

#[test]
fn calls_sent_before_an_update_have_the_old_roots() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&[], &[&scene.root]);
    allowed(&mut server);

    let before: Vec<_> = (0..5)
        .map(|n| server.begin("write_file", json!({"path": n.to_string(), "content": ""})))
        .collect();
    server.set_roots(&[&scene.outside]);
    server.ok("write_file", json!({"path": "after", "content": ""}));

    before.into_iter().for_each(|call| assert!(!server.finish(call).failed));
    assert_eq!((scene.snapshot("").len(), scene.snapshot(&scene.outside).len()), (5, 1));
}

#[test]
fn an_empty_list_leaves_the_directories_at_first_and_later_revokes_everything() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&["$/root"], &[&scene.base.join("missing")]);
    assert_eq!(allowed(&mut server), [&*scene.root]);
    server.set_roots(&[&scene.outside]);
    assert_eq!(allowed(&mut server), [&*scene.outside]);

    server.set_roots(&[]);

    assert_starts(
        &server.refused("list_directory", json!({"path": scene.root})),
        "Access denied - no allowed",
    );
}

#[test]
fn a_list_that_fails_is_garbled_or_never_comes_leaves_no_root_open() {
    for answer in [
        Some(json!({"error": {"code": -32603, "message": "no"}})),
        Some(json!({"result": {"roots": 7}})),
        None,
    ] {
        let scene = Scene::new();
        let mut server = scene.serve_roots(&[], &[&scene.root]);
        assert_eq!(allowed(&mut server), [&*scene.root]);

        server.set_roots(&[]);
        let id = asked_for_roots(&mut server);
        if let Some(mut answer) = answer {
            answer["id"] = id;
            server.emit(answer);
        }

        assert_eq!(allowed(&mut server), [] as [&Path; 0]);
        assert_contains(&server.stderr(), "roots/list failed");
    }
}

#[test]
fn a_late_answer_to_an_older_request_does_not_win() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&[], &[]);
    let older = asked_for_roots(&mut server);
    server.set_roots(&[]);
    let newer = asked_for_roots(&mut server);

    for (id, root) in [(newer, &scene.root), (older, &scene.outside)] {
        server.emit(
            json!({"id": id, "result": {"roots": [{"uri": format!("file://{}", root.display())}]}}),
        );
    }

    assert_eq!(allowed(&mut server), [&*scene.root]);
}

#[test]
fn a_root_is_a_percent_encoded_uri() {
    let scene = Scene::new();
    let root = scene.dir("a b#é");
    assert_eq!(allowed(&mut scene.serve_roots(&[], &[&scene.root.join("a%20b%23%C3%A9")])), [root]);
}

#[test]
fn options_add_ignore_or_confine_roots() {
    let scene = Scene::new();
    let (root, outside, inner) = (&*scene.root, &*scene.outside, &*scene.dir("inner"));
    let cases: [(&str, &[&Path], &[&Path]); 5] = [
        ("--keep-dirs", &[outside], &[root, outside]),
        ("--ignore-roots", &[outside], &[root]),
        ("--confine-roots", &[outside], &[root]),
        ("--confine-roots", &[outside, inner], &[inner]),
        ("--confine-roots", &[&scene.base], &[root]),
    ];
    for (option, roots, expected) in cases {
        assert_eq!(
            allowed(&mut scene.serve_roots(&[option, "$/root"], roots)),
            expected,
            "{option} {roots:?}"
        );
    }
}

#[test]
fn a_link_does_not_lead_a_root_out_from_under_the_ceiling() {
    let scene = Scene::new();
    let link = scene.link("link", &scene.outside);
    assert_eq!(
        allowed(&mut scene.serve_roots(&["--read-only", "--confine-roots", "$/root"], &[&link])),
        [&*scene.root]
    );
    assert_eq!(
        allowed(&mut scene.serve_roots(&["--read-only", "$/root"], &[&link])),
        [&*link, &*scene.outside],
        "control"
    );
}

#[test]
fn a_link_that_a_worker_could_have_planted_does_not_become_a_root() {
    let scene = Scene::new();
    let (inner, alias) = (scene.dir("inner"), scene.link("$/alias", &scene.root));
    let (planted, harmless) =
        (scene.link("planted", &scene.outside), scene.link("harmless", &inner));
    let mut server = scene.serve_roots(&["$/root"], &[&inner]);

    server.set_roots(&[&planted, &alias.join("planted"), &harmless]);

    assert_eq!(allowed(&mut server), [&*harmless, &*inner]);
    assert_contains(&server.stderr(), "has been writable");
    assert_eq!(
        allowed(&mut scene.serve_roots(&[], &[&planted])),
        [&*planted, &*scene.outside],
        "control"
    );
}

#[test]
fn a_root_whose_name_comes_to_mean_another_directory_is_opened_anew() {
    let scene = Scene::new();
    scene.put("a.txt", "old");
    let mut server = Client::start(scene.command(&["$/root", "$/outside"]), None);
    assert_eq!(server.read("a.txt"), "old");

    fs::rename(&scene.root, scene.base.join("old")).unwrap();
    for path in [PathBuf::from("b.txt"), scene.root.join("b.txt")] {
        assert_contains(
            &server.refused("write_file", json!({"path": path, "content": ""})),
            "is gone",
        );
    }
    scene.put("a.txt", "new");

    assert_eq!(server.read("a.txt"), "new");
    assert!(!scene.exists("$/old/b.txt") && !scene.exists("$/outside/b.txt"));
}

#[test]
fn a_root_that_is_replaced_by_a_planted_link_is_not_followed() {
    let scene = Scene::new();
    let inner = scene.dir("inner");
    scene.put("$/outside/secret", "");
    let mut server = scene.serve_roots(&["$/root"], &[&inner]);
    allowed(&mut server);

    fs::remove_dir(&inner).unwrap();
    scene.link("inner", &scene.outside);

    server.refused("read_text_file", json!({"path": inner.join("secret")}));
    assert_eq!(allowed(&mut server), [] as [&Path; 0]);
}

#[test]
fn roots_never_lift_read_only() {
    let scene = Scene::new();
    let inner = scene.dir("vendor/lib");
    let mut server = scene.serve_roots(&["--read-only-dir", "$/root/vendor"], &[&inner]);
    let write = json!({"path": inner.join("a"), "content": ""});

    assert_starts(&server.refused("write_file", write.clone()), "Access denied - read-only");
    server.set_roots(&[&scene.root]);
    assert_starts(&server.refused("write_file", write), "Access denied - read-only");
    for (tool, arguments) in [
        ("move_file", json!({"source": "vendor", "destination": "v"})),
        ("delete_file", json!({"path": "vendor", "recursive": true})),
    ] {
        assert_starts(&server.refused(tool, arguments), "Access denied - ");
    }
    server.ok("write_file", json!({"path": "beside", "content": ""}));
}

#[test]
fn with_no_directories_and_a_client_without_roots_it_says_so_and_exits_1() {
    let scene = Scene::new();
    let mut server = Client::start(scene.command(&[]), None);
    assert_eq!(server.exit_code(), Some(1));
    assert_contains(&server.stderr(), "Name the directories");
}

#[test]
fn on_2026_07_28_each_call_brings_the_roots() {
    let scene = Scene::new();
    let mut server = Client::spawn(scene.command(&[]));
    let mut call = json!({"name": "list_allowed_directories", "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
    }});

    let asked = server.request("tools/call", call.clone());
    let (key, request) =
        asked["result"]["inputRequests"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(request["method"], "roots/list");

    for root in [&scene.root, &scene.outside] {
        call["inputResponses"] =
            json!({key: {"roots": [{"uri": format!("file://{}", root.display())}]}});
        let reply = server.request("tools/call", call.clone());
        assert_eq!(
            reply["result"]["content"][0]["text"],
            format!("Allowed directories:\n{}", root.display())
        );
    }
}

#[test]
fn a_second_handshake_without_roots_does_not_keep_a_withdrawn_root_open() {
    let scene = Scene::new();
    let mut server = scene.serve_roots(&["$/root"], &[&scene.outside]);
    assert_eq!(allowed(&mut server), [&*scene.outside]);

    server.handshake("2025-06-18", None);
    server.set_roots(&[]);

    assert_eq!(allowed(&mut server), [] as [&Path; 0]);
}

#[test]
fn the_directories_stay_when_a_client_has_had_too_many_roots() {
    let scene = Scene::new();
    let many: Vec<_> = (0..1024).map(|number| scene.dir(format!("$/outside/{number}"))).collect();
    let many: Vec<_> = many.iter().map(PathBuf::as_path).collect();
    let options = ["--read-only", "--keep-dirs", "--deny", "secret", "$/root"];
    let mut server = scene.serve_roots(&options, &many);
    assert_eq!(allowed(&mut server).len(), 1025);

    server.set_roots(&[many[0], &scene.outside]);

    assert_eq!(allowed(&mut server), [&*scene.root, many[0]]);
    assert_contains(&server.stderr(), "too many different roots");
}
