//! The tools that read one file or several, and files as resources.

use std::fs::File;
use std::time::{Duration, SystemTime};

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::harness::*;

fn read(client: &mut Client, mut arguments: Value) -> Reply {
    arguments["path"] = "a.txt".into();
    client.call("read_text_file", arguments)
}

fn resource(client: &mut Client, scene: &Scene, uri: &str) -> Value {
    client.request("resources/read", json!({"uri": scene.expand(uri)}))
}

#[test]
fn utf8_comes_back_byte_for_byte_under_both_names() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    for text in ["", "a\r\nb\rc\n", "\u{feff}é😀", "\"\\\t\x1b\u{2028}"] {
        scene.put("a.txt", text);
        for tool in ["read_text_file", "read_file"] {
            let reply = client.call(tool, json!({"path": "a.txt"}));
            assert_eq!((&*reply.text, reply.notes.len()), (text, 0));
            assert_eq!(reply.result["structuredContent"], json!({"content": text}));
        }
    }
}

#[test]
fn a_part_is_chosen_by_head_tail_or_lines() {
    let scene = Scene::new();
    scene.put("a.txt", "one\r\ntwo\r\nthree\r\n");
    let mut client = scene.serve(&[]);
    for (arguments, text) in [
        (json!({"head": 2}), "one\ntwo"),
        (json!({"head": 0}), ""),
        (json!({"tail": 2, "lineNumbers": true}), "2: two\n3: three"),
        (json!({"tail": u64::MAX}), "one\ntwo\nthree"),
        (json!({"startLine": 2, "endLine": 2}), "two\r\n"),
        (json!({"startLine": 3, "endLine": 99, "lineNumbers": true}), "3: three\r\n"),
    ] {
        let reply = read(&mut client, arguments);
        assert_eq!((&*reply.text, reply.notes.len()), (text, 0));
    }
}

#[test]
fn a_range_that_makes_no_sense_is_explained() {
    let scene = Scene::new();
    scene.put("a.txt", "one\ntwo");
    let mut client = scene.serve(&[]);
    assert_starts(&read(&mut client, json!({"head": 1, "tail": 1})).text, "Cannot specify both");
    assert_contains(&read(&mut client, json!({"startLine": 2, "endLine": 1})).text, "is before");
    let past = read(&mut client, json!({"startLine": u64::MAX}));
    assert_contains(&past.notes[0], "the line count is 2");
}

#[test]
fn max_bytes_cuts_at_a_line_and_says_where_to_go_on() {
    let scene = Scene::new();
    scene.put("a.txt", "one\ntwo\nthree\n");
    let reply = read(&mut scene.serve(&[]), json!({"maxBytes": 10}));
    assert_eq!(reply.text, "one\ntwo\n");
    assert_contains(&reply.notes[0], "startLine 3");
}

#[test]
fn other_encodings_are_decoded_and_named() {
    let (scene, text) = (Scene::new(), "Le café est très bon à Noël.\n");
    let mut client = scene.serve(&[]);
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = text.chars().map(|character| character as u8).collect::<Vec<_>>();
    for (bytes, name) in [(utf16, "UTF-16LE"), (latin, "windows-1252")] {
        scene.put("a.txt", bytes);
        for arguments in [json!({}), json!({"startLine": 1})] {
            let reply = read(&mut client, arguments);
            assert_eq!(reply.text, text);
            assert_contains(&reply.notes[0], name);
        }
    }
    assert_starts(&read(&mut client, json!({"encoding": "windows-1251"})).text, "Le cafй");
    assert_starts(&read(&mut client, json!({"encoding": "morse"})).text, "Unknown encoding");
}

#[test]
fn a_binary_file_is_pointed_to_read_media_file() {
    let scene = Scene::new();
    scene.put("a.txt", b"\x89PNG\r\n\x1a\n\0\0");
    let reply = read(&mut scene.serve(&[]), json!({}));
    assert!(reply.failed);
    assert_contains(&reply.text, "read_media_file");
}

