//! The tables, the query language, and its errors.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::{parse, project};
use crate::harness::*;

fn is(field: &str, operator: &str, value: impl Into<Value>) -> Value {
    json!({"field": field, "operator": operator, "value": value.into()})
}

#[test]
fn a_result_is_compact_json_with_its_sql() {
    let scene = project();
    let query = json!({"from": "files", "where": is("language", "=", "rUsT")});

    let text = scene.serve(&[]).ok("cortex_files", json!({"query": query.to_string()}));

    let result = parse(&text);
    assert_eq!(result.to_string(), text);
    assert_eq!((&result["row_count"], &result["metadata"]["source"]), (&json!(1), &json!("files")));
    assert_contains(result["metadata"]["query"].as_str().unwrap(), "WHERE files.language = ?");
    assert_eq!(result["columns"].as_array().unwrap().len(), 11);
    let row = result["rows"][0].as_array().unwrap();
    assert_eq!(Value::from(&row[..9]), json!(["lib.rs", "", "Rust", 0, 7, 6, 0, 1, 81]));
    let info = scene.serve(&[]).ok("get_file_info", json!({"path": "lib.rs", "hash": true}));
    assert_contains(&info, &format!("sha256: {}", row[9].as_str().unwrap()));
    assert!(row[10].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
}

#[test]
fn every_column_of_the_schema_can_be_selected() {
    let scene = project();
    let mut client = scene.serve(&[]);

    let schema = parse(&client.ok("query_code", json!({"operation": "schema"})));

    assert_eq!(schema["tables"].as_object().unwrap().len(), 6);
    for (table, columns) in schema["tables"].as_object().unwrap() {
        let columns: Vec<_> = columns.as_object().unwrap().keys().collect();
        let rows = client.rows(json!({"from": table, "fields": columns}));
        assert_eq!(rows, client.rows(json!({"from": table})));
        assert_eq!(rows[0].as_array().unwrap().len(), columns.len());
    }
}

#[test]
fn chunks_are_top_level_definitions_and_sections() {
    let scene = project();
    let filter = is("file_path", "IN", json!(["README.md", "lib.rs"]));

    let rows = scene.serve(&[]).rows(json!({"from": "chunks", "where": filter}));

    let expected = json!([
        ["README.md", "", "documentation", "Shop", "# Shop\n\nSells.", 1, 4],
        [
            "README.md",
            "",
            "documentation",
            "Install",
            "## Install\n\n```sh\n# not a heading\n```",
            5,
            9
        ],
        ["lib.rs", "", "definitions", "Point", "pub struct Point;", 1, 1],
        [
            "lib.rs",
            "",
            "definitions",
            "new",
            "    pub fn new() -> Self {\n        Point\n    }",
            4,
            6
        ],
    ]);
    assert_eq!(rows, expected);
}

#[test]
fn modules_sum_up_their_own_files() {
    let scene = project();
    let rows = scene.serve(&[]).rows(json!({"from": "modules"}));
    let expected = json!([
        ["", 2, 0, 16, 12, 1, 1, 0],
        ["app", 2, 0, 126, 121, 1, 4, 4],
        ["server", 2, 1, 10, 7, 0, 2, 1]
    ]);
    assert_eq!(rows, expected);
}

#[test]
fn each_operator_chooses_its_rows() {
    let scene = project();
    let mut client = scene.serve(&[]);
    let (method, few) = (is("is_method", "=", true), is("param_count", "<", 1));
    let cases = [
        (is("param_count", "=", "2"), "get"),
        (is("param_count", "!=", 0), "migrate get _put"),
        (is("param_count", ">", 2.5), "migrate _put"),
        (is("param_count", ">=", 6), "migrate"),
        (is("line_count", "<=", 1), "TestMain"),
        (is("name", "like", "%main"), "main TestMain"),
        (is("name", "not like", "%n%"), "migrate get _put"),
        (is("name", "IN", json!(["get", "new"])), "get new"),
        (is("name", "IN", json!([])), ""),
        (is("module_path", "NOT IN", json!(["app", ""])), "main TestMain"),
        (is("param_count", "BETWEEN", json!([2, 3])), "get _put"),
        (is("receiver_type_name", "IS NOT NULL", ()), "get _put new"),
        (is("receiver_type_name", "is null", ()), "migrate inner main TestMain"),
        (json!({"AND": [method, few]}), "new"),
        (json!({"not": {"or": [method, few]}}), "migrate"),
        (json!({"or": vec![is("name", "=", "get"); 1000]}), "get"),
    ];
    for (filter, names) in cases {
        let rows = client.rows(json!({"from": "functions", "fields": ["name"], "where": filter}));
        assert_eq!(
            rows,
            names.split_whitespace().map(|name| json!([name])).collect::<Value>(),
            "{filter}"
        );
    }
}

#[test]
fn each_type_of_join_keeps_its_rows() {
    let scene = project();
    let mut client = scene.serve(&[]);
    let count = json!([{"function": "COUNT"}]);
    for (kind, rows) in [("inner", 2), ("LEFT", 3), ("RIGHT", 5), ("FULL", 6)] {
        for on in [Value::Null, is("imports.file_path", "=", "types.file_path")] {
            let joins = json!([{"table": "imports", "type": kind, "on": on}]);
            let query = json!({"from": "types", "joins": joins, "aggregations": count});
            assert_eq!(client.rows(query), json!([[rows]]), "{kind}");
        }
    }
    let joins = json!([{"table": "files"}, {"table": "types"}]);
    let query =
        json!({"from": "modules", "joins": joins, "fields": ["file_count", "language", "name"]});
    assert_eq!(client.rows(query), json!([[2, "Rust", "Point"], [2, "Python", "Store"]]));
}

#[test]
fn a_default_join_keeps_the_rows_that_an_outer_join_brought() {
    let scene = project();
    let mut client = scene.serve(&[]);
    for (kind, rows) in [("RIGHT", 5), ("FULL", 6)] {
        for last in ["files", "modules"] {
            let joins = json!([{"table": "imports", "type": kind}, {"table": last}]);
            let query =
                json!({"from": "types", "joins": joins, "aggregations": [{"function": "COUNT"}]});
            assert_eq!(client.rows(query), json!([[rows]]), "{kind} {last}");
        }
    }
}

#[test]
fn the_greatest_language_compares_in_any_case() {
    let scene = project();
    let query = json!({
        "from": "files", "groupBy": ["module_path"], "having": is("l", "IN", ["go"]),
        "aggregations": [{"function": "MAX", "field": "language", "alias": "l"}],
    });

    assert_eq!(scene.serve(&[]).rows(query), json!([["server", "Go"]]));
}

#[test]
fn a_go_type_counts_the_methods_in_all_of_its_package() {
    let scene = Scene::new();
    scene.put("a/one.go", "package a\ntype T struct{}\nfunc (T) A() {}\n");
    scene.put("a/two.go", "package a\nfunc (t *T) B() {}\nfunc (T) C() {}\n");
    scene.put("a/z.py", "class T:\n    def d(self): pass\n");
    scene.put("b/one.go", "package b\ntype T int\n");

    assert_eq!(scene.serve(&[]).column("types", "method_count"), json!([3, 1, 0]));
}

#[test]
fn groups_are_filtered_and_sorted_by_their_aliases() {
    let scene = project();
    let of =
        |function, alias| json!({"function": function, "field": "param_count", "alias": alias});
    let files =
        json!({"function": "count", "field": "file_path", "distinct": true, "alias": "select"});
    let query = json!({
        "from": "functions", "groupBy": ["module_path"],
        "aggregations": [files, of("SUM", "s"), of("AVG", "a"), of("MIN", "lo"), of("MAX", "name")],
        "having": is("select", ">", "1"), "orderBy": [{"field": "name", "direction": "asc"}],
    });

    let result = parse(&scene.serve(&[]).ok("query_code", json!({"query": query})));

    assert_eq!(result["columns"], json!(["module_path", "select", "s", "a", "lo", "name"]));
    assert_eq!(result["rows"], json!([["server", 2, 0, 0.0, 0, 0], ["app", 2, 11, 2.75, 0, 6]]));
}

#[test]
fn pages_follow_their_notes_and_fit_the_reply() {
    let scene = Scene::new();
    let names: Vec<_> = (0..150).map(|number| format!("{}{number:03}", "\"".repeat(40))).collect();
    names.iter().for_each(|name| drop(scene.put(name, "")));
    for (options, limit) in [(&[][..], 9 << 20), (&["--max-reply", "16KiB"], 16 << 10)] {
        let (mut client, mut seen) = (scene.serve(options), Vec::new());
        loop {
            let query = json!({"from": "files", "fields": ["file_path"], "orderBy": [{"field": "size_bytes"}], "offset": seen.len()});
            let (rows, notes) = client.query(query);
            assert!((1..=100).contains(&rows.as_array().unwrap().len()));
            seen.extend(rows.as_array().unwrap().iter().map(|row| row[0].clone()));
            if notes.is_empty() {
                break;
            }
            assert_contains(&notes, &format!("offset {}.", seen.len()));
        }
        assert_eq!(seen, names);
        assert!(client.longest_line <= limit);
    }
}

#[test]
fn a_wrong_query_is_told_the_valid_choices() {
    let scene = project();
    let mut client = scene.serve(&[]);
    let files = |key: &str, value: Value| json!({"from": "files", key: value});
    let deep = (0..16).fold(is("is_test", "=", 1), |inner, _| json!({"not": inner}));
    let cases = [
        (json!("SELECT * FROM files"), "from, fields, where, joins"),
        (json!({}), "files, types, functions, imports, chunks, modules"),
        (json!({"from": "sqlite_master"}), "files, types, functions, imports, chunks, modules"),
        (files("select", json!([])), "groupBy, aggregations, having"),
        (files("fields", json!(["name"])), "language, is_test"),
        (files("fields", json!(["file"])), "language, is_test"),
        (files("fields", json!(["types.file_path"])), "language, is_test"),
        (files("where", json!("1=1")), "field, operator, value, and, or, not"),
        (files("where", is("language", "~", "Go")), "LIKE, NOT LIKE, IN"),
        (files("where", is("language", "=", ())), "IS NULL"),
        (files("where", is("language", "IN", "Go")), "an array"),
        (files("where", is("size_bytes", "BETWEEN", json!([1]))), "lowest and the highest"),
        (files("where", is("size_bytes", ">", "big")), "holds numbers"),
        (files("where", json!({"and": [], "or": []})), "nest them"),
        (files("where", deep), "16 levels"),
        (files("where", is("size_bytes", "IN", vec![1; 1001])), "1000 values"),
        (files("joins", json!([{"table": "types", "type": "CROSS"}])), "INNER, LEFT, RIGHT, FULL"),
        (files("joins", json!([{"table": "files"}])), "only once"),
        (
            files("joins", json!([{"table": "types", "on": is("file_path", "=", "types.path")}])),
            "types.kind",
        ),
        (
            files(
                "joins",
                ["types", "functions", "imports", "chunks", "modules"]
                    .map(|table| json!({"table": table}))
                    .into(),
            ),
            "4 joins",
        ),
        (
            files("aggregations", json!([{"function": "load_extension"}])),
            "COUNT, SUM, AVG, MIN, MAX",
        ),
        (files("aggregations", json!([{"function": "SUM", "field": "language"}])), "holds text"),
        (
            files("aggregations", json!([{"function": "COUNT", "alias": "n; --"}])),
            "[A-Za-z_][A-Za-z0-9_]*",
        ),
        (files("having", is("is_test", "=", 1)), "needs groupBy"),
        (files("orderBy", json!([{"field": "language", "direction": "UP"}])), "ASC, DESC"),
        (files("limit", json!(1001)), "1 to 1,000"),
        (files("limit", json!(0)), "1 to 1,000"),
        (files("offset", json!(-1)), "from 0"),
        (
            json!({"from": "files", "groupBy": ["language"], "orderBy": [{"field": "is_test"}]}),
            "one of: language.",
        ),
        (
            json!({"from": "files", "joins": [{"table": "types"}, {"table": "functions"}], "fields": ["name"]}),
            "types.name, functions.name",
        ),
    ];
    for (query, choices) in cases {
        for operation in ["query", "validate"] {
            assert_contains(
                &client.refused("query_code", json!({"query": query, "operation": operation})),
                choices,
            );
        }
    }
    assert_contains(&client.refused("query_code", json!({})), "schema");
}

#[test]
fn no_value_or_alias_reaches_the_sql() {
    let scene = Scene::new();
    let name = "x'; DROP TABLE files; --";
    scene.put(name, "");
    scene.put("other", "");
    let query = json!({
        "from": "files", "where": is("file_path", "=", name), "groupBy": ["file_path"],
        "aggregations": [{"function": "COUNT", "alias": "DROP"}], "having": is("DROP", "<", 987), "limit": 987,
    });

    let result = parse(&scene.serve(&[]).ok("query_code", json!({"query": query})));

    let sql = result["metadata"]["query"].as_str().unwrap();
    assert!(!sql.contains("DROP") && !sql.contains("98"), "{sql}");
    assert_eq!(result["rows"], json!([[name, 1]]));
}

#[test]
fn validate_indexes_nothing() {
    let scene = Scene::new();
    let arguments = json!({"query": {"from": "types"}, "operation": "validate", "path": "missing"});
    assert_eq!(parse(&scene.serve(&[]).ok("query_code", arguments))["valid"], true);
}

#[test]
fn a_slow_query_is_stopped_and_the_index_stays() {
    let scene = Scene::new();
    (0..120).for_each(|number| {
        drop(scene.put(format!("{number}/a.py"), "import os\nclass A:\n  def f(): pass\n"))
    });
    let mut client = scene.serve(&["--timeout", "3s"]);
    while !client.query(json!({"from": "types", "limit": 1000})).1.is_empty() {}
    let indexer = client.child("beneath-index");
    let joins = ["types", "functions", "imports", "chunks"]
        .map(|table| json!({"table": table, "on": {"and": []}}));
    let query = json!({"from": "files", "joins": joins, "aggregations": [{"function": "COUNT"}]});

    let refusal = client.refused("query_code", json!({"query": query}));

    assert_contains(&refusal, "was stopped");
    assert_eq!(client.child("beneath-index"), indexer);
}

#[test]
fn a_terminal_gets_a_table_and_a_pipe_gets_json() {
    let scene = Scene::new();
    scene.put("日本.txt", "a\n".repeat(12));
    scene.put("a\x1b.txt", "a\n");
    let query =
        json!({"query": {"from": "files", "fields": ["file_path", "size_bytes"]}}).to_string();
    let arguments = ["call", "query_code", &query, "--dir", "."];
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let Ok(screen) = openpt(flags) else { return skip("there are no pseudo-terminals") };
    unlockpt(&screen).unwrap();
    let terminal = ioctl_tiocgptpeer(&screen, flags).unwrap();

    Run::of(scene.command(&arguments).stdin(Stdio::null()).stdout(terminal)).ok();

    let mut shown = Vec::new();
    // The end of a terminal's output is an error, EIO.
    let _ = File::from(screen).read_to_end(&mut shown);
    let expected = [
        "file_path  size_bytes",
        "---------  ----------",
        "a\\x1b.txt           2",
        "日本.txt           24",
    ];
    assert_eq!(String::from_utf8(shown).unwrap().lines().collect::<Vec<_>>(), expected);
    assert_eq!(parse(&scene.run(&arguments).ok())["row_count"], 2);
}
