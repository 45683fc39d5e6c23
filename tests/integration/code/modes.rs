//! The modes and the token budget of read_multiple_files, and retrieve_file.

use std::fs;

use super::parse;
use crate::harness::*;

fn refer(client: &mut Client, path: &str) -> Value {
    let reply = client.call("read_multiple_files", json!({"paths": [path], "mode": "reference"}));
    json!({"reference_id": reply.result["structuredContent"]["files"][0]["referenceId"]})
}

#[test]
fn embedded_files_stand_between_markers() {
    let scene = Scene::new();
    scene.put("a", "one\n");
    scene.put("b", "two");

    let text = scene
        .serve(&[])
        .ok("read_multiple_files", json!({"paths": ["a", "b", "gone"], "mode": "embedded"}));

    let expected = "--- BEGIN FILE: a ---\none\n--- END FILE: a ---\n\
                    --- BEGIN FILE: b ---\ntwo\n--- END FILE: b ---\ngone: Error - ENOENT: ";
    assert_starts(&text, expected);
}

#[test]
fn a_reference_is_one_line_and_one_row() {
    let scene = Scene::new();
    scene.put("a", "one\ntwo");

    let reply =
        scene.serve(&[]).call("read_multiple_files", json!({"paths": ["a"], "mode": "reference"}));

    let files = &reply.result["structuredContent"]["files"];
    let id = files[0]["referenceId"].as_str().unwrap();
    assert_eq!(
        reply.text,
        format!("--- BEGIN FILE: a ---\n{id}: 2 lines, 7 bytes\n--- END FILE: a ---")
    );
    assert_eq!(*files, json!([{"path": "a", "size": 7, "lines": 2, "referenceId": id}]));
}

#[test]
fn a_file_past_the_token_budget_is_named_and_later_ones_are_tried() {
    let scene = Scene::new();
    for (name, size) in [("first", 20), ("large", 100), ("huge", 100_000), ("last", 20)] {
        scene.put(name, "x".repeat(size));
    }
    let mut client = scene.serve(&[]);
    for mode in [Value::Null, json!("embedded")] {
        let fitting =
            client.ok("read_multiple_files", json!({"paths": ["first", "last"], "mode": mode}));
        let paths = ["first", "large", "huge", "last"];
        let within = |tokens| json!({"paths": paths, "mode": mode, "maxTokens": tokens});

        let reply = client.call("read_multiple_files", within(fitting.len().div_ceil(4)));
        let tighter = client.ok("read_multiple_files", within(fitting.len().div_ceil(4) - 1));

        assert_eq!(reply.text, fitting);
        assert_contains(&reply.notes[0], "maxTokens: large, huge.");
        assert!(!tighter.contains("last"));
    }
}

#[test]
fn many_references_stay_within_the_reply() {
    let scene = Scene::new();
    scene.put("a", "");
    for (options, limit) in [(&[][..], 9 << 20), (&["--max-reply", "16KiB"], 16 << 10)] {
        let mut client = scene.serve(options);

        let reply = client
            .call("read_multiple_files", json!({"paths": vec!["a"; 10_000], "mode": "reference"}));

        let given = reply.result["structuredContent"]["files"].as_array().unwrap().len();
        assert_contains(
            reply.notes.last().unwrap(),
            &format!("{} files did not fit", 10_000 - given),
        );
        assert!(given > 0 && client.longest_line <= limit);
    }
}

#[test]
fn retrieval_gives_the_file_as_it_is_now() {
    let scene = Scene::new();
    scene.put("dir/a", "one\ntwo\n");
    let mut client = scene.serve(&[]);
    let reference = refer(&mut client, "dir/a");
    let mut second_line = reference.clone();
    second_line["startLine"] = 2.into();

    let same = client.call("retrieve_file", second_line);
    scene.put("dir/a", "six\ntwo\n");
    let changed = client.call("retrieve_file", reference.clone());
    fs::remove_dir_all(scene.root.join("dir")).unwrap();

    assert_eq!((&*same.text, same.notes.len()), ("two\n", 0));
    assert_eq!(changed.text, "six\ntwo\n");
    assert_contains(&changed.notes[0], "changed");
    assert_starts(&client.refused("retrieve_file", reference), "ENOENT: ");
}

#[test]
fn a_reference_outlives_the_worker_but_not_its_root_or_connection() {
    let scene = Scene::new();
    scene.put("one/a", "first");
    scene.put("two/a", "second");
    let (one, two) = (scene.dir("one"), scene.dir("two"));
    let mut client = scene.serve_roots(&[], &[&one]);
    let reference = refer(&mut client, "a");

    client.set_roots(&[&two, &one]);
    assert_eq!(client.ok("retrieve_file", reference.clone()), "first");
    client.set_roots(&[&two]);
    assert_starts(&client.refused("retrieve_file", reference.clone()), "Access denied - ");
    assert_starts(
        &scene.serve(&[]).refused("retrieve_file", reference),
        "Unknown or expired reference",
    );
}

#[test]
fn files_that_the_rules_hide_get_no_reference() {
    let scene = Scene::new();
    scene.put("hidden.txt", "x");
    scene.put("other.md", "x");
    let mut client = scene.serve(&["--deny", "hidden.*", "--allow-ext", "txt"]);

    let reply = client.call(
        "read_multiple_files",
        json!({"paths": ["hidden.txt", "other.md"], "mode": "reference"}),
    );

    assert_eq!(reply.text.matches(": Error - Access denied - ").count(), 2);
    assert_eq!(reply.result["structuredContent"]["files"], json!([]));
}

#[test]
fn the_audit_log_names_the_paths_that_arguments_leave_out() {
    let scene = Scene::new();
    let file = scene.put("a", "x");
    let mut client = scene.serve(&["--audit", "$/audit.log"]);
    let reference = refer(&mut client, "a");

    client.ok("retrieve_file", reference);
    client.ok("project_overview", json!({}));
    client.close_input();
    client.exit_code();

    let log = scene.text(scene.base.join("audit.log"));
    let paths = |tool| {
        log.lines().map(parse).find(|record| record["tool"] == tool).unwrap()["paths"].take()
    };
    assert_eq!(paths("retrieve_file"), json!([file]));
    assert_eq!(paths("project_overview"), json!([scene.root]));
}
