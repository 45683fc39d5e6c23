//! project_overview: totals, and what each kind of manifest says.

use super::parse;
use crate::harness::*;

#[test]
fn the_primary_language_is_never_data_or_prose() {
    let scene = Scene::new();
    scene.put("data.json", "1\n".repeat(14));
    scene.put("a.py", "# a\n# b\n# c\nx\n");
    scene.put("b.go", "x\ny\n");

    let overview = parse(&scene.serve(&[]).ok("project_overview", json!({})));

    let language = |name, lines, percent| json!({"name": name, "files": 1, "lines": lines, "percent": percent});
    let file = |path, bytes, lines| json!({"path": path, "bytes": bytes, "lines": lines});
    let expected = json!({
        "files": 3, "lines": 20, "bytes": 46, "primaryLanguage": "Go",
        "languages": [language("JSON", 14, 70.0), language("Python", 4, 20.0), language("Go", 2, 10.0)],
        "largestFiles": [file("data.json", 28, 14), file("a.py", 14, 4), file("b.go", 4, 2)],
        "projects": [],
    });
    assert_eq!(overview, expected);
}

#[test]
fn each_manifest_gives_its_tool_dependencies_and_frameworks() {
    #[rustfmt::skip]
    let cases = [
        ("go.mod", "module a\r\nrequire (\r\n\tgithub.com/labstack/echo/v4 v4.1.0\r\n\tgithub.com/go-chi/chi v1.0.0 // indirect\r\n)\r\n\
                    exclude (\r\n\tgorm.io/gorm v1.0.0\r\n)\r\nrequire a.org/b v1.0.0", "go 2 echo web v4.1.0 high"),
        ("go.mod", "module a\ngo 1.22\n", "go 0 stdlib web null medium"),
        ("Cargo.toml", "[dependencies]\nweb = { package = 'axum', version = '0.8' }\n[dev-dependencies]\na = '1'", "cargo 2 axum web 0.8 high"),
        ("package.json", "\u{feff}{\"packageManager\": \"pnpm@9\", \"devDependencies\": {\"jest\": \"^29\"}}", "pnpm 1 jest test ^29 high"),
        ("pyproject.toml", "[project]\ndependencies = ['Django[argon2]>=5; os_name==\"posix\"']", "pip 1 django web >=5 high"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '3'\nflask = '^3'", "poetry 1 flask web ^3 high"),
        ("requirements.txt", "# a\n-r b.txt\ngit+https://a.example/b\nSQLAlchemy==2.0\nsix\n", "pip 2 sqlalchemy database 2.0 high"),
        ("pom.xml", "<project xmlns='a'><properties><v>4.13</v></properties><dependencies><dependency><groupId>junit</groupId>\
                     <artifactId>junit</artifactId><version>${v}</version></dependency></dependencies></project>", "maven 1 junit test 4.13 high"),
        ("build.gradle", "dependencies {\n  implementation 'io.ktor:core:2.3'\n  api project(':a')\n  // api 'a:b:1'\n}", "gradle 1 ktor web 2.3 high"),
        ("build.gradle", "dependencies { implementation \"io.ktor:core:${v}\"; developmentOnly 'a:b:1' }", "gradle 2 ktor web ${v} high"),
        ("build.gradle", "api 'a:b:1', 'a:c:1',\n  'a:d:1' // 'a:e:1'\napi('a:f:1') { exclude group: 'g', module: 'h' }\n\
                          api files('i', 'j')\napi group: 'a', name: 'k'", "gradle 5"),
        ("go.mod", "module a\nrequire(\n\tgithub.com/go-chi/chi v1.0.0\n)\n", "go 1 chi web v1.0.0 high"),
        ("pyproject.toml", "[tool.uv]\ndev-dependencies = ['pytest>=8']", "uv 1 pytest test >=8 high"),
        ("pyproject.toml", "[tool.pdm.dev-dependencies]\ntest = ['pytest>=8']", "pdm 1 pytest test >=8 high"),
        ("requirements.txt", "flask==2.0 --hash=sha256:ab\nPyYAML\npyyaml\na_b\nA.B\n", "pip 3 flask web 2.0 high"),
        ("a.csproj", "<Project><ItemGroup><PackageReference Include='xunit' Version='2.9'/></ItemGroup></Project>", "dotnet 1 xunit test 2.9 high"),
        ("Gemfile", "source 'a'\ngem \"rails\", \"~> 7\"\ngem 'b', require: 'c'\n", "bundler 2 rails web ~> 7 high"),
        ("composer.json", "{\"require\": {\"php\": \"8\", \"laravel/framework\": \"^11\"}}", "composer 1 laravel web ^11 high"),
    ];
    let scene = Scene::new();
    let mut client = scene.serve(&[]);
    for (number, (name, text, expected)) in cases.into_iter().enumerate() {
        scene.put(format!("{number}/{name}"), text);

        let overview = parse(&client.ok("project_overview", json!({"path": number.to_string()})));

        let project = &overview["projects"][0];
        let frameworks = project["frameworks"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|found| found.as_object().unwrap().values());
        let facts =
            [&project["buildTool"], &project["dependencyCount"]].into_iter().chain(frameworks);
        let facts: Vec<_> = facts.map(|fact| fact.to_string().replace('"', "")).collect();
        assert_eq!((project["manifest"].as_str(), &*facts.join(" ")), (Some(name), expected));
    }
}

#[test]
fn malformed_manifests_get_a_note() {
    let scene = Scene::new();
    scene.put("Cargo.toml", format!("a = {}", "[".repeat(100_000)));
    scene.put("a.csproj", "<a>".repeat(40_000));
    scene.put("package.json", "{");
    scene.put("pom.xml", "<a>".repeat(100_000));

    let reply = scene.serve(&[]).call("project_overview", json!({}));

    assert_eq!(parse(&reply.text)["projects"][0]["dependencyCount"], Value::Null);
    assert_contains(&reply.notes[0], "unknown: Cargo.toml, a.csproj, package.json, pom.xml.");
}

#[test]
fn a_monorepo_stays_under_8_kb_with_its_outermost_project_first() {
    let scene = Scene::new();
    (0..200).for_each(|number| drop(scene.put(format!("a/{number}/package.json"), "{}")));
    scene.put("package.json", "{}");
    scene.put("yarn.lock", "");

    let reply = scene.serve(&[]).call("project_overview", json!({}));

    let projects = parse(&reply.text)["projects"].take();
    assert!(reply.text.len() < 8000);
    assert_eq!(
        (&projects[0]["manifest"], &projects[0]["buildTool"]),
        (&json!("package.json"), &json!("yarn"))
    );
    assert_starts(
        &reply.notes[0],
        &format!("{} more projects", 201 - projects.as_array().unwrap().len()),
    );
}

#[test]
fn xml_that_would_take_its_parser_quadratic_time_or_memory_gets_a_note() {
    let scene = Scene::new();
    let attributes: String = (0..1001).map(|number| format!(" a{number}=''")).collect();
    let nested: String = (0..1001).map(|number| format!("<a xmlns:n{number}='u'>")).collect();
    scene.put("a.csproj", format!("<Project{attributes}/>"));
    scene.put("pom.xml", nested + &"</a>".repeat(1001));

    let reply = scene.serve(&[]).call("project_overview", json!({}));

    assert_contains(&reply.notes.concat(), "unknown: a.csproj, pom.xml.");
}
