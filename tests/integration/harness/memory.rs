//! The memory of the three processes together, as the sum of their peaks.

use std::fs;

use super::{Client, Scene, Value};

/// A field of each process's status, in KiB.
pub fn kib(client: &Client, field: &str) -> [usize; 3] {
    let [front, worker] =
        ["beneath-front", "beneath-worker"].map(|name| client.child(name).unwrap());
    [client.broker(), front, worker].map(|pid| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        value.trim_matches(|character: char| !character.is_ascii_digit()).parse().unwrap()
    })
}

/// The MiB that a new server takes for one call, where `a` holds `file`.
pub fn peak(name: &str, file: &[u8], tool: &str, mut arguments: Value) -> usize {
    let scene = Scene::new();
    scene.put("a", file);
    arguments.as_object_mut().unwrap().entry("path").or_insert("a".into());
    let mut client = scene.serve(&["--timeout", "100s"]);
    let reply = client.call(tool, arguments);
    assert!(!reply.text.contains("its line is longer"), "{name} never reached its tool");
    let parts = kib(&client, "VmHWM:").map(|kib| kib >> 10);
    let outcome =
        if reply.failed { &reply.text[..reply.text.floor_char_boundary(60)] } else { "ok" };
    println!("{:4} MiB {parts:?} {name}: {outcome:?}", parts.iter().sum::<usize>());
    parts.iter().sum()
}
