//! `diff_files`.

use std::process::Command;

use super::rows;
use crate::harness::*;

fn diff(scene: &Scene, client: &mut Client, [left, right]: [&[u8]; 2]) -> Reply {
    scene.put("left", left);
    scene.put("right", right);
    client.call("diff_files", json!({"left": "left", "right": "right"}))
}

#[test]
fn a_diff_has_three_lines_of_context() {
    let scene = Scene::new();

    let reply = diff(&scene, &mut scene.serve(&[]), [b"1\n2\n3\n4\n5\n", b"1\n2\n3\n4\nv\n"]);

    let expected = ["--- left", "+++ right", "@@ -2,4 +2,4 @@", " 2", " 3", " 4", "-5", "+v"];
    assert_eq!(rows(&scene, &reply.text), expected);
}

#[test]
fn patch_turns_left_into_right() {
    let texts =
        ["", "a\nb\nc\n", "a\nB\nc", "a\r\nb\r\nc\r\n", "a\r\nB\r\nc", "\u{feff}a\n\n-- b\n"];
    let scene = Scene::new();
    let mut client = scene.serve(&[]);

    for (number, (left, right)) in texts.iter().flat_map(|l| texts.map(|r| (*l, r))).enumerate() {
        if left == right {
            continue;
        }
        scene.put("the left", left);
        scene.put("right", right);
        let arguments = json!({"left": "the left", "right": "right", "context": number % 4});
        scene.put("diff", client.ok("diff_files", arguments));
        let mut patch = Command::new("patch");
        let Ok(patched) = patch.args(["the left", "diff"]).current_dir(&scene.root).output() else {
            return skip("there is no patch");
        };

        assert!(patched.status.success(), "{patched:?}");
        assert_eq!(scene.text("the left"), right);
    }
}

#[test]
fn equal_binary_and_recoded_files_are_told_apart() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);

    let equal = diff(&scene, &mut client, [b"a\0", b"a\0"]);
    let binary = diff(&scene, &mut client, [b"a\0", b"a"]);
    let recoded = diff(&scene, &mut client, [b"\xff\xfea\0", b"a"]);

    assert_eq!(equal.text, "No differences: the files are identical");
    assert_eq!(rows(&scene, &binary.text), ["Binary files left and right differ"]);
    assert_eq!(recoded.text, "No differences in the text, but the files' bytes differ");
    assert_contains(&recoded.notes[0], "left was read as UTF-16LE");
}

#[test]
fn a_long_diff_is_cut_with_a_note() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--max-reply", "8KiB"]);

    let reply = diff(&scene, &mut client, [b"", "\"line\"\n".repeat(5000).as_bytes()]);

    assert_contains(&reply.text, "@@ -0,0 +1,5000 @@\n+\"line\"\n");
    assert_contains(&reply.notes[0], "too long for one reply");
    assert!(client.longest_line <= 8 << 10);
}

#[test]
fn either_side_must_be_an_allowed_file_within_the_limit() {
    let scene = Scene::new();
    for name in ["small", "a.key", "../outside/file"] {
        scene.put(name, "x");
    }
    scene.put("large", [b'x'; 2000]);
    let mut client = scene.serve(&["--deny", "*.key", "--max-file-size", "1KiB"]);

    for (path, cause) in [
        ("a.key", "Access denied - "),
        ("../outside/file", "Access denied - "),
        ("missing", "ENOENT: "),
        (".", "not a regular file"),
        ("large", "--max-file-size"),
    ] {
        for (left, right) in [(path, "small"), ("small", path)] {
            assert_contains(
                &client.refused("diff_files", json!({"left": left, "right": right})),
                cause,
            );
        }
    }
}
