//! Runs each query of docs/code.md, as it stands on that page.

use super::{parse, project};
use crate::harness::*;

#[test]
fn the_ten_queries_of_the_manual_answer_their_questions() {
    let page = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/code.md"));
    let queries =
        page.split("```json\n").skip(1).map(|block| parse(block.split("```").next().unwrap()));
    let scene = project();
    let mut client = scene.serve(&[]);

    let answers: Vec<_> = queries.map(|query| client.rows(query)).collect();

    let expected = [
        json!([["Python", 2, 121], ["Go", 2, 7], ["Markdown", 1, 6], ["Rust", 1, 6]]),
        json!([["app/jobs.py", "migrate", 5, 111]]),
        json!([["app/jobs.py", 2], ["app/store.py", 2]]),
        json!([["app/store.py", 5, 11, "class"]]),
        json!([["def get(self, key)", "app/store.py", 6]]),
        json!([["requests", 2]]),
        json!([["app", 121], ["", 12]]),
        json!([["app/jobs.py", "migrate", 6]]),
        json!([["app/store.py", "Store", 5]]),
        json!([
            ["app/store.py", 11, 3],
            ["app/jobs.py", 115, 1],
            ["lib.rs", 7, 1],
            ["server/main.go", 7, 1]
        ]),
    ];
    assert_eq!(answers, expected);
}
