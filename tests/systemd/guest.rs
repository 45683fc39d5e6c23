//! A machine with a real systemd and journald, in which the shipped units run.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// What the guest's ID 0 is on the host.
pub const FIRST_ID: u32 = 300_000;

pub struct Guest {
    boot: Child,
    init: String,
}

impl Guest {
    /// Boots it and starts the service, or says why this host cannot.
    pub fn start(binary: &str) -> Result<Self, &'static str> {
        if !rustix::process::geteuid().is_root() {
            return Err("booting systemd in namespaces needs root");
        } else if !Path::new("/usr/lib/systemd/systemd").exists() {
            return Err("systemd is not installed");
        } else if !std::fs::read_to_string("/proc/mounts").unwrap().contains(" cgroup2 rw") {
            return Err("there is no writable cgroup2 filesystem");
        } else if !Command::new("unshare")
            .args(["--user", "--mount", "true"])
            .status()
            .is_ok_and(|ran| ran.success())
        {
            return Err("namespaces cannot be made here");
        }
        let mut boot = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/systemd/boot"));
        let mut boot = boot
            .arg(binary)
            .arg(FIRST_ID.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let init = BufReader::new(boot.stdout.take().unwrap())
            .lines()
            .next()
            .expect("systemd boots")
            .unwrap();
        let guest = Self { boot, init };
        guest.shell("systemctl enable --now beneath.socket");
        Ok(guest)
    }

    /// Runs `words` inside, as a user with their groups.
    pub fn command(&self, user: &str, words: &[&str]) -> Command {
        let mut command = Command::new("nsenter");
        command.args([
            "--all",
            "--target",
            &self.init,
            "setpriv",
            "--init-groups",
            "--reuid",
            user,
            "--regid",
            user,
        ]);
        command
            .args(words)
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin")
            .env("HOME", format!("/home/{user}"));
        command
    }

    /// The output of a script that root runs inside, and that must work.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = self.command("root", &["sh", "-ec", script]).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{script}: {stdout}{stderr}");
        stdout
    }

    /// The host's pids of the services that are running.
    pub fn children(&self) -> Vec<u32> {
        let children =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.init)).unwrap();
        children.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    /// Where the host sees one of the guest's files.
    pub fn path(&self, inside: &str) -> PathBuf {
        format!("/proc/{}/root{inside}", self.init).into()
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        drop(self.boot.stdin.take());
        let _ = self.boot.wait();
    }
}
