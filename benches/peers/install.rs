//! Installs the peers from npm and crates.io, unless they are there, and says how to start each.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

const NODE_PACKAGE: &str = "@modelcontextprotocol/server-filesystem";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Beneath,
    Node,
    RustMcpFilesystem,
    McpFilesystem,
}

pub struct Server {
    pub name: String,
    pub family: Family,
    program: PathBuf,
    /// What stands before the directory.
    arguments: Vec<String>,
}

pub struct Peers {
    /// Beneath comes first.
    pub servers: Vec<Server>,
    pub node: PathBuf,
    pub rg: PathBuf,
    pub fd: PathBuf,
}

impl Server {
    pub fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(directory);
        command
    }
}

pub fn all(folder: &Path) -> Result<Peers> {
    let own = folder.join("node/bin/node");
    let node = if own.exists() { own } else { "node".into() };
    let major = version(&node)?.split('.').next().unwrap_or_default().parse::<u32>()?;
    if major < 24 {
        return Err(format!("Node.js {major} is too old: put 24 or later first in PATH").into());
    }
    let program = env::var_os("BENEATH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_beneath").into());
    let (name, family) = ("Beneath".into(), Family::Beneath);
    let mut servers = vec![Server { name, family, program: program.into(), arguments: vec![] }];
    for version in ["2026.8.31", "2.3.0"] {
        let (name, arguments) = (format!("Node {version}"), vec![npm(folder, version)?]);
        servers.push(Server { name, family: Family::Node, program: node.clone(), arguments });
    }
    for (family, name, version, arguments) in [
        (Family::RustMcpFilesystem, "rust-mcp-filesystem", "0.4.5", "--allow-write --enable-roots"),
        (
            Family::McpFilesystem,
            "mcp-filesystem",
            "2.3.0",
            "--stdio --enable-read --enable-write -d",
        ),
    ] {
        servers.push(Server {
            name: format!("{name} {version}"),
            family,
            program: cargo(folder, &format!("{name}@{version}"), name)?,
            arguments: arguments.split(' ').map(String::from).collect(),
        });
    }
    let (rg, fd) = (cargo(folder, "ripgrep", "rg")?, cargo(folder, "fd-find", "fd")?);
    Ok(Peers { servers, node, rg, fd })
}

pub fn version(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.map_err(|error| format!("{}: {error}", program.display()))?;
    let text = String::from_utf8(output.stdout)?;
    let number = text.split_whitespace().find(|word| word.contains('.')).ok_or("no version")?;
    Ok(number.trim_start_matches('v').into())
}

/// Returns the server's script.
fn npm(folder: &Path, version: &str) -> Result<String> {
    let prefix = folder.join(format!("npm-{version}"));
    let script = prefix.join("node_modules").join(NODE_PACKAGE).join("dist/index.js");
    let mut install = Command::new("npm");
    install.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
    provide(&script, install.arg(prefix).arg(format!("{NODE_PACKAGE}@{version}")))?;
    Ok(script.display().to_string())
}

fn cargo(folder: &Path, package: &str, program: &str) -> Result<PathBuf> {
    let root = folder.join(package.split('@').next().unwrap_or(package));
    let program = root.join("bin").join(program);
    let mut install = Command::new("cargo");
    provide(&program, install.args(["install", "--locked", package, "--root"]).arg(root))?;
    Ok(program)
}

fn provide(file: &Path, install: &mut Command) -> Result<()> {
    // Our own stdout is for the tables.
    if file.exists() || install.stdout(std::io::stderr()).status().is_ok_and(|end| end.success()) {
        return Ok(());
    }
    Err(format!("this failed: {install:?}").into())
}
