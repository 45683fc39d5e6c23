//! `create_directory`, `move_file`, `copy_file` and `delete_file`.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rustix::process::Signal;

use super::host::*;
use crate::harness::*;

fn ends(source: &str, destination: &str) -> Value {
    json!({"source": source, "destination": destination})
}

#[test]
fn create_directory_makes_parents_and_may_be_repeated() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    for _ in 0..2 {
        let text = client.ok("create_directory", json!({"path": "a/b"}));
        assert_eq!(text, "Successfully created directory a/b");
    }
    assert!(scene.root.join("a/b").is_dir());
    assert_eq!(client.ok("list_changes", json!({})).lines().count(), 1);
}

#[test]
fn create_directory_refuses_a_file_in_its_way() {
    let scene = Scene::new();
    scene.put("f", "x");
    let mut client = scene.serve(&[]);
    assert_starts(&client.refused("create_directory", json!({"path": "f"})), "EEXIST");
    assert_starts(&client.refused("create_directory", json!({"path": "f/d"})), "ENOTDIR");
}

#[test]
fn move_renames_without_copying() {
    let scene = Scene::new();
    let inode = scene.put("a", "x").metadata().unwrap().ino();
    assert_eq!(scene.serve(&[]).ok("move_file", ends("a", "b")), "Successfully moved a to b");
    assert_eq!(scene.root.join("b").metadata().unwrap().ino(), inode);
    assert!(!scene.exists("a"));
}

#[test]
fn a_move_that_permissions_refuse_names_the_end_at_fault() {
    let scene = Scene::new();
    scene.put("free", "x");
    scene.put("sealed/held", "x");
    scene.chmod("sealed", 0o555);
    let mut client = scene.serve(&[]);
    for (source, destination, at_fault) in
        [("free", "sealed/new", "sealed/new"), ("sealed/held", "new", "sealed/held")]
    {
        let denied = scene.expand(&format!("EACCES: permission denied: $/root/{at_fault}."));
        assert_starts(&client.refused("move_file", ends(source, destination)), &denied);
    }
}

#[test]
fn a_tree_with_a_closed_directory_is_moved_and_moved_back() {
    for mode in [0o000, 0o100, 0o600] {
        let scene = Scene::new();
        scene.put("t/closed/f", "x");
        scene.chmod("t/closed", mode);
        let mut client = scene.serve(&[]);
        client.ok("move_file", ends("t", "u"));
        assert!(scene.exists("u/closed") && !scene.exists("t"));
        client.ok("undo_change", json!({}));
        assert!(scene.exists("t/closed") && !scene.exists("u"));
    }
}

#[test]
fn move_and_copy_never_overwrite() {
    let scene = Scene::new();
    put_tree(&scene, "t");
    scene.put("f", "x");
    let (before, mut client) = (scene.snapshot(""), scene.serve(&[]));
    for tool in ["move_file", "copy_file"] {
        for taken in ["f", "t/plain.txt", "t/empty", "t/broken"] {
            assert_starts(&client.refused(tool, ends("f", taken)), "Destination already exists");
        }
        assert_contains(&client.refused(tool, ends("t", "t/bin/t")), "inside itself");
        assert_starts(&client.refused(tool, ends("f", "no/f")), "Parent directory");
        assert_starts(&client.refused(tool, ends("gone", "g")), "ENOENT");
    }
    assert_eq!(scene.snapshot(""), before);
}

#[test]
fn move_and_delete_act_on_a_link_itself() {
    let scene = Scene::new();
    let kept = scene.put(scene.outside.join("kept"), "x");
    scene.link("a", &scene.outside);
    let mut client = scene.serve(&[]);
    client.ok("move_file", ends("a", "b"));
    assert_eq!(fs::read_link(scene.root.join("b")).unwrap(), scene.outside);
    client.ok("delete_file", json!({"path": "b", "recursive": true}));
    assert!(kept.exists() && scene.snapshot("").is_empty());
}

#[test]
fn a_tree_moves_to_another_filesystem_and_back_by_undo() {
    let scene = Scene::new();
    let Some(other) = other_filesystem(&scene) else { return };
    put_tree(&scene, "t");
    let (before, to) = (scene.snapshot("t"), other.path().join("t"));
    let mut client = scene.serve(&[other.path().to_str().unwrap()]);
    let reply =
        client.call("move_file", json!({"source": scene.root.join("t"), "destination": to}));
    assert_contains(&reply.notes.concat(), "keeps modes but not times");
    assert_eq!((scene.snapshot(&to), scene.exists("t")), (before.clone(), false));
    client.ok("undo_change", json!({}));
    assert_eq!((scene.snapshot("t"), to.exists()), (before, false));
}

