//! `list_directory`, `list_directory_with_sizes` and `directory_tree`.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags, mkdirat, openat};

use crate::harness::*;

/// A scene with an empty file of each name.
pub fn scene_of(names: &[&str]) -> Scene {
    let scene = Scene::new();
    for name in names {
        scene.put(name, "");
    }
    scene
}

/// Follows the notes from page to page, and returns each page's text.
pub fn pages(client: &mut Client, tool: &str, mut arguments: Value) -> Vec<String> {
    let mut texts = Vec::new();
    loop {
        let Reply { failed, text, notes, .. } = client.call(tool, arguments.clone());
        assert!(!failed, "{text}");
        texts.push(text);
        let Some((_, next)) = notes.last().and_then(|note| note.split_once("again with offset "))
        else {
            return texts;
        };
        arguments["offset"] = next.trim_end_matches('.').parse::<u64>().unwrap().into();
    }
}

/// Makes `d/d/…`, by fd since the path may be too long, with a file `leaf` at each level.
pub fn dig(scene: &Scene, levels: usize) {
    let mut dir: OwnedFd = std::fs::File::open(&scene.root).unwrap().into();
    for _ in 0..levels {
        let leaf = openat(&dir, "leaf", OFlags::CREATE | OFlags::WRONLY, Mode::RWXU).unwrap();
        rustix::io::write(leaf, b"needle\n").unwrap();
        mkdirat(&dir, "d", Mode::RWXU).unwrap();
        dir = openat(&dir, "d", OFlags::RDONLY, Mode::empty()).unwrap();
    }
}

#[test]
fn a_listing_marks_entries_in_byte_order() {
    let scene = scene_of(&["b", "B/inner", ".hidden"]);
    scene.link("link", "B");

    let text = scene.serve(&[]).ok("list_directory", json!({"path": "."}));

    assert_eq!(text, "[FILE] .hidden\n[DIR] B\n[FILE] b\n[FILE] link");
}

#[test]
fn names_with_a_long_common_start_are_in_order_too() {
    let names: Vec<_> = (10..99).map(|number| format!("a rather long start {number}")).collect();
    let scene = scene_of(&names.iter().map(String::as_str).collect::<Vec<_>>());

    let text = scene.serve(&[]).ok("list_directory", json!({"path": "."}));

    assert_eq!(text.replace("[FILE] ", ""), names.join("\n"));
}

#[test]
fn a_name_cannot_forge_a_row() {
    let scene = scene_of(&["a\n[DIR] b"]);
    scene.put(OsStr::from_bytes(b"caf\xe9"), "");

    let text = scene.serve(&[]).ok("list_directory", json!({"path": "."}));

    assert_eq!(text.to_lowercase(), "[file] a\\x0a[dir] b\n[file] caf\\xe9");
}

#[test]
fn listing_a_file_or_an_outside_directory_is_refused() {
    let scene = scene_of(&["file"]);
    let mut client = scene.serve(&[]);

    for tool in ["list_directory", "list_directory_with_sizes", "directory_tree"] {
        assert_starts(&client.refused(tool, json!({"path": "file"})), "ENOTDIR: ");
        assert_starts(&client.refused(tool, json!({"path": scene.outside})), "Access denied - ");
    }
}

#[test]
fn a_listing_is_paged_by_offset_and_limit() {
    let scene = scene_of(&["a", "b", "c", "d", "e"]);
    let mut client = scene.serve(&[]);

    let texts = pages(&mut client, "list_directory", json!({"path": ".", "limit": 2}));
    let past = client.call("list_directory", json!({"path": ".", "offset": 9}));

    assert_eq!(texts, ["[FILE] a\n[FILE] b", "[FILE] c\n[FILE] d", "[FILE] e"]);
    assert_eq!(past.text, "");
    assert_eq!(past.notes, ["Offset 9 is past the end: there are 5 entries."]);
}