#[test]
fn what_is_not_a_file_is_refused_without_a_hang() {
    let scene = Scene::new();
    scene.dir("directory");
    scene.link("loop", "loop");
    mkfifoat(CWD, scene.root.join("fifo"), Mode::RWXU).unwrap();
    let mut client = scene.serve(&[]);
    for (path, start) in
        [("directory", "EISDIR"), ("loop", "ELOOP"), ("fifo", "Refusing to"), ("none", "ENOENT")]
    {
        for tool in ["read_text_file", "read_media_file"] {
            assert_starts(&client.refused(tool, json!({"path": path})), start);
        }
    }
}

#[test]
fn media_is_an_image_a_sound_or_a_blob_by_its_extension() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    let uri = scene.expand("file://$/root/a%20%23.bin");
    let blob = json!({"uri": uri, "mimeType": "application/octet-stream", "blob": "AP8="});
    for (name, block) in [
        ("a.PNG", json!({"type": "image", "data": "AP8=", "mimeType": "image/png"})),
        ("a.mp3", json!({"type": "audio", "data": "AP8=", "mimeType": "audio/mpeg"})),
        ("a #.bin", json!({"type": "resource", "resource": blob})),
    ] {
        scene.put(name, [0, 255]);
        let result = client.call("read_media_file", json!({"path": name})).result;
        assert_eq!(result["content"], json!([block]));
        assert_eq!(result["structuredContent"]["content"], json!([block]));
    }
}

#[test]
fn media_that_fits_only_once_has_no_structured_copy() {
    let scene = Scene::new();
    scene.put("a.png", vec![0; 4 << 20]);
    let result = scene.serve(&[]).call("read_media_file", json!({"path": "a.png"})).result;
    assert_eq!(result["content"][0]["data"].as_str().unwrap().len(), 5_592_408);
    assert!(result.get("structuredContent").is_none());
}

#[test]
fn several_files_are_read_in_order_past_those_that_fail() {
    let scene = Scene::new();
    scene.put("a", "one\n");
    scene.put("b", b"\xff\xfe2\0");
    let arguments = json!({"paths": ["b", "none", "../outside", "a"], "lineNumbers": true});
    let reply = scene.serve(&[]).call("read_multiple_files", arguments);

    let parts: Vec<_> = reply.text.split("\n---\n").collect();
    assert_eq!((parts[0], parts[3]), ("b:\n1: 2\n", "a:\n1: one\n\n"));
    assert_starts(parts[1], "none: Error - ENOENT");
    assert_starts(parts[2], "../outside: Error - Access denied");
    assert_starts(&reply.notes[0], "b: The file's encoding");
}

#[test]
fn a_file_too_large_to_join_the_others_is_left_out_with_a_note() {
    let scene = Scene::new();
    scene.put("big", "x".repeat(10_000));
    scene.put("small", "y");
    let mut client = scene.serve(&["--max-reply", "10KB"]);
    let reply = client.call("read_multiple_files", json!({"paths": ["big", "small"]}));
    assert!(reply.text.ends_with("small:\ny\n"), "{reply:?}");
    assert_starts(&reply.notes[0], "big: Left out");
}

#[test]
fn file_info_gives_size_type_mode_and_on_request_a_hash() {
    let scene = Scene::new();
    scene.put("a", "abc");
    scene.chmod("a", 0o640);
    let mut client = scene.serve(&[]);

    let plain = client.ok("get_file_info", json!({"path": "a"}));
    assert_starts(&plain, "size: 3\ncreated: ");
    assert!(plain.ends_with("isDirectory: false\nisFile: true\npermissions: 640\nhardLinks: 1"));
    let hashed = client.ok("get_file_info", json!({"path": "a", "hash": true}));
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(hashed, format!("{plain}\nsha256: {sha256}"));

    let directory = client.call("get_file_info", json!({"path": ".", "hash": true}));
    assert_contains(&directory.text, "isDirectory: true");
    assert_eq!(directory.notes, ["Only a regular file has a hash."]);
}

