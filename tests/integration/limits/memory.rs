//! Memory that a request must not be able to take. `benches/memory` measures the largest ones.

use crate::harness::memory::peak;
use crate::harness::*;

#[test]
fn values_hidden_in_strings_are_refused_before_they_add_up() {
    let edit = format!(r#"{{"oldText":{}}}"#, json!(vec![0; 10_000]));
    assert!(peak("8 MB of values", b"", "edit_file", json!({"edits": vec![edit; 400]})) < 128);
}