#[test]
fn listings_cut_at_the_reply_limit_lose_no_entry() {
    let names: Vec<_> = (0..300).map(|number| format!("\"{number:03}\"")).collect();
    let scene = scene_of(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let mut client = scene.serve(&["--max-reply", "8KiB"]);

    for tool in ["list_directory", "list_directory_with_sizes"] {
        let texts = pages(&mut client, tool, json!({"path": "."}));

        let rows = texts.iter().flat_map(|text| text.lines());
        let listed: Vec<_> = rows.filter_map(|row| row.strip_prefix("[FILE] ")?.get(..5)).collect();
        assert!(texts.len() > 1);
        assert_eq!(listed, names);
    }
    assert!(client.longest_line <= 8 << 10);
}

#[test]
fn sizes_come_with_totals_and_either_order() {
    let scene = scene_of(&["Dir/inner"]);
    scene.put("a", "12345");
    scene.put("z", [0; 1536]);
    let mut client = scene.serve(&[]);
    let a = format!("[FILE] {:30} {:>10}", "a", "5 B");
    let dir = format!("[DIR] {:30} ", "Dir");
    let z = format!("[FILE] {:30} {:>10}", "z", "1.50 KB");
    let totals = "Total: 2 files, 1 directories\nCombined size: 1.50 KB";

    let by_name = client.ok("list_directory_with_sizes", json!({"path": "."}));
    let by_size = client.ok("list_directory_with_sizes", json!({"path": ".", "sortBy": "size"}));
    let one = client.ok("list_directory_with_sizes", json!({"path": ".", "limit": 1}));

    assert_eq!(by_name, format!("{a}\n{dir}\n{z}\n\n{totals}"));
    assert!(by_size.find(&z).unwrap() < by_size.find(&a).unwrap());
    assert_eq!(one, format!("{a}\n\n{totals}"));
}

#[test]
fn the_size_of_an_outside_target_is_not_told() {
    let scene = Scene::new();
    scene.link("link", scene.put(scene.outside.join("secret"), [0; 777]));

    let text = scene.serve(&[]).ok("list_directory_with_sizes", json!({"path": "."}));

    assert_contains(&text, "Combined size: 0 B (excludes 1 file of unknown size)");
}

#[test]
fn a_tree_is_laid_out_as_json_stringify_would() {
    let scene = scene_of(&["a/\"b\"", "c"]);
    scene.dir("a/empty");
    let children = json!([
        {"name": "\"b\"", "type": "file"},
        {"name": "empty", "type": "directory", "children": []},
    ]);
    let expected = json!([
        {"name": "a", "type": "directory", "children": children},
        {"name": "c", "type": "file"},
    ]);

    let text = scene.serve(&[]).ok("directory_tree", json!({"path": "."}));

    assert_eq!(text, format!("{expected:#}"));
}

#[test]
fn a_text_tree_obeys_depth_excludes_and_git() {
    let scene = scene_of(&[".git/HEAD", "a/b/c", "a/skip/d", "a/e", "target/f"]);
    scene.put(".gitignore", "target\n");
    scene.link("link", "a");
    let mut client = scene.serve(&[]);

    let all = client.ok("directory_tree", json!({"path": "a", "format": "text"}));
    let some = client.ok(
        "directory_tree",
        json!({
            "path": ".", "format": "text", "depth": 2,
            "excludePatterns": ["skip"], "respectGitignore": true,
        }),
    );

    assert_eq!(all, "b/\n  c\ne\nskip/\n  d");
    assert_eq!(some, ".gitignore\na/\n  b/\n  e\nlink");
}

#[test]
fn a_tree_cut_at_the_reply_limit_is_still_json_and_says_where() {
    let scene = Scene::new();
    for number in 0..400 {
        scene.put(format!("dir{:02}/sub/file{number:03}", number / 10), "");
    }
    let mut client = scene.serve(&["--max-reply", "8KiB"]);

    let [json, text] = ["json", "text"]
        .map(|format| client.call("directory_tree", json!({"path": ".", "format": format})));

    assert_eq!(serde_json::from_str::<Value>(&json.text).unwrap()[0]["name"], "dir00");
    assert_starts(&text.text, "dir00/\n  sub/\n    file000\n");
    for reply in [json, text] {
        assert_starts(&reply.notes[0], "The reply is full, so the tree stops before dir");
    }
    assert!(client.longest_line <= 8 << 10);
}

#[test]
fn a_tree_goes_on_past_an_unreadable_directory() {
    let scene = Scene::ordinary();
    scene.put("locked/inner", "");
    scene.put("open/inner", "");
    let mut client = scene.serve(&[]);
    scene.chmod("locked", 0);

    let reply = client.call("directory_tree", json!({"path": ".", "format": "text"}));

    assert_eq!(reply.text, "locked/\nopen/\n  inner");
    assert_starts(&reply.notes[0], "A directory was skipped. EACCES: ");
    assert_contains(&reply.notes[0], "/locked");
    assert_starts(&client.refused("list_directory", json!({"path": "locked"})), "EACCES: ");
}

#[test]
fn a_tree_stops_at_1024_levels_with_a_note() {
    let scene = Scene::new();
    dig(&scene, 1030);

    let reply = scene.serve(&[]).call("directory_tree", json!({"path": ".", "format": "text"}));

    assert_eq!(reply.text.matches("leaf").count(), 1024);
    assert_eq!(reply.notes, ["Whatever lies more than 1024 levels down was left out."]);
}

#[test]
fn denied_names_leave_no_trace() {
    let scene = Scene::new();
    scene.put("a/open", "needle");
    let calls = [
        ("list_directory", json!({"path": "a", "limit": 1})),
        ("list_directory_with_sizes", json!({"path": "a"})),
        ("directory_tree", json!({"path": "."})),
        ("search_files", json!({"path": ".", "pattern": "**"})),
        ("search_files", json!({"path": ".", "pattern": "*.key"})),
        ("grep_files", json!({"pattern": "needle"})),
    ];
    let mut client = scene.serve(&["--deny", "*.key", "--deny", "vault", "--deny", ".gitignore"]);
    let mut ask = || calls.clone().map(|(tool, arguments)| client.call(tool, arguments));
    let before = ask();

    scene.put("a/text.key", "needle");
    scene.put("a/binary.key", "needle\0");
    scene.put("a/vault/inner", "needle");
    scene.put("a/.gitignore", "open");
    scene.link("a/link.key", "open");

    assert_eq!(ask(), before);
    assert!(before.iter().all(|reply| !reply.failed));
}
