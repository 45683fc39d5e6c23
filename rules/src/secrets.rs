//! The patterns of `--deny-secrets`. Each applies at any depth.

#[rustfmt::skip]
pub const DENIED: &[&str] = &[
    ".env*", "!.env.example",
    // Keys
    "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
    // Where tools keep keys and tokens
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", "secrets", ".secrets", "credentials",
    "credentials.json", ".credentials.json", "credentials.toml", ".git-credentials",
    ".netrc", ".npmrc", ".pypirc", ".pgpass",
    "**/.docker/config.json", "**/.config/gcloud", "**/.config/gh/hosts.yml", "**/.codex/auth.json",
];

/// Whatever another program will run, or take orders from, later.
#[rustfmt::skip]
pub const PROTECTED: &[&str] = &[
    // Git. A `.git` that is a file or a link, or a `commondir`, sends it to other hooks and settings.
    ".git", "!.git/", "**/.git/**/hooks", "**/.git/config", "**/.git/modules/**/config",
    "**/.git/**/config.worktree", "**/.git/**/commondir",
    ".gitconfig", "**/.config/git", ".gitmodules", ".ripgreprc",
    // Shells and sessions
    ".profile", ".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
    ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xprofile",
    "**/.config/fish", "**/.config/autostart", "**/.config/systemd", "**/.config/environment.d",
    // Editors
    ".vscode", ".idea", ".zed", "**/.config/zed", "**/.config/Code/User",
    // MCP clients' settings, commands and agents
    ".mcp.json", ".claude", ".claude.json", "claude_desktop_config.json", ".cursor", ".codex", ".gemini",
];
