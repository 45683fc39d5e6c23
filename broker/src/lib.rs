//! The broker: it opens the roots, starts the other processes and writes the logs.
//!
//! It is the one process that is not sandboxed, so it reads no client bytes and no file's
//! content. All that it can be asked is [`Request`], and [`Broker::answer`] is all that it does.

pub mod audit;
mod child;
mod hazards;
mod locate;
mod policy;
mod roots;
mod store;
mod walls;

use std::fmt::Display;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitStatus;

use beneath_privsep::child::{Executable, Role, release_stdio, survive_file_size_limit};
use beneath_privsep::{channel, identity, inode};
use beneath_protocol::control::*;
use beneath_protocol::path::{RawPath, printable};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::audit::{Audit, Event};
use crate::child::Child;
pub use crate::locate::Links;
pub use crate::policy::{History, Policy, RootsMode};
use crate::roots::{Grant, Roots};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error("the worker could not confine itself: {0}")]
    Unconfined(String),
    #[error("a killed child process is stuck in the kernel, so no other can take its place")]
    Stuck,
    #[error(transparent)]
    Rules(#[from] beneath_rules::BadPattern),
    #[error(transparent)]
    Privsep(#[from] beneath_privsep::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes to stderr, where nothing that a client or child chose can act on a terminal.
pub fn log(message: impl Display) {
    let lines = printable(&message.to_string()).replace('\n', "\nbeneath: ");
    let _ = io::stderr().write_all(format!("beneath: {lines}\n").as_bytes());
}

pub struct Broker<'p> {
    policy: &'p Policy,
    executable: Executable,
    walls: Walls,
    audit: Audit,
    roots: Roots<'p>,
    grant: Grant,
    worker: Option<Child>,
}

impl<'p> Broker<'p> {
    /// Gives up privileges, checks the kernel and opens the directories, in that order.
    pub fn new(policy: &'p Policy, mut audit: Audit) -> Result<Self, Error> {
        let executable = Executable::open()?;
        identity::renounce()?;
        audit.verify = policy.must_audit;
        survive_file_size_limit();
        // A walk holds an fd for each of up to 1,024 levels.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        let walls = walls::choose(policy)?;
        let mut roots = Roots::new(policy)?;
        let grant = roots.grant()?;
        Ok(Self { policy, executable, walls, audit, roots, grant, worker: None })
    }

    /// Runs a front on this process's stdio until it ends.
    pub fn serve(mut self, errand: Errand) -> Result<ExitStatus, Error> {
        let may_narrow = matches!(errand, Errand::Service);
        let mut front = self.start_front(self.walls, errand)?;
        release_stdio()?;
        if may_narrow {
            let Ok(dirs) = front.control.receive::<Vec<RawPath>>(MAX_REQUEST) else {
                return front.wait();
            };
            self.roots.narrow(&dirs)?;
            self.regrant()?;
        }
        self.replace_worker(&front)?;
        let janitor = self.start_janitor();
        loop {
            let waiting = [Some(front.control.as_fd()), front.log(), self.worker_log()];
            let mut fds: Vec<_> =
                waiting.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
            let _ = poll(&mut fds, None);
            let asked = !fds[0].revents().is_empty();
            self.worker.iter_mut().chain([&mut front]).for_each(Child::relay_log);
            if asked {
                match front.control.receive(MAX_REQUEST) {
                    Ok(request) => self.answer(request, &front)?,
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(error)?,
                    Err(_) => break,
                }
            }
        }
        let status = front.wait()?;
        if status.code().is_none() {
            self.report(Role::Front, status, Fault::Died);
        }
        if let Some((janitor, unused)) = janitor {
            janitor.wait().map(|_| unused.remove())?;
        }
        Ok(status)
    }

    fn answer(&mut self, request: Request, front: &Child) -> Result<(), Error> {
        match request {
            Request::Roots(names) => {
                let changed = self.set_roots(&names)?;
                self.answer_change(changed, front)
            }
            Request::NoRoots => {
                self.roots.closed = true;
                Ok(())
            }
            Request::Refresh => {
                let changed = !inode::unchanged(&self.grant.scope) && self.regrant()?;
                self.answer_change(changed, front)
            }
            Request::Replace(fault) => {
                if let Some(worker) = self.worker.take() {
                    let status = if fault == Fault::Died { worker.wait() } else { worker.kill() };
                    self.report(Role::Worker, status?, fault);
                }
                self.regrant()?;
                self.replace_worker(front)
            }
            Request::Record(call) => {
                let first = self.grant.scope.roots.first().map(|root| &*root.name);
                let recorded = self.audit.record(&Event::call(call, first, self.policy));
                if self.auditing() == Auditing::Required {
                    front.control.send(&Answer::Recorded(recorded))?;
                }
                Ok(())
            }
        }
    }

    /// Rules on the client's roots. Returns whether a new worker is needed.
    pub fn set_roots(&mut self, names: &[RawPath]) -> Result<bool, Error> {
        let refused = self.roots.request(names);
        if !refused.is_empty() {
            self.audit.record(&Event::RootsRefused { paths: refused });
        }
        self.regrant()
    }

    fn regrant(&mut self) -> Result<bool, Error> {
        let old = std::mem::replace(&mut self.grant, self.roots.grant()?);
        if old.scope.roots != self.grant.scope.roots {
            self.audit.record(&Event::roots(&self.grant.scope));
        }
        Ok(old.scope != self.grant.scope)
    }

    fn answer_change(&mut self, changed: bool, front: &Child) -> Result<(), Error> {
        if changed { self.replace_worker(front) } else { Ok(front.control.send(&Answer::Same)?) }
    }

    /// Landlock cannot be widened, so other roots need another worker. The old one goes first.
    fn replace_worker(&mut self, front: &Child) -> Result<(), Error> {
        self.worker.take().map(Child::kill).transpose()?;
        let (worker, channel) = self.start_confined_worker()?;
        self.worker = Some(worker);
        front.control.send(&Answer::Worker)?;
        Ok(front.control.send_fd(channel)?)
    }

    fn start_confined_worker(&mut self) -> Result<(Child, OwnedFd), Error> {
        match self.start_worker(self.walls, &self.grant, Duty::Serve) {
            Err(Error::Unconfined(cause)) if self.walls.jail => {
                walls::forgo_jail(self.policy, &cause)?;
                self.walls.jail = false;
                self.start_worker(self.walls, &self.grant, Duty::Serve)
            }
            started => started,
        }
    }

    fn start_worker(
        &self,
        walls: Walls,
        grant: &Grant,
        duty: Duty,
    ) -> Result<(Child, OwnedFd), Error> {
        let worker = Child::start(&self.executable, Role::Worker)?;
        let (ours, theirs) = channel::pair()?;
        let (scope, settings) = (grant.scope.clone(), self.policy.settings.clone());
        worker.control.send(&WorkerSetup { walls, scope, settings, duty })?;
        grant.fds.iter().chain([&theirs]).try_for_each(|fd| worker.control.send_fd(fd))?;
        let ready = worker.control.receive::<Ready>(MAX_REQUEST);
        ready.unwrap_or(Err("it ended at once".into())).map_err(Error::Unconfined)?;
        Ok((worker, ours))
    }

    fn start_front(&self, walls: Walls, errand: Errand) -> Result<Child, Error> {
        let front = Child::start(&self.executable, Role::Front)?;
        front.control.send(&FrontSetup {
            walls,
            limits: self.policy.settings.limits,
            tools: self.policy.tools.clone(),
            has_dirs: self.roots.has_dirs(),
            takes_roots: self.policy.roots != RootsMode::Ignore,
            auditing: self.auditing(),
            errand,
        })?;
        Ok(front)
    }

    /// A worker with no roots and no front empties the histories that have gone unused.
    fn start_janitor(&self) -> Option<(Child, store::Unused)> {
        let (grant, unused) = self.roots.store.as_ref()?.unused(&self.grant.scope)?;
        let (janitor, _) = self.start_worker(self.walls, &grant, Duty::Expire).ok()?;
        Some((janitor, unused))
    }

    /// For `doctor`: the walls behind which a real worker has just started.
    pub fn prove_walls(&mut self) -> Result<Walls, Error> {
        self.start_confined_worker().map(|_| self.walls)
    }

    /// For `doctor`: how a real child behind `walls` ends when it tries a forbidden act.
    pub fn probe(&self, role: Role, walls: Walls, probe: Probe) -> Result<ExitStatus, Error> {
        match role {
            Role::Front => self.start_front(walls, Errand::Probe(probe))?.wait(),
            Role::Worker => self.start_worker(walls, &self.grant, Duty::Probe(probe))?.0.wait(),
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.grant.scope
    }

    fn worker_log(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        self.worker.as_ref()?.log()
    }

    fn auditing(&self) -> Auditing {
        match (self.audit.is_on(), self.policy.must_audit) {
            (false, _) => Auditing::Off,
            (true, false) => Auditing::On,
            (true, true) => Auditing::Required,
        }
    }

    fn report(&mut self, role: Role, status: ExitStatus, fault: Fault) {
        let event = Event::death(role, status, fault);
        log(&event);
        self.audit.record(&event);
    }
}
