//! Reads the build tool and the direct dependencies from a project's manifest. Nothing is run.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};
use serde_json::Value;

use super::frameworks::Ecosystem;

/// Each package, with its version as it is written.
pub type Dependencies = BTreeMap<String, Option<String>>;

pub struct Format {
    pub ecosystem: Ecosystem,
    pub build_tool: &'static str,
    /// `None` if the text is not of this format.
    pub read: fn(&str) -> Option<Manifest>,
}

#[derive(Default)]
pub struct Manifest {
    /// Where the manifest itself names one.
    pub build_tool: Option<&'static str>,
    pub dependencies: Dependencies,
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        let (ecosystem, build_tool, read): (_, _, fn(&str) -> _) = match file_name {
            "go.mod" => (Ecosystem::Go, "go", go),
            "Cargo.toml" => (Ecosystem::Cargo, "cargo", cargo),
            "package.json" => (Ecosystem::Npm, "npm", npm),
            "pyproject.toml" => (Ecosystem::Python, "pip", pyproject),
            "requirements.txt" => (Ecosystem::Python, "pip", requirements),
            "pom.xml" => (Ecosystem::Maven, "maven", maven),
            "build.gradle" | "build.gradle.kts" => (Ecosystem::Maven, "gradle", gradle),
            "Gemfile" => (Ecosystem::Gems, "bundler", gemfile),
            "composer.json" => (Ecosystem::Composer, "composer", composer),
            _ if file_name.ends_with(".csproj") => (Ecosystem::NuGet, "dotnet", csproj),
            _ => return None,
        };
        Some(Self { ecosystem, build_tool, read })
    }

    /// Lock files that, beside the manifest, show another build tool.
    pub fn locks(&self) -> &'static [(&'static str, &'static str)] {
        match self.ecosystem {
            Ecosystem::Npm => {
                &[("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")]
            }
            Ecosystem::Python => {
                &[("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm")]
            }
            _ => &[],
        }
    }
}

impl<'a, N: Into<String>> FromIterator<(N, Option<&'a str>)> for Manifest {
    fn from_iter<I: IntoIterator<Item = (N, Option<&'a str>)>>(found: I) -> Self {
        let mut dependencies = Dependencies::new();
        for (name, version) in found {
            let known = dependencies.entry(name.into()).or_default();
            *known =
                known.take().or(version.filter(|version| !version.is_empty()).map(String::from));
        }
        Self { build_tool: None, dependencies }
    }
}

fn go(text: &str) -> Option<Manifest> {
    let mut block = "";
    let required = text.lines().filter_map(|line| {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let words = code.split_whitespace().flat_map(|word| match word.strip_suffix('(') {
            Some(verb) => [verb, "("],
            None => [word, ""],
        });
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let (verb, name, version) = match words[..] {
            [verb, "("] | [verb @ ")"] => {
                block = verb;
                return None;
            }
            [verb, name, version] => (verb, name, version),
            [name, version] => (block, name, version),
            _ => return None,
        };
        (verb == "require" && !comment.trim().starts_with("indirect"))
            .then_some((name, Some(version)))
    });
    Some(required.collect())
}

/// A table of packages, each with a version or with a table that may hold one.
fn packages(table: &Value) -> impl Iterator<Item = (&str, Option<&str>)> {
    table.as_object().into_iter().flatten().map(|(name, given)| {
        (given["package"].as_str().unwrap_or(name), given.as_str().or(given["version"].as_str()))
    })
}

fn values(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_object().into_iter().flat_map(|table| table.values())
}

fn cargo(text: &str) -> Option<Manifest> {
    let top: Value = toml::from_str(text).ok()?;
    let sections = [&top, &top["workspace"]].into_iter().chain(values(&top["target"]));
    let tables = sections.flat_map(|section| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| &section[key])
    });
    Some(tables.flat_map(packages).collect())
}

fn npm(text: &str) -> Option<Manifest> {
    let top: Value = serde_json::from_str(text).ok()?;
    let tables = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    let manager = top["packageManager"].as_str().unwrap_or_default();
    let build_tool =
        ["npm", "pnpm", "yarn", "bun"].into_iter().find(|tool| manager.starts_with(tool));
    Some(Manifest { build_tool, ..tables.iter().flat_map(|key| packages(&top[key])).collect() })
}

fn composer(text: &str) -> Option<Manifest> {
    let top: Value = serde_json::from_str(text).ok()?;
    // A name without a vendor is PHP itself or one of its extensions.
    Some(
        packages(&top["require"])
            .chain(packages(&top["require-dev"]))
            .filter(|(name, _)| name.contains('/'))
            .collect(),
    )
}

fn pyproject(text: &str) -> Option<Manifest> {
    let top: Value = toml::from_str(text).ok()?;
    let (project, poetry) = (&top["project"], &top["tool"]["poetry"]);
    let lists = [&project["dependencies"], &top["tool"]["uv"]["dev-dependencies"]]
        .into_iter()
        .chain(values(&project["optional-dependencies"]))
        .chain(values(&top["tool"]["pdm"]["dev-dependencies"]))
        .chain(values(&top["dependency-groups"]));
    let listed =
        lists.filter_map(Value::as_array).flatten().filter_map(|item| requirement(item.as_str()?));
    let groups = values(&poetry["group"]).map(|group| &group["dependencies"]);
    let tables = [&poetry["dependencies"], &poetry["dev-dependencies"]].into_iter().chain(groups);
    let tabled = tables.flat_map(packages).filter(|(name, _)| *name != "python");

    let backend = top["build-system"]["build-backend"].as_str().unwrap_or_default();
    let tools = ["poetry", "uv", "pdm", "hatch", "flit", "maturin", "setuptools"];
    let build_tool =
        tools.into_iter().find(|tool| backend.starts_with(tool) || top["tool"][tool].is_object());
    Some(Manifest { build_tool, ..listed.chain(tabled).map(normalized).collect() })
}

