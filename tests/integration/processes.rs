//! The three processes: that they exist, are confined, and live and die together.

use crate::harness::*;

#[test]
fn a_call_is_served() {
    let scene = Scene::ordinary();
    scene.put("a.txt", "hello");
    assert_eq!(scene.serve(&[]).read("a.txt"), "hello");
}
