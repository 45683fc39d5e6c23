//! Asks the running kernel which walls it offers.

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

/// The first Landlock ABI that can stop an outside file from being truncated.
pub const SUFFICIENT_LANDLOCK: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub openat2: bool,
    pub seccomp: bool,
    /// The ABI version, or 0.
    pub landlock: u32,
}

impl Kernel {
    pub fn detect() -> Self {
        const LANDLOCK_CREATE_RULESET_VERSION: u32 = 1;
        let (flags, action) = (OFlags::PATH | OFlags::CLOEXEC, libc::SECCOMP_RET_KILL_PROCESS);
        // SAFETY: the kernel only reads `action`, which outlives the call.
        let seccomp = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action)
        };
        // SAFETY: asking for the version takes no memory and makes no fd.
        let landlock = unsafe {
            let query = LANDLOCK_CREATE_RULESET_VERSION;
            libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, query)
        };
        Self {
            openat2: openat2(CWD, "/", flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok(),
            seccomp: seccomp == 0,
            landlock: landlock.try_into().unwrap_or(0),
        }
    }
}
