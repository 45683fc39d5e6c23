//! Each limit, what happens past it, and how a call is stopped.

mod memory;

use std::fs::File;

use beneath_protocol::tools::SPECS;
use rustix::process::Signal;

use crate::harness::*;

/// Stops the worker, so that calls stay pending, and returns its pid.
pub fn stop_worker(client: &mut Client) -> u32 {
    client.ok("list_allowed_directories", json!({}));
    let worker = client.child("beneath-worker").unwrap();
    Client::signal(worker, Signal::STOP);
    worker
}

fn sparse(scene: &Scene, name: &str, size: u64) {
    File::create(scene.root.join(name)).unwrap().set_len(size).unwrap();
}

/// Begins a call that takes minutes, and asks for its progress.
fn begin_endless(scene: &Scene, client: &mut Client) -> u64 {
    sparse(scene, "vast", 1 << 40);
    let arguments = json!({"path": "vast", "hash": true});
    let meta = json!({"progressToken": "p"});
    client
        .send("tools/call", json!({"name": "get_file_info", "arguments": arguments, "_meta": meta}))
}

fn cancel(client: &mut Client, id: u64) {
    client.notify("notifications/cancelled", json!({"requestId": id}));
}

#[test]
fn a_line_over_64_mib_is_refused_under_the_id_at_its_end() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    client.write(br#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"write_file","#);
    client.write(br#""arguments":{"path":"a","content":""#);
    client.write(&vec![b'x'; 65 << 20]);
    client.write(b"\"}},\"id\":77}\n");
    assert_contains(&client.finish(77).text, "longer than 64 MiB");
    assert_starts(&client.refused("get_file_info", json!({"path": "a"})), "ENOENT");
}

#[test]
fn a_request_may_be_64_levels_deep_and_no_more() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    // The message, its params and its arguments are the first three levels.
    let nested = |levels| json!({"extra": (3..levels).fold(json!(0), |inner, _| json!([inner]))});
    client.ok("list_allowed_directories", nested(64));
    assert_contains(&client.refused("list_allowed_directories", nested(65)), "64 levels");
    let paths = "[".repeat(1000);
    assert_contains(&client.refused("read_multiple_files", json!({"paths": paths})), "64 levels");
}

#[test]
fn a_file_too_large_for_a_reply_is_refused_whole_and_can_be_paged() {
    let (scene, text) = (Scene::new(), format!("{}\n", "\"é".repeat(500)).repeat(3000));
    scene.put("big", &text);
    let mut client = scene.serve(&[]);
    assert_contains(&client.refused("read_text_file", json!({"path": "big"})), "startLine");

    let first = client.call("read_text_file", json!({"path": "big", "startLine": 1}));
    let next = first.text.lines().count() + 1;
    assert_contains(&first.notes[0], &format!("startLine {next}"));
    let rest = client.ok("read_text_file", json!({"path": "big", "startLine": next}));
    assert!(first.text + &rest == text);
    assert!((8 << 20..9 << 20).contains(&client.longest_line), "{}", client.longest_line);
}

#[test]
fn a_list_too_long_for_a_reply_is_cut_and_can_be_continued() {
    let scene = Scene::new();
    (0..200).for_each(|index| drop(scene.put(format!("{index:03}"), "")));
    let mut client = scene.serve(&["--max-reply", "5KB"]);
    let first = client.call("list_directory", json!({"path": "."}));
    let offset = first.text.lines().count();
    assert_contains(&first.notes[0], &format!("offset {offset}"));
    let rest = client.ok("list_directory", json!({"path": ".", "offset": offset}));
    assert_starts(&rest, &format!("[FILE] {offset:03}"));
}

