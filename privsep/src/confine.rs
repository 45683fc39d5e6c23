//! The one sequence by which a child confines itself.

use std::os::fd::OwnedFd;

use beneath_protocol::control::{Scope, Walls};

use crate::child::Role;
use crate::{Error, identity, jail, landlock, seccomp};

/// A directory that stays within reach.
pub struct Allowed {
    pub fd: OwnedFd,
    pub writable: bool,
}

/// Confines this process to `allowed`, whose fds the jail replaces with its own.
///
/// Call it before starting a thread: all of this binds the calling thread and its descendants.
pub fn confine(
    role: Role,
    walls: Walls,
    scope: &Scope,
    allowed: &mut [Allowed],
) -> Result<(), Error> {
    // First, because it needs a dumpable process to write `uid_map`, and Landlock forbids mounts.
    // A front can neither open nor stat a file, so it has nothing to be jailed from.
    if walls.jail && role == Role::Worker {
        jail::enter(scope, allowed)?;
    }
    // After the jail, whose user namespace comes with every capability. Landlock and seccomp
    // need the `no_new_privs` that this sets.
    identity::renounce()?;
    if walls.landlock {
        landlock::restrict(allowed)?;
    }
    // Last, because it forbids the syscalls that the steps above make.
    if walls.seccomp {
        seccomp::restrict(role)?;
    }
    Ok(())
}