#[test]
fn a_move_by_copying_stops_if_the_source_changes_meanwhile() {
    let scene = Scene::new();
    let Some(other) = other_filesystem(&scene) else { return };
    let (staged, to) = (other.path().join(".beneath-staging-0"), other.path().join("t"));
    let mut client = scene.serve(&[other.path().to_str().unwrap(), "--no-history"]);
    let id = eventually("the worker is stopped in the middle of the copy", || {
        scene.put("t/large", vec![1; 32 << 20]);
        let id =
            client.begin("move_file", json!({"source": scene.root.join("t"), "destination": to}));
        eventually("the copy begins", || (staged.exists() || to.exists()).then_some(()));
        let worker = client.child("beneath-worker").unwrap();
        Client::signal(worker, Signal::STOP);
        let copying = staged.join("large").metadata().is_ok_and(|copy| copy.len() < 16 << 20);
        let written = copying.then(|| scene.put("t/late", "theirs"));
        Client::signal(worker, Signal::CONT);
        if written.is_none() {
            client.finish(id);
            fs::remove_dir_all(&to).unwrap();
        }
        written.and(Some(id))
    });
    assert_contains(&client.finish(id).text, "Another program changed");
    assert!(scene.exists("t/late") && scene.snapshot(other.path()).is_empty());
}

#[test]
fn a_move_by_copying_that_would_lose_a_fifo_is_refused() {
    let scene = Scene::new();
    let Some(other) = other_filesystem(&scene) else { return };
    let source = scene.dir("t");
    let pipe = fifo(&scene, "t/pipe");
    let mut client = scene.serve(&[other.path().to_str().unwrap()]);
    let arguments = json!({"source": source, "destination": other.path().join("t")});
    assert_contains(&client.refused("move_file", arguments), "FIFO");
    assert!(pipe.exists() && scene.snapshot(other.path()).is_empty());
}

#[test]
fn copy_of_a_tree_needs_recursive_and_keeps_bytes_modes_and_links() {
    let scene = Scene::new();
    put_tree(&scene, "t");
    let mut client = scene.serve(&[]);
    assert_contains(&client.refused("copy_file", ends("t", "u")), "without recursive");
    let reply =
        client.call("copy_file", json!({"source": "t", "destination": "u", "recursive": true}));
    assert_eq!((reply.text.as_str(), reply.notes.len()), ("Successfully copied t to u", 0));
    assert_eq!(scene.snapshot("u"), scene.snapshot("t"));
}

#[test]
fn copy_names_what_it_does_not_keep_and_can_be_undone() {
    let scene = Scene::new();
    fs::hard_link(scene.put("t/a", "x"), scene.root.join("t/b")).unwrap();
    fifo(&scene, "t/pipe");
    let mut client = scene.serve(&[]);
    let reply =
        client.call("copy_file", json!({"source": "t", "destination": "u", "recursive": true}));
    assert_contains(&reply.notes.concat(), "FIFOs, sockets and devices; hard links");
    client.ok("undo_change", json!({}));
    assert!(!scene.exists("u"));
}

#[test]
fn a_copy_that_fails_halfway_leaves_nothing() {
    let scene = Scene::new();
    put_tree(&scene, "t");
    scene.chmod(scene.put("t/unreadable", "x"), 0);
    let before = scene.snapshot("");
    let arguments = json!({"source": "t", "destination": "u", "recursive": true});
    assert_starts(&scene.serve(&[]).refused("copy_file", arguments), "EACCES");
    assert_eq!(scene.snapshot(""), before);
}

#[test]
fn delete_needs_recursive_only_for_a_directory_that_holds_something() {
    let scene = Scene::new();
    put_tree(&scene, "t");
    let mut client = scene.serve(&[]);
    assert_eq!(
        client.ok("delete_file", json!({"path": "t/empty"})),
        "Successfully deleted t/empty"
    );
    assert_starts(&client.refused("delete_file", json!({"path": "t"})), "ENOTEMPTY");
    client.ok("delete_file", json!({"path": "t", "recursive": true}));
    assert!(scene.snapshot("").is_empty());
}

#[test]
fn a_delete_that_would_stop_halfway_changes_nothing() {
    let scene = Scene::new();
    put_tree(&scene, "t");
    scene.chmod("t/bin", 0o555);
    let (before, mut client) = (scene.snapshot(""), scene.serve(&[]));
    for permanent in [false, true] {
        let arguments = json!({"path": "t", "recursive": true, "permanent": permanent});
        assert_contains(&client.refused("delete_file", arguments), "t/bin would stop this halfway");
    }
    assert_eq!(scene.snapshot(""), before);
}

#[test]
fn an_allowed_directory_is_neither_moved_nor_deleted() {
    let scene = Scene::new();
    let inner = scene.dir("a/inner");
    let mut client = Client::start(scene.command(&["$/root", "$/root/a/inner"]), None);
    for path in [".", "a", "a/inner"] {
        let refusal = client.refused("delete_file", json!({"path": path, "recursive": true}));
        assert_contains(&refusal, "an allowed directory");
    }
    assert_contains(&client.refused("move_file", ends("a", "b")), "an allowed directory");
    assert!(inner.exists());
}
