//! `list_changes` and `undo_change`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::*;
use crate::writes::host::*;

/// One call of each kind, on the tree `t`.
fn every_change(scene: &Scene) -> Vec<(&'static str, Value)> {
    let edits = json!([{"oldText": "plain", "newText": "fancy"}]);
    vec![
        ("write_file", json!({"path": "new", "content": "x"})),
        ("write_file", json!({"path": "a/b/new", "content": "x", "createParents": true})),
        ("write_file", json!({"path": "t/bin/run", "content": ""})),
        ("write_file", json!({"path": "t/near", "content": "through a link"})),
        ("append_file", json!({"path": "t/plain.txt", "content": "more"})),
        ("append_file", json!({"path": "log", "content": "first"})),
        ("edit_file", json!({"path": "t/plain.txt", "edits": edits})),
        ("create_directory", json!({"path": "t/empty/a/b"})),
        ("copy_file", json!({"source": "t/bin/sealed", "destination": "copy"})),
        ("copy_file", json!({"source": "t", "destination": "u", "recursive": true})),
        ("move_file", json!({"source": "t/broken", "destination": "moved"})),
        ("move_file", json!({"source": "t", "destination": "u"})),
        ("move_file", json!({"source": "t", "destination": scene.base.join("second/t")})),
        ("delete_file", json!({"path": "t/far"})),
        ("delete_file", json!({"path": "t/bin/sealed"})),
        ("delete_file", json!({"path": "t/empty"})),
        ("delete_file", json!({"path": "t", "recursive": true})),
        ("delete_file", json!({"path": r"odd \xff\x0a"})),
        ("write_file", json!({"path": r"odd \xff\x0a", "content": "x"})),
    ]
}

fn undo_and_redo_every_change(scene: &Scene, options: &[&str]) {
    put_tree(scene, "t");
    scene.put(OsStr::from_bytes(b"odd \xff\n"), "odd");
    let second = scene.dir("../second");
    let look = || [scene.snapshot(""), scene.snapshot(&second)];
    let start = || Client::start(scene.command(&[options, &["$/root", "$/second"]].concat()), None);
    let (before, mut client) = (look(), start());
    for (tool, arguments) in every_change(scene) {
        client.ok(tool, arguments.clone());
        let after = look();
        assert_ne!(after, before, "{tool} {arguments}");
        client = start();
        for expected in [&before, &after, &before] {
            undo_newest(&mut client);
            assert_eq!(&look(), expected, "{tool} {arguments}");
        }
    }
}

#[test]
fn every_change_is_undone_and_redone_after_a_restart() {
    undo_and_redo_every_change(&Scene::new(), &[]);
}

#[test]
fn every_change_is_undone_and_redone_in_the_jail() {
    if has_namespaces() {
        undo_and_redo_every_change(&Scene::ordinary(), &["--strict"]);
    }
}

#[test]
fn changes_are_listed_newest_first_by_path_and_limit() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.ok("create_directory", json!({"path": "d"}));
    write(&mut client, "d/f", "x");
    write(&mut client, "dd", "x");
    let reply = client.call("list_changes", json!({"path": "d", "limit": 1}));
    let row = &reply.result["structuredContent"]["changes"][0];
    let [id, time] = ["id", "time"].map(|key| row[key].as_str().unwrap());
    assert_eq!(reply.text, scene.expand(&format!("{id} {time} write_file $/root/d/f")));
    assert!(time.parse::<jiff::Timestamp>().is_ok());
    assert_contains(&reply.notes.concat(), "older changes");
}

#[test]
fn repeating_undo_steps_back_through_this_connections_changes() {
    let scene = Scene::new();
    let (mut client, mut other) = (scene.serve(&[]), scene.serve(&[]));
    for content in ["1", "2", "3"] {
        write(&mut client, "f", content);
    }
    write(&mut other, "theirs", "x");
    for content in ["2", "1"] {
        step_back(&mut client);
        assert_eq!(scene.text("f"), content);
    }
    step_back(&mut client);
    assert_contains(&client.refused("undo_change", json!({})), "no change left");
    assert!(!scene.exists("f") && scene.exists("theirs"));
}

#[test]
fn a_redone_change_can_be_undone_again_by_its_first_id() {
    let scene = Scene::new();
    scene.put("f", "kept");
    let mut client = scene.serve(&[]);
    client.ok("delete_file", json!({"path": "f"}));
    let first = json!({"id": ids(&mut client)[0]});
    for _ in 0..2 {
        let text = client.ok("undo_change", first.clone());
        let redo = ids(&mut client).swap_remove(0);
        assert_contains(&text, &format!("To redo it, undo {redo}"));
        assert_contains(&client.refused("undo_change", first.clone()), &redo);
        assert_eq!(scene.text("f"), "kept");
        client.ok("undo_change", json!({"id": redo}));
    }
    step_back(&mut client);
    assert_eq!(scene.text("f"), "kept");
}

#[test]
fn undo_never_overwrites_a_later_change() {
    let cases = [
        ("write_file", json!({"path": "new", "content": "x"}), "new"),
        ("write_file", json!({"path": "t/plain.txt", "content": "theirs?"}), "t/plain.txt"),
        ("append_file", json!({"path": "t/plain.txt", "content": "x"}), "t/plain.txt"),
        ("create_directory", json!({"path": "d"}), "d/f"),
        ("copy_file", json!({"source": "t", "destination": "u", "recursive": true}), "u/bin/run"),
        ("move_file", json!({"source": "t", "destination": "u"}), "u/plain.txt"),
        ("move_file", json!({"source": "t/plain.txt", "destination": "u"}), "t/plain.txt"),
        ("delete_file", json!({"path": "t/plain.txt"}), "t/plain.txt"),
    ];
    for (tool, arguments, later) in cases {
        let scene = Scene::new();
        put_tree(&scene, "t");
        let mut client = scene.serve(&[]);
        client.ok(tool, arguments);
        scene.put(later, "theirs!");
        let theirs = scene.snapshot("");
        assert_contains(&client.refused("undo_change", json!({})), "has changed since");
        assert_eq!(scene.snapshot(""), theirs, "{tool}");
    }
}