/// The expected times are what Node 24 prints.
#[test]
fn file_info_shows_times_in_the_users_zone() {
    if !std::path::Path::new("/usr/share/zoneinfo/Asia/Kolkata").exists() {
        return skip("there is no time zone database");
    }
    let scene = Scene::new();
    let time = SystemTime::UNIX_EPOCH + Duration::from_micros(1_784_116_799_999_600);
    File::create(scene.root.join("a")).unwrap().set_modified(time).unwrap();
    for (zone, shown) in [
        ("UTC", "Wed Jul 15 2026 12:00:00 GMT+0000 (Coordinated Universal Time)"),
        ("America/New_York", "Wed Jul 15 2026 08:00:00 GMT-0400 (Eastern Daylight Time)"),
        ("America/St_Johns", "Wed Jul 15 2026 09:30:00 GMT-0230 (Newfoundland Daylight Time)"),
        (":Asia/Kolkata", "Wed Jul 15 2026 17:30:00 GMT+0530 (India Standard Time)"),
        ("Pacific/Auckland", "Thu Jul 16 2026 00:00:00 GMT+1200 (New Zealand Standard Time)"),
        ("Etc/GMT+5", "Wed Jul 15 2026 07:00:00 GMT-0500 (GMT-05:00)"),
    ] {
        let mut command =
            scene.command(&["call", "get_file_info", r#"{"path":"a"}"#, "--dir", "."]);
        assert_contains(&Run::of(command.env("TZ", zone)).ok(), &format!("modified: {shown}\n"));
    }
}

#[test]
fn the_allowed_directories_are_listed_with_the_read_only_ones() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--read-only-dir", "$/outside"]);
    let text = client.ok("list_allowed_directories", json!({}));
    let (allowed, read_only) = text.split_once("\n\nRead-only directories").unwrap();
    assert_starts(allowed, &scene.expand("Allowed directories:\n$/root"));
    assert!(read_only.ends_with(&scene.expand(":\n  $/outside")), "{read_only}");
}

#[test]
fn a_resource_is_text_where_it_can_be_and_base64_where_not() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    let templates = client.request("resources/templates/list", json!({}));
    assert_eq!(templates["result"]["resourceTemplates"][0]["uriTemplate"], "file://{+path}");

    for (name, bytes, uri, mime, key, value) in [
        ("é #.md", &b"hi"[..], "file://$/root/%C3%A9%20%23.md", "text/markdown", "text", "hi"),
        ("a", b"\xef\xbb\xbfhi", "file://localhost$/root/d/../a#top", "text/plain", "text", "hi"),
        ("a.png", b"hi", "file://$/root/a.png", "image/png", "blob", "aGk="),
        ("b", b"\0\xff", "file://$/root/b", "application/octet-stream", "blob", "AP8="),
    ] {
        scene.put(name, bytes);
        let expected = json!([{"uri": scene.expand(uri), "mimeType": mime, key: value}]);
        assert_eq!(resource(&mut client, &scene, uri)["result"]["contents"], expected);
    }
}

#[test]
fn a_resource_that_is_missing_outside_or_misspelt_is_an_error() {
    let scene = Scene::new();
    scene.link("link", scene.put(scene.outside.join("a"), "secret"));
    let mut client = scene.serve(&[]);
    for (uri, start) in [
        ("file://$/root/none", "ENOENT"),
        ("file://$/root/link", "Access denied"),
        ("file://$/root/%2e%2e/outside/a", "Access denied"),
        ("file://$/root/a%00", "Access denied"),
        ("file://$/root/..%2Foutside%2Fa", "Invalid file URI"),
        ("file://elsewhere$/root/a", "Invalid file URI"),
        ("$/root/a", "Invalid file URI"),
    ] {
        let reply = resource(&mut client, &scene, uri);
        assert_starts(reply["error"]["message"].as_str().unwrap(), start);
    }
}