#[test]
fn no_reply_passes_max_reply_whatever_the_tool_and_however_its_text_escapes() {
    for limit in [1000, 3000, 40_000] {
        let scene = Scene::new();
        let awkward = "\x01\"\\".repeat(80);
        let (deep, text) = ([&*awkward; 6].join("/"), format!("{awkward}\n").repeat(100));
        (0..40).for_each(|index| drop(scene.put(format!("{deep}/{index}{awkward}"), "")));
        scene.put("lines", &text);
        scene.put("small", &text[..limit / 3]);
        let mut client = scene.serve(&["--max-reply", &limit.to_string()]);

        let (new, uri) = (format!("{deep}/new"), scene.expand("file://$/root/small?"));
        let edits = json!([{"oldText": "\"", "newText": "\x02", "replaceAll": true}]);
        for (spec, path) in SPECS.iter().flat_map(|spec| {
            ["lines", "small", ".", &deep, &new].map(|path| (spec, path.to_owned()))
        }) {
            // With the arguments of every tool at once, each also has a note to make.
            let arguments = json!({
                "path": path, "paths": [path, "small", "small"], "content": text, "edits": edits,
                "source": path, "destination": new, "pattern": "**", "startLine": 1, &awkward: 1,
            });
            let params = json!({"name": spec.name, "arguments": arguments});
            client.emit(json!({"id": "i".repeat(250), "method": "tools/call", "params": params}));
            client.message();
            assert!(client.longest_line < limit, "{}: {}", spec.name, client.longest_line);
        }
        client.refused(&awkward, json!({}));
        client.refused("list_directory_with_sizes", json!({"path": ".", "sortBy": awkward}));
        for uri in [awkward, uri.clone(), uri.clone() + &text, uri.replace('?', "x?") + &text] {
            client.request("resources/read", json!({"uri": uri}));
        }
        assert!(client.longest_line < limit, "{} of {limit}", client.longest_line);
    }
}

#[test]
fn a_list_of_references_counts_towards_max_reply() {
    let scene = Scene::new();
    scene.put("a", "");
    let mut client = scene.serve(&["--max-reply", "4000"]);
    let unknown = "\x01".repeat(300);

    let arguments = json!({"paths": vec!["a"; 50], "mode": "reference", unknown: 1});
    let reply = client.call("read_multiple_files", arguments);

    assert_eq!(reply.result["structuredContent"]["files"][0]["path"], "a");
    assert!(client.longest_line < 4000, "{}", client.longest_line);
}

#[test]
fn what_is_cut_to_fit_a_reply_has_a_note() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--max-reply", "1000"]);
    let reply = client.call("write_file", json!({"path": "./".repeat(500) + "a", "content": "x"}));
    assert_starts(&reply.text, "Successfully wrote to ./");
    assert_contains(&reply.notes[0], "--max-reply");
}

#[test]
fn a_file_over_max_file_size_is_not_written_or_edited_but_is_read_copied_and_hashed() {
    let scene = Scene::new();
    scene.put("big", format!("first\n{}", "x".repeat(995)));
    let mut client = scene.serve(&["--max-file-size", "1KB"]);
    let edit = |path, new| json!({"path": path, "edits": [{"oldText": "first", "newText": new}]});

    client
        .ok("write_file", json!({"path": "full", "content": format!("first{}", "x".repeat(995))}));
    let before = scene.snapshot("");
    for (tool, arguments) in [
        ("write_file", json!({"path": "full", "content": "x".repeat(1001)})),
        ("append_file", json!({"path": "new", "content": "x".repeat(1001)})),
        ("edit_file", edit("big", "")),
        ("edit_file", edit("full", "longer")),
    ] {
        assert_contains(&client.refused(tool, arguments), "1000");
    }
    assert_eq!(scene.snapshot(""), before);

    assert_eq!(client.ok("read_text_file", json!({"path": "big", "head": 1})), "first");
    client.ok("copy_file", json!({"source": "big", "destination": "copy"}));
    assert_contains(&client.ok("get_file_info", json!({"path": "copy", "hash": true})), "sha256");
}

#[test]
fn by_default_a_file_over_64_mib_is_not_edited() {
    let scene = Scene::new();
    sparse(&scene, "big", (64 << 20) + 1);
    let arguments = json!({"path": "big", "edits": [{"oldText": "a", "newText": "b"}]});
    assert_contains(&scene.serve(&[]).refused("edit_file", arguments), "more than the 67108864");
}

#[test]
fn a_file_and_its_edits_may_not_pass_80_mib_together() {
    let scene = Scene::new();
    sparse(&scene, "big", 64 << 20);
    let edits = json!([{"oldText": "a", "newText": "b".repeat(16 << 20)}]);
    let error = scene.serve(&[]).refused("edit_file", json!({"path": "big", "edits": edits}));
    assert_contains(&error, "Send the edits in several calls");
}

#[test]
fn a_call_takes_10_000_paths_edits_or_patterns_and_no_more() {
    let scene = Scene::new();
    scene.put("a", "x");
    let mut client = scene.serve(&[]);
    let edit = json!({"oldText": "x", "newText": "x", "replaceAll": true, "wholeWord": true});
    for (tool, path, key, item) in [
        ("read_multiple_files", "a", "paths", json!("a")),
        ("edit_file", "a", "edits", edit),
        ("directory_tree", ".", "excludePatterns", json!("*.o")),
    ] {
        client.ok(tool, json!({"path": path, key: vec![&item; 10_000]}));
        let error = client.refused(tool, json!({"path": path, key: vec![&item; 10_001]}));
        assert_contains(&error, "more than 10,000");
    }
}

