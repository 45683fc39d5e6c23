//! The broker: it opens the roots, starts the other processes and writes the logs.
//!
//! It is the one process that is not sandboxed, so it reads no client bytes and no file's
//! content. All that it can be asked is the front's [`Request`] and the worker's [`WantIndexer`],
//! and [`Broker::answer`] and [`Broker::answer_worker`] are all that it does.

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
    /// Whether the worker is still listened to. One bad frame ends that.
    hears_worker: bool,
    indexer: Option<Child>,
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
        Ok(Self {
            policy,
            executable,
            walls,
            audit,
            roots,
            grant,
            worker: None,
            hears_worker: false,
            indexer: None,
        })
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
            let worker = self.worker.as_ref().filter(|_| self.hears_worker);
            let controls = [Some(&front), worker].map(|child| Some(child?.control.as_fd()));
            let logs = [Some(&front), self.worker.as_ref(), self.indexer.as_ref()];
            let waiting = [&controls[..], &logs.map(|child| child?.log())].concat();
            let mut fds: Vec<_> =
                waiting.iter().flatten().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
            let _ = poll(&mut fds, None);
            let asked = !fds[0].revents().is_empty();
            let worker_asked = worker.is_some() && !fds[1].revents().is_empty();
            let children = self.worker.iter_mut().chain(&mut self.indexer);
            children.chain([&mut front]).for_each(Child::relay_log);
            if worker_asked {
                self.hears_worker = self.answer_worker().is_ok();
            }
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

    /// Gives the worker a new indexer in place of its last. The worker's channel does not block,
    /// so half a frame, or an answer left unread, is an error here and never a wait.
    fn answer_worker(&mut self) -> Result<(), Error> {
        let Some(worker) = &self.worker else { return Ok(()) };
        let WantIndexer { last } = worker.control.receive(1)?;
        let ended = self.indexer.take().map(Child::kill).transpose();
        self.indexer = ended
            .as_ref()
            .ok()
            .and_then(|_| self.start_indexer(self.walls, None).map_err(log).ok());
        worker.control.send(&self.indexer.is_some())?;
        self.indexer.iter().try_for_each(|indexer| worker.control.send_fd(&indexer.control))?;
        ended?.into_iter().for_each(|status| self.report(Role::Indexer, status, last));
        Ok(())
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
        self.indexer = None;
        let (worker, channel) = self.start_confined_worker()?;
        worker.control.never_block()?;
        (self.worker, self.hears_worker) = (Some(worker), true);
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

    /// After the setup the channel is the worker's, and the broker never reads from it.
    fn start_indexer(&self, walls: Walls, probe: Option<Probe>) -> Result<Child, Error> {
        let indexer = Child::start(&self.executable, Role::Indexer)?;
        indexer.control.send(&IndexerSetup { walls, probe })?;
        indexer.control.never_block()?;
        Ok(indexer)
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
            Role::Indexer => self.start_indexer(walls, Some(probe))?.wait(),
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.grant.scope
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
