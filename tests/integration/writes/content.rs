//! `write_file` and `append_file`.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::host::*;
use crate::harness::*;

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn overwrite(scene: &Scene, options: &[&str]) {
    scene.serve(options).ok("write_file", json!({"path": "f", "content": "new"}));
    assert_eq!(scene.text("f"), "new");
}

#[test]
fn write_stores_exactly_what_it_is_given() {
    let (scene, content) = (Scene::new(), "\u{feff}é\r\n\0no final newline");
    let text = scene.serve(&[]).ok("write_file", json!({"path": "f", "content": content}));
    assert_eq!(text, "Successfully wrote to f");
    assert_eq!((scene.text("f").as_str(), scene.snapshot("").len()), (content, 1));
}

#[test]
fn write_encodes_as_asked_or_refuses() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.ok("write_file", json!({"path": "a", "content": "é", "encoding": "latin1"}));
    client.ok("write_file", json!({"path": "b", "content": "AP8=", "encoding": "base64"}));
    client.refused("write_file", json!({"path": "a", "content": "日", "encoding": "latin1"}));
    assert_eq!(fs::read(scene.root.join("a")).unwrap(), [0xe9]);
    assert_eq!(fs::read(scene.root.join("b")).unwrap(), [0, 255]);
}

#[test]
fn write_makes_parents_only_when_asked() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    let refusal = client.refused("write_file", json!({"path": "a/b/f", "content": "x"}));
    assert_contains(&refusal, "createParents");
    assert!(!scene.exists("a"));
    client.ok("write_file", json!({"path": "a/b/f", "content": "x", "createParents": true}));
    assert_eq!(scene.text("a/b/f"), "x");
}

#[test]
fn write_with_an_expected_hash_needs_that_content() {
    let scene = Scene::new();
    scene.put("f", "abc");
    let mut client = scene.serve(&[]);
    let write = |path, hash| json!({"path": path, "content": "new", "expectedHash": hash});
    assert_contains(&client.refused("write_file", write("f", "abc")), "64 hexadecimal");
    assert_starts(&client.refused("write_file", write("gone", SHA256_OF_ABC)), "ENOENT");
    client.ok("write_file", write("f", SHA256_OF_ABC));
    assert_contains(&client.refused("write_file", write("f", SHA256_OF_ABC)), "has changed");
}

#[test]
fn overwrite_is_a_rename_that_keeps_the_mode() {
    let scene = Scene::new();
    for mode in [0o600, 0o777, 0o664] {
        let path = scene.put("f", "old content");
        scene.chmod("f", mode);
        let reader = fs::File::open(&path).unwrap();
        overwrite(&scene, &[]);
        assert_eq!(path.metadata().unwrap().mode() & 0o7777, mode);
        assert_eq!(std::io::read_to_string(reader).unwrap(), "old content");
    }
}

#[test]
fn overwrite_says_when_the_kernel_drops_setuid() {
    let scene = Scene::new();
    scene.chmod(scene.put("f", "old"), 0o4755);
    let reply = scene.serve(&[]).call("write_file", json!({"path": "f", "content": "new"}));
    assert_contains(&reply.notes.concat(), "setuid");
}

#[test]
fn overwrite_keeps_hard_links() {
    let scene = Scene::new();
    fs::hard_link(scene.put("f", "old content"), scene.root.join("twin")).unwrap();
    overwrite(&scene, &[]);
    assert_eq!(scene.text("twin"), "new");
}

#[test]
fn strict_refuses_to_write_a_hard_linked_file() {
    let scene = Scene::ordinary();
    fs::hard_link(scene.put("f", "old"), scene.outside.join("twin")).unwrap();
    if has_namespaces() {
        let mut client = scene.serve(&["--strict"]);
        for tool in ["write_file", "append_file"] {
            let refusal = client.refused(tool, json!({"path": "f", "content": "new"}));
            assert_contains(&refusal, "other hard links");
        }
        assert_eq!(scene.text("f"), "old");
    }
}

#[test]
fn overwrite_and_undo_keep_acls_and_attributes() {
    // The kernel's form of user::rw- user:4242:r-- group::r-- mask::r-- other::---.
    let rule = |tag: u16, rights: u16, id: u32| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let rules =
        [rule(1, 6, !0), rule(2, 4, 4242), rule(4, 4, !0), rule(16, 4, !0), rule(32, 0, !0)];
    let acl = [vec![2, 0, 0, 0], rules.concat()].concat();
    for (name, value) in [("user.tag", &b"red"[..]), ("system.posix_acl_access", &acl)] {
        for options in [&[][..], &["--strict"]] {
            let scene = Scene::ordinary();
            let path = scene.put("f", "old content");
            if set_attribute(&path, name, value) && (options.is_empty() || has_namespaces()) {
                overwrite(&scene, options);
                scene.run(&[&["undo"], options].concat()).ok();
                assert_eq!(attribute(&path, name).as_deref(), Some(value));
                assert_eq!(scene.text("f"), "old content");
            }
        }
    }
}

#[test]
fn overwrite_keeps_another_users_ownership() {
    let scene = Scene::new();
    let path = scene.put("f", "old content");
    scene.chmod("f", 0o666);
    if give_away(&path) {
        overwrite(&scene, &[]);
        let metadata = path.metadata().unwrap();
        assert_eq!((metadata.uid(), metadata.gid()), (4242, 4242));
    }
}

#[test]
fn a_writable_file_in_a_read_only_directory_is_written() {
    let scene = Scene::new();
    scene.put("f", "old content");
    scene.chmod("", 0o555);
    overwrite(&scene, &[]);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let scene = Scene::new();
    scene.chmod(scene.put("f", "old"), 0o444);
    let mut client = scene.serve(&[]);
    for tool in ["write_file", "append_file"] {
        assert_starts(&client.refused(tool, json!({"path": "f", "content": "new"})), "EACCES");
    }
    assert_eq!(scene.text("f"), "old");
    assert_eq!(client.ok("list_changes", json!({})), "No changes");
}

#[test]
fn write_goes_through_a_link_and_leaves_it() {
    let scene = Scene::new();
    scene.put("real", "old");
    let link = scene.link("f", "real");
    overwrite(&scene, &[]);
    assert!(link.is_symlink());
}

#[test]
fn only_regular_files_are_written() {
    let scene = Scene::new();
    scene.dir("directory");
    fifo(&scene, "fifo");
    let mut client = scene.serve(&[]);
    for tool in ["write_file", "append_file"] {
        for path in ["directory", "fifo"] {
            let refusal = client.refused(tool, json!({"path": path, "content": "x"}));
            assert_contains(&refusal, "not a regular file");
        }
    }
}

#[test]
fn the_longest_name_can_be_written_twice() {
    let (scene, name) = (Scene::new(), "n".repeat(255));
    let mut client = scene.serve(&[]);
    for content in ["first", "second"] {
        client.ok("write_file", json!({"path": name, "content": content}));
    }
    assert_eq!(scene.text(name), "second");
}

#[test]
fn append_makes_a_file_and_then_adds_to_it() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    for content in ["one\n", "", "two"] {
        let text = client.ok("append_file", json!({"path": "log", "content": content}));
        assert_eq!(text, "Successfully appended to log");
    }
    assert_eq!(scene.text("log"), "one\ntwo");
}

#[test]
fn append_writes_in_the_files_encoding() {
    let scene = Scene::new();
    let path = scene.put("f", b"\xff\xfea\0");
    scene.serve(&[]).ok("append_file", json!({"path": "f", "content": "é"}));
    assert_eq!(fs::read(path).unwrap(), b"\xff\xfea\0\xe9\0");
}
