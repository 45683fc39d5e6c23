//! Measures the peak memory of the costliest requests, and memory over a long connection.
//!
//! `BENEATH_BINARY` names another build to measure.

#[path = "../../tests/integration/harness/mod.rs"]
mod harness;

use self::harness::memory::{kib, peak};
use self::harness::*;

const MIB: usize = 1 << 20;
/// About the most that a request's arguments, or a file that is edited, can hold.
const FULL: usize = 64 * MIB - 1024;

fn main() {
    memory_is_flat_over_100_000_calls();
    no_large_request_takes_512_mib();
    no_edit_of_a_large_file_takes_512_mib();
}

/// `unit` as many times as take `size` bytes in JSON.
fn fill(unit: &str, size: usize) -> String {
    unit.repeat(size / (json!(unit).to_string().len() - 2))
}

fn edit(old: &str, new: &str) -> Value {
    json!({"oldText": old, "newText": new, "replaceAll": true})
}

fn no_large_request_takes_512_mib() {
    let line = format!("{}\r\n", "x".repeat(1000));
    let (text, deletes) = (fill(&line, FULL), fill("\x7f", FULL));
    let base64 = fill(&format!("{}\n", "QUJD".repeat(19)), FULL);
    let part = fill("x", FULL / 10_000 - 50);
    let quoted = json!([fill(&line, FULL - MIB)]).to_string();
    let (old, write) = (text.as_bytes(), "write_file");
    let peaks = [
        peak("escapes", old, write, json!({"content": text})),
        peak("base64", old, write, json!({"content": base64, "encoding": "base64"})),
        peak("UTF-16", old, write, json!({"content": text, "encoding": "utf-16le"})),
        peak("gb18030", old, write, json!({"content": fill("ą", FULL), "encoding": "gb18030"})),
        peak("append to UTF-16", b"\xff\xfe", "append_file", json!({"content": text})),
        peak("long path", b"", "read_multiple_files", json!({"paths": [deletes]})),
        peak("long ID", b"", "undo_change", json!({"id": deletes})),
        peak("long key", b"", "read_file", json!({&deletes: 1})),
        peak("long choice", b"", "list_directory_with_sizes", json!({"sortBy": deletes})),
        peak("text for a number", b"", "read_file", json!({"head": format!("\"{deletes}\"")})),
        peak("JSON in a string", b"", "read_multiple_files", json!({"paths": quoted})),
        peak("paths", &old[..MIB], "read_multiple_files", json!({"paths": vec!["a"; 10_000]})),
        peak("long paths", b"", "read_multiple_files", json!({"paths": vec![&part; 10_000]})),
        peak("edits", b"a", "edit_file", json!({"edits": vec![edit("a", &(part + "a")); 10_000]})),
        peak(
            "patterns",
            b"",
            "directory_tree",
            json!({"path": ".", "excludePatterns":
            (0..10_000).map(|index| format!("**/*{index}*[a-f]?{}", "x".repeat(80))).collect::<Vec<_>>()}),
        ),
        peak("tail", old, "read_file", json!({"tail": u64::MAX, "lineNumbers": true})),
    ];
    assert!(peaks.iter().all(|&peak| peak < 512), "{peaks:?}");
}

fn no_edit_of_a_large_file_takes_512_mib() {
    let lines = |line: &str, size| format!("<\r\n{}>", fill(&format!("{line}\r\n"), size));
    let (old, new) = (lines(&"x".repeat(1000), FULL), lines(&"y".repeat(1000), FULL - 2 * MIB));
    let most = lines(&"y".repeat(1000), 16 * MIB - 1024);
    let short = |end| (0..3_000_000).map(|n| format!("{n:08}{end}")).collect::<String>();
    // The text of this file takes half as much again as UTF-8, which is the most that is edited.
    let wide = format!("\u{feff}{}", lines(&"語".repeat(100), FULL / 102 * 304 / 2));
    let wide: Vec<_> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut spread = edit("語\n", "\n");
    let run = |name, file: &[u8], edits| peak(name, file, "edit_file", json!({"edits": edits}));
    let mut peaks = vec![
        run("one place", old.as_bytes(), json!([edit("<", "[")])),
        run("no match", old.as_bytes(), json!([edit(&new, "")])),
        run("all of it away", old.as_bytes(), json!([edit(&old, "")])),
        run("small to large", b"a", json!([edit("a", &new)])),
        run("every line", old.as_bytes(), json!([edit("x\n", "\n"), edit(&most, "")])),
        run("short lines", short("\r\n").as_bytes(), json!([edit(&short("\n"), &short(".\n"))])),
        run(
            "2,000,000 places",
            &b"0123456789abcdefghijklmnopqrst\r\n".repeat(1_999_999),
            json!([edit("0", "A"), edit("A", "B")]),
        ),
        run(
            "grown, then no match",
            &[b'a'; 64_000],
            json!([edit("a", &format!("{}\n", "x".repeat(1000))), edit(&new, "")]),
        ),
        run("UTF-16", &wide, json!([spread, spread])),
    ];
    spread = json!([spread, spread, edit(&most, "")]);
    peaks.push(run("UTF-16, long oldText", &wide, spread));
    peaks.push(run("UTF-16, long newText", &wide, json!([edit("語\n", "\n"), edit("<", &most)])));
    assert!(peaks.iter().all(|&peak| peak < 512), "{peaks:?}");
}

fn memory_is_flat_over_100_000_calls() {
    let scene = Scene::new();
    (0..20).for_each(|index| drop(scene.put(format!("d/{index}.txt"), "text\n".repeat(500))));
    // An undo lists the history, so that is kept from growing.
    let mut client = scene.serve(&["--max-history", "100KB"]);
    let reads = [
        ("read_text_file", json!({"path": "d/1.txt"})),
        ("read_text_file", json!({"path": "d/2.txt", "tail": "3", "extra": 1})),
        ("read_text_file", json!({"path": "../outside"})),
        ("read_multiple_files", json!({"paths": ["d/3.txt", "none"]})),
        ("get_file_info", json!({"path": "d/4.txt", "hash": true})),
        ("list_directory", json!({"path": "d"})),
        ("search_files", json!({"path": ".", "pattern": "**/1*.txt"})),
    ];
    let writes = [
        ("write_file", json!({"path": "a", "content": "one"})),
        ("edit_file", json!({"path": "a", "edits": [edit("one", "two")]})),
        ("undo_change", json!({})),
        ("delete_file", json!({"path": "a"})),
    ];
    let resident = [(); 10].map(|()| {
        for _ in 0..50 {
            let calls = reads.iter().cycle().take(196).chain(&writes);
            let ids: Vec<_> = calls.map(|(tool, with)| client.begin(tool, with.clone())).collect();
            assert_eq!(ids.into_iter().filter(|&id| client.finish(id).failed).count(), 28);
        }
        kib(&client, "VmRSS:").iter().sum::<usize>()
    });
    println!("KiB after each 10,000 calls: {resident:?}");
    assert!(resident[9] < resident[1] + 2048);
}