#[test]
fn a_glob_that_is_too_long_or_expands_too_far_is_refused() {
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    let search = |pattern: String| json!({"path": ".", "pattern": pattern});
    client.ok("search_files", search("a".repeat(4096)));
    assert_starts(&client.refused("search_files", search("a".repeat(4097))), "Glob too long");
    assert_starts(&client.refused("search_files", search("{a,b}".repeat(40))), "Glob too large");
}

#[test]
fn a_walk_goes_1024_levels_down_and_notes_the_rest() {
    let scene = Scene::new();
    for above in [1023, 1024] {
        scene.put("d/".repeat(above) + "found", "");
    }
    let reply = scene.serve(&[]).call("search_files", json!({"path": ".", "pattern": "**/found"}));
    assert_eq!(reply.text.lines().count(), 1);
    assert_contains(&reply.notes[0], "levels");
}

#[test]
fn the_oldest_changes_go_when_the_history_is_full() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--max-history", "1MB"]);
    for name in 0..12 {
        scene.put(format!("file{name}"), "x".repeat(200_000));
        client.ok("write_file", json!({"path": format!("file{name}"), "content": ""}));
    }
    let changes = client.ok("list_changes", json!({}));
    assert!(changes.contains("file11") && !changes.contains("file0"), "{changes}");
}

#[test]
fn a_long_call_reports_progress_and_is_stopped_at_its_deadline() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--timeout", "2s"]);
    let id = begin_endless(&scene, &mut client);
    assert_contains(&client.finish(id).text, "timed out after 2s");

    let reports: Vec<_> = client.notifications.iter().map(|notice| &notice["params"]).collect();
    assert!(!reports.is_empty() && reports.iter().all(|report| report["progressToken"] == "p"));
    assert!(reports.is_sorted_by(|one, next| one["progress"].as_f64() < next["progress"].as_f64()));
}

#[test]
fn a_worker_that_misses_its_deadline_is_replaced_and_the_write_is_not_replayed() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--timeout", "1s"]);
    let worker = stop_worker(&mut client);
    let error = client.refused("write_file", json!({"path": "a", "content": "x"}));
    assert_contains(&error, "outcome is unknown");
    assert_starts(&client.refused("read_text_file", json!({"path": "a"})), "ENOENT");
    assert_ne!(client.child("beneath-worker").unwrap(), worker);
}

#[test]
fn a_running_call_that_is_cancelled_makes_way_and_is_not_answered() {
    let scene = Scene::new();
    let mut client = scene.serve(&["--timeout", "1h"]);
    let id = begin_endless(&scene, &mut client);
    assert_eq!(client.message()["method"], "notifications/progress");
    let worker = client.child("beneath-worker");

    cancel(&mut client, id);
    let write = client.begin("create_directory", json!({"path": "after"}));

    let reply = std::iter::repeat_with(|| client.message()).find(|next| next["method"].is_null());
    assert_eq!(reply.unwrap()["id"], write);
    assert!(scene.exists("after"));
    assert_eq!(client.child("beneath-worker"), worker);
}

#[test]
fn reads_go_on_beside_a_long_one() {
    let scene = Scene::new();
    scene.put("a", "x");
    let mut client = scene.serve(&["--timeout", "1h"]);
    begin_endless(&scene, &mut client);
    assert_eq!(client.read("a"), "x");
}

#[test]
fn calls_past_the_64th_queue_and_a_cancellation_still_gets_through() {
    let scene = Scene::new();
    scene.put("a", "x");
    let mut client = scene.serve(&[]);
    let worker = stop_worker(&mut client);
    let reads: Vec<_> = (0..200).map(|_| client.begin("read_file", json!({"path": "a"}))).collect();
    let doomed = client.begin("write_file", json!({"path": "a", "content": "cancelled"}));

    cancel(&mut client, doomed);
    client.request("ping", json!({}));
    Client::signal(worker, Signal::CONT);

    assert!(reads.into_iter().all(|id| client.finish(id).text == "x"));
    assert_eq!(client.read("a"), "x");
    client.close_input();
    assert_eq!(client.exit_code(), Some(0));
}