#[test]
fn a_fifo_made_later_keeps_its_directory() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.ok("create_directory", json!({"path": "run"}));
    fifo(&scene, "run/pipe");
    assert_contains(&client.refused("undo_change", json!({})), "has changed since");
}

#[test]
fn undo_judges_by_content_and_touches_nothing_else() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.ok("write_file", json!({"path": "a/b/f", "content": "x", "createParents": true}));
    scene.put("a/b/f", "x");
    scene.put("a/theirs", "y");
    step_back(&mut client);
    assert!(!scene.exists("a/b") && scene.exists("a/theirs"));
}

#[test]
fn undo_follows_no_link_that_has_taken_a_directorys_place() {
    let scene = Scene::new();
    scene.put("d/f", "old");
    let mut client = scene.serve(&[]);
    write(&mut client, "d/f", "new");
    fs::rename(scene.root.join("d"), scene.root.join("e")).unwrap();
    scene.link("d", "e");
    assert_contains(&client.refused("undo_change", json!({})), "has changed since");
    assert_eq!(scene.text("e/f"), "new");
}

#[test]
fn hard_links_survive_the_undo_of_a_write_and_a_delete() {
    if crate::walls::landlock_abi() < 3 {
        return skip("in the jail a delete is a copy, which keeps no hard link");
    }
    let scene = Scene::new();
    fs::hard_link(scene.put("f", "old"), scene.root.join("twin")).unwrap();
    let mut client = scene.serve(&[]);
    write(&mut client, "f", "much longer");
    client.ok("delete_file", json!({"path": "f"}));
    step_back(&mut client);
    step_back(&mut client);
    assert_eq!([scene.text("f"), scene.text("twin")], ["old", "old"]);
}

#[test]
fn undo_obeys_the_rules_now_in_force() {
    let scene = Scene::new();
    scene.put("d/sub/key.pem", "x");
    let mut client = scene.serve(&[]);
    write(&mut client, "d/f.txt", "x");
    client.ok("delete_file", json!({"path": "d/sub", "recursive": true}));
    let (ids, before) = (ids(&mut client), scene.snapshot(""));
    for options in [
        &["--deny", "*.pem", "--deny", "*.txt"][..],
        &["--protect", "*.pem", "--protect", "*.txt"],
        &["--allow-ext", "md"],
        &["--read-only-dir", "$/root/d"],
    ] {
        let mut client = scene.serve(options);
        for id in &ids {
            assert_starts(&client.refused("undo_change", json!({"id": id})), "Access denied");
        }
    }
    assert_eq!(scene.snapshot(""), before);
}

#[test]
fn changes_to_hidden_files_and_other_roots_are_not_shown() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    write(&mut client, "secret", "x");
    let id = ids(&mut client).swap_remove(0);
    assert_eq!(scene.serve(&["--deny", "secret"]).ok("list_changes", json!({})), "No changes");
    scene.run(&["history", "--deny", "secret", "--diff", &id]).failed(1);
    let mut stranger = Client::start(scene.command(&["$/outside"]), None);
    assert_contains(&stranger.refused("undo_change", json!({"id": id})), "There is no change");
}

#[test]
fn a_move_between_roots_is_undone_only_with_both() {
    let scene = Scene::new();
    let (source, destination) = (scene.put("f", "x"), scene.outside.join("f"));
    let arguments = json!({"source": source, "destination": destination});
    scene.serve(&["$/outside"]).ok("move_file", arguments);
    for alone in ["$/root", "$/outside"] {
        assert_contains(&scene.run(&["undo", "--dir", alone]).failed(1), "Allow both");
    }
    scene.run(&["undo", "--dir", "$/root", "--dir", "$/outside"]).ok();
    assert!(source.exists() && !destination.exists());
}

#[test]
fn a_change_that_waited_for_the_lock_sees_what_was_done_meanwhile() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.ok("create_directory", json!({"path": "d"}));
    write(&mut client, "d/f", "old");
    let lock = fs::File::open(store::history_of(&scene, &scene.root).join("ledger")).unwrap();
    lock.lock().unwrap();
    let id = client.begin("write_file", json!({"path": "d/f", "content": "new"}));
    // Lets the call reach the lock. If it has not, the outcome must be the same.
    std::thread::sleep(std::time::Duration::from_millis(200));
    fs::rename(scene.root.join("d"), scene.root.join("e")).unwrap();
    lock.unlock().unwrap();
    assert_starts(&client.finish(id).text, "Parent directory does not exist");
    assert_eq!(scene.text("e/f"), "old");
}

#[test]
fn the_changes_of_a_path_include_the_delete_of_a_directory_above_it() {
    let scene = Scene::new();
    scene.put("d/f.txt", "x");
    let mut client = scene.serve(&[]);
    client.ok("delete_file", json!({"path": "d", "recursive": true}));
    assert_contains(&client.ok("list_changes", json!({"path": "d/f.txt"})), "delete_file");
    assert_eq!(client.ok("list_changes", json!({"path": "e/f.txt"})), "No changes");
}
