//! Where each client keeps its servers, and in what form.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Vscode,
    Cursor,
    Codex,
    Gemini,
    Zed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    /// With comments and trailing commas.
    Jsonc,
    Toml,
}

pub struct Layout {
    pub name: &'static str,
    /// The user's file is `user_file` in the directory that `variable` names, or else in `~/folder`.
    pub variable: Option<&'static str>,
    pub folder: &'static str,
    pub user_file: &'static str,
    pub project_file: Option<&'static str>,
    pub syntax: Syntax,
    /// The key that holds the servers.
    pub servers: &'static str,
    /// Whether an entry says `"type": "stdio"`.
    pub typed: bool,
    /// What starts a variable that the client replaces in an argument. None has an escape for it.
    pub expands: Option<&'static str>,
}

impl Client {
    pub fn layout(self) -> Layout {
        let usual = Layout {
            name: "",
            variable: Some("XDG_CONFIG_HOME"),
            folder: ".config",
            user_file: "",
            project_file: None,
            syntax: Syntax::Jsonc,
            servers: "mcpServers",
            typed: false,
            expands: None,
        };
        match self {
            Self::ClaudeCode => Layout {
                name: "Claude Code",
                variable: Some("CLAUDE_CONFIG_DIR"),
                folder: "",
                user_file: ".claude.json",
                project_file: Some(".mcp.json"),
                syntax: Syntax::Json,
                typed: true,
                expands: Some("${"),
                ..usual
            },
            Self::ClaudeDesktop => Layout {
                name: "Claude Desktop",
                user_file: "Claude/claude_desktop_config.json",
                syntax: Syntax::Json,
                ..usual
            },
            Self::Vscode => Layout {
                name: "VS Code",
                user_file: "Code/User/mcp.json",
                project_file: Some(".vscode/mcp.json"),
                servers: "servers",
                typed: true,
                expands: Some("${"),
                ..usual
            },
            Self::Cursor => Layout {
                name: "Cursor",
                variable: None,
                folder: ".cursor",
                user_file: "mcp.json",
                project_file: Some(".cursor/mcp.json"),
                typed: true,
                expands: Some("${"),
                ..usual
            },
            Self::Codex => Layout {
                name: "Codex",
                variable: Some("CODEX_HOME"),
                folder: ".codex",
                user_file: "config.toml",
                project_file: Some(".codex/config.toml"),
                syntax: Syntax::Toml,
                servers: "mcp_servers",
                ..usual
            },
            Self::Gemini => Layout {
                name: "Gemini CLI",
                variable: Some("GEMINI_CLI_HOME"),
                folder: "",
                user_file: ".gemini/settings.json",
                project_file: Some(".gemini/settings.json"),
                expands: Some("$"),
                ..usual
            },
            Self::Zed => Layout {
                name: "Zed",
                user_file: "zed/settings.json",
                project_file: Some(".zed/settings.json"),
                servers: "context_servers",
                ..usual
            },
        }
    }
}

impl Layout {
    pub fn would_expand(&self, word: &str) -> bool {
        self.expands.is_some_and(|start| word.contains(start))
    }
}