fn requirements(text: &str) -> Option<Manifest> {
    Some(text.lines().filter_map(requirement).map(normalized).collect())
}

/// To Python, names that differ only in case or punctuation are one package.
fn normalized<V>((name, version): (&str, V)) -> (String, V) {
    (name.to_lowercase().replace(['_', '.'], "-"), version)
}

/// `name[extras] >= version ; marker`. Options, paths and bare URLs name no package.
fn requirement(line: &str) -> Option<(&str, Option<&str>)> {
    let line = line.split([';', '#', '\\']).next()?.split("--").next()?.trim();
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let (name, rest) = line.split_at(line.find(|letter| !in_name(letter)).unwrap_or(line.len()));
    let version = rest.rsplit(']').next()?.trim().trim_start_matches("==").trim();
    let is_name = name.starts_with(char::is_alphanumeric) && !rest.starts_with([':', '+', '/']);
    is_name.then_some((name, Some(version).filter(|version| !version.starts_with('@'))))
}

/// roxmltree compares each attribute of an element with all the others, and copies every namespace
/// in scope for each element that adds one. It cannot be stopped, so both are bounded first.
fn xml(text: &str) -> Option<Document<'_>> {
    const MOST: usize = 1000;
    // An attribute has two quotes, and cannot hold a `<`.
    let is_modest = |tag: &str| tag.matches(['"', '\'']).count() <= 2 * MOST;
    let bounded = text.matches("xmlns").count() <= MOST && text.split('<').all(is_modest);
    bounded.then(|| Document::parse(text).ok())?
}

fn child<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.children().find(|child| child.tag_name().name() == name)?.text().map(str::trim)
}

fn maven(text: &str) -> Option<Manifest> {
    let document = xml(text)?;
    let named = |name| {
        document.root_element().children().filter(move |node| node.tag_name().name() == name)
    };
    let properties = named("properties").flat_map(|list| list.children());
    let properties: BTreeMap<_, _> =
        properties.map(|node| (node.tag_name().name(), node.text())).collect();
    let found = named("dependencies").flat_map(|list| list.children()).filter_map(|node| {
        let version = child(node, "version");
        let property = version
            .and_then(|text| *properties.get(text.strip_prefix("${")?.strip_suffix('}')?)?);
        Some((
            format!("{}:{}", child(node, "groupId")?, child(node, "artifactId")?),
            property.or(version),
        ))
    });
    Some(found.collect())
}

fn csproj(text: &str) -> Option<Manifest> {
    let document = xml(text)?;
    let references = document
        .descendants()
        .filter(|node| matches!(node.tag_name().name(), "PackageReference" | "FrameworkReference"));
    let found = references.filter_map(|node| {
        Some((node.attribute("Include")?, node.attribute("Version").or(child(node, "Version"))))
    });
    // The web SDK refers to ASP.NET Core without saying so.
    let is_web = document.root_element().attribute("Sdk") == Some("Microsoft.NET.Sdk.Web");
    Some(found.chain(is_web.then_some(("Microsoft.AspNetCore.App", None))).collect())
}

/// The statements of a script: what stands before the first string of each, and its strings.
fn calls<'a>(text: &'a str, comment: &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let (mut calls, mut continues) = (Vec::<(_, Vec<_>)>::new(), false);
    for line in text.lines() {
        let mut pieces = line.split(['"', '\'']);
        while let Some(piece) = pieces.next() {
            let code = piece.split(comment).next().unwrap_or_default();
            for (at, head) in code.split(['{', '}', ';']).enumerate() {
                if at > 0 || !continues {
                    calls.push((head.trim(), Vec::new()));
                }
            }
            let string = pieces.next().filter(|_| code == piece);
            continues = string.is_some() || code.trim_end().ends_with([',', '(']);
            let (Some(string), Some((_, strings))) = (string, calls.last_mut()) else { break };
            strings.push(string);
        }
    }
    calls
}

fn gradle(text: &str) -> Option<Manifest> {
    let configurations =
        ["implementation", "api", "compile", "runtime", "only", "processor", "kapt", "ksp"];
    let declarations = calls(text, "//").into_iter().filter(|(head, _)| {
        let (word, rest) = head.split_once([' ', '\t', '(']).unwrap_or((head, ""));
        let is_local = rest.contains("file") || rest.contains("project");
        !is_local && configurations.iter().any(|name| word.to_lowercase().ends_with(name))
    });
    let coordinates = declarations.flat_map(|(_, strings)| match strings.first() {
        Some(first) if first.contains(':') => {
            strings.iter().map(|one| one.split(':').collect()).collect()
        }
        _ => vec![strings],
    });
    let found = coordinates.filter_map(|parts| {
        let [group, artifact, version @ ..] = &parts[..] else { return None };
        (!group.is_empty()).then(|| (format!("{group}:{artifact}"), version.first().copied()))
    });
    Some(found.collect())
}

fn gemfile(text: &str) -> Option<Manifest> {
    let is_version = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_digit() || "~<>=".contains(first))
    };
    let gems = calls(text, "#").into_iter().filter(|(head, _)| matches!(*head, "gem" | "gem("));
    Some(
        gems.filter_map(|(_, strings)| {
            Some((*strings.first()?, strings.get(1).copied().filter(is_version)))
        })
        .collect(),
    )
}
