//! Path resolution agrees with a simple model, on random trees of links in and around two roots.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::*;
use crate::harness::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, PartialEq, Eq, Hash)]
enum Outcome {
    /// Each file holds its own real path.
    Read(String),
    Denied,
    Failed,
}

/// Walks as the kernel does, but may pass only through the roots and their ancestors.
fn model(roots: &[PathBuf], path: &Path) -> Outcome {
    let inside = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let (mut at, mut links) = (PathBuf::new(), 0);
    let mut ahead: Vec<PathBuf> = path.iter().rev().map(PathBuf::from).collect();
    while let Some(name) = ahead.pop() {
        if name == Path::new("..") {
            at.pop();
        } else {
            at.push(name);
        }
        if !inside(&at) && !roots.iter().any(|root| root.starts_with(&at)) {
            return Outcome::Denied;
        } else if let (Ok(target), ..40) = (fs::read_link(&at), links) {
            links += 1;
            ahead.extend(target.iter().rev().map(PathBuf::from));
            at.pop();
        } else if at.is_symlink() || !at.exists() || (at.is_file() && !ahead.is_empty()) {
            return Outcome::Failed;
        }
    }
    match at {
        _ if !inside(&at) => Outcome::Denied,
        _ if at.is_file() => Outcome::Read(at.display().to_string()),
        _ => Outcome::Failed,
    }
}

fn grow(scene: &Scene, random: &mut Rng, tops: &[PathBuf], directory: &Path, depth: usize) {
    for path in NAMES.map(|name| directory.join(name)) {
        let climb = random_path(random, &["a", "b", "c", "..", ".."], 3);
        let top = random.choice(tops).unwrap();
        let sibling = Path::new("../".repeat(depth + 1).as_str()).join(top.file_name().unwrap());
        match random.u8(..8) {
            0..3 if depth < 2 => grow(scene, random, tops, &scene.dir(path), depth + 1),
            0..4 => drop(scene.put(&path, path.to_str().unwrap())),
            4 => drop(scene.link(path, top.join(climb))),
            5 => drop(scene.link(path, sibling.join(random_path(random, &NAMES, 2)))),
            _ => drop(scene.link(path, climb)),
        }
    }
}

#[test]
fn reads_through_random_links_agree_with_the_model() {
    let (mut kinds, mut through_links) = (HashSet::new(), 0);
    for seed in seeds(20) {
        let (scene, mut random) = (Scene::new(), Rng::with_seed(seed));
        let tops = [scene.root.clone(), scene.dir(scene.base.join("root2")), scene.outside.clone()];
        tops.iter().for_each(|top| grow(&scene, &mut random, &tops, top, 0));
        let mut client = scene.serve(&["$/root2"]);
        for _ in 0..60 {
            let path = tops[random.usize(..2)].join(random_path(&mut random, &NAMES, 3));
            let reply = client.call("read_text_file", json!({"path": path}));
            let outcome = match reply.failed {
                false => Outcome::Read(reply.text.clone()),
                true if reply.text.starts_with("Access denied") => Outcome::Denied,
                true => Outcome::Failed,
            };
            assert_eq!(outcome, model(&tops[..2], &path), "seed {seed}: {path:?}: {}", reply.text);
            if let Outcome::Read(real) = &outcome {
                assert_eq!(*real, scene.text(&path), "seed {seed}: the kernel reads another file");
                through_links += usize::from(path != Path::new(real));
            }
            kinds.insert(std::mem::discriminant(&outcome));
        }
    }
    assert!(kinds.len() == 3 && through_links > 20, "the cases are too tame: {through_links}");
}
