//! Rules on which directories a worker is given.
//!
//! There are three lists, each of which may be bounded by the one before: the DIRs, the share of
//! them that a connection to the service asks for, and the client's roots.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use beneath_privsep::inode;
use beneath_protocol::control::{Anchors, Inode, Root, Scope};
use beneath_protocol::path::{RawPath, show};
use beneath_rules::Rules;

use crate::locate::{Directory, Links};
use crate::store::Store;
use crate::{Error, Policy, RootsMode, hazards, log};

/// The most roots in one list, and the most that may anchor rules on one connection.
const MAX_ROOTS: usize = 1024;

/// A worker's scope, and the fds that go with it: the roots', then the histories'.
#[derive(Default)]
pub struct Grant {
    pub scope: Scope,
    pub fds: Vec<OwnedFd>,
}

/// A name that was accepted, and the directory that it means, if it means one now.
struct Slot {
    name: PathBuf,
    held: Option<Directory>,
}

pub struct Roots<'p> {
    policy: &'p Policy,
    dirs: Vec<Slot>,
    narrowed: Option<Vec<Slot>>,
    /// The client's roots, once some have been in force.
    requested: Option<Vec<Slot>>,
    pub closed: bool,
    read_only: Vec<RawPath>,
    /// Where a worker of this connection could have planted a link.
    once_writable: HashSet<Inode>,
    anchors: Anchors,
    rules: Rules,
    pub store: Option<Store>,
}

impl<'p> Roots<'p> {
    pub fn new(policy: &'p Policy) -> Result<Self, Error> {
        let mut roots = Self {
            policy,
            dirs: Vec::new(),
            narrowed: None,
            requested: None,
            closed: policy.roots == RootsMode::Ignore,
            read_only: Vec::new(),
            once_writable: HashSet::new(),
            anchors: Anchors::default(),
            rules: Rules::default(),
            store: Store::new(policy),
        };
        let skip = |name: &Path, cause: &str| {
            log(format_args!("warning: skipping {}: {cause}", show(name)))
        };
        let open = |name: &Path| roots.open(&policy.absolute(name), policy.links);
        let mut found = Vec::new();
        for name in &policy.dirs {
            found.extend(open(name).inspect_err(|cause| skip(name, &cause.to_string())));
        }
        for name in &policy.read_only_dirs {
            let missing = |cause| {
                Error::Refused(format!("--read-only-dir {} must exist: {cause}", show(name)))
            };
            found.push(open(name).map_err(missing)?);
        }
        found.iter().for_each(|directory| roots.note_dir(directory));
        roots.compile_rules()?;
        for directory in found {
            if let Some(cause) = roots.objection(&directory) {
                skip(&directory.name, cause);
            } else {
                roots.vet(&directory)?;
                roots.dirs.push(directory.into());
            }
        }
        if roots.dirs.is_empty() && !(policy.dirs.is_empty() && policy.read_only_dirs.is_empty()) {
            return Err(Error::Refused("none of the directories can be served".into()));
        }
        Ok(roots)
    }

    pub fn has_dirs(&self) -> bool {
        !self.dirs.is_empty()
    }

    /// Lowers the ceiling to `names`, all of which must lie under it.
    pub fn narrow(&mut self, names: &[RawPath]) -> Result<(), Error> {
        let mut accepted = Vec::new();
        for name in names.iter().take(MAX_ROOTS).map(|name| self.policy.absolute(name)) {
            // The client reads this, so it must not tell what exists outside the ceiling.
            let why = "it is not a directory that the policy gives this user";
            let refuse = |_| Error::Refused(format!("{} cannot be served: {why}", show(&name)));
            accepted.extend(
                self.admit(&name, Some(&self.dirs)).map_err(refuse)?.into_iter().map(Slot::from),
            );
        }
        self.narrowed = (!names.is_empty()).then_some(accepted);
        Ok(())
    }

    /// Takes the client's list in place of its last one. Returns the names that were refused.
    pub fn request(&mut self, names: &[RawPath]) -> Vec<String> {
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        if names.len() > MAX_ROOTS {
            log(format_args!("warning: ignoring all but the first {MAX_ROOTS} roots"));
        }
        for name in names.iter().take(MAX_ROOTS).map(|name| self.policy.absolute(name)) {
            let closed = || Err(Error::Refused("this connection takes no roots".into()));
            match if self.closed { closed() } else { self.admit(&name, self.ceiling()) } {
                Ok(directories) => accepted.extend(directories.into_iter().map(Slot::from)),
                Err(cause) => {
                    log(format_args!("warning: ignoring the root {}: {cause}", show(&name)));
                    refused.push(show(&name).into());
                }
            }
        }
        // Until roots have been in force, a list with nothing usable leaves the DIRs standing.
        if self.requested.is_some() || !accepted.is_empty() {
            self.requested = Some(accepted);
        }
        refused
    }

    /// What a worker gets now.
    pub fn grant(&mut self) -> Result<Grant, Error> {
        // Noted before the names are opened: if one changes in between, the worker will see it.
        let watched =
            self.slots().map(|slot| ((&slot.name).into(), inode::of_name(&slot.name))).collect();
        self.renew()?;
        let base = self
            .base()
            .iter()
            .filter(|_| self.requested.is_none() || self.policy.roots == RootsMode::Add);
        let slots: Vec<_> = base.chain(self.requested.iter().flatten()).collect();
        let scope = Scope {
            gone_first: slots
                .first()
                .filter(|first| first.held.is_none())
                .map(|first| (&first.name).into()),
            read_only: self.read_only.clone(),
            anchors: self.anchors.clone(),
            store: self.policy.store.as_ref().map(RawPath::from),
            watched,
            ..Scope::default()
        };
        let mut grant = Grant { scope, fds: Vec::new() };
        for directory in slots.iter().filter_map(|slot| slot.held.as_ref()) {
            let (name, real) = ((&directory.name).into(), (&directory.real).into());
            let root =
                Root { name, real, inode: directory.inode, writable: self.is_writable(directory) };
            if !grant.scope.roots.contains(&root) {
                grant.scope.roots.push(root);
                grant.fds.push(directory.fd.try_clone()?);
            }
        }
        self.once_writable
            .extend(grant.scope.roots.iter().filter(|root| root.writable).map(|root| root.inode));
        self.store.iter().for_each(|store| store.add_histories(&mut grant));
        Ok(grant)
    }

    /// Rules anew on every name, since it may have come to mean another directory.
    fn renew(&mut self) -> Result<(), Error> {
        let anchors = self.anchors.clone();
        for index in 0..self.dirs.len() {
            let opened = self.open(&self.dirs[index].name, self.policy.links).ok();
            opened.iter().for_each(|directory| self.note_dir(directory));
            self.dirs[index].held = opened.filter(|directory| self.vet(directory).is_ok());
        }
        self.narrowed = self.narrowed.as_ref().map(|slots| self.readmit(slots, Some(&self.dirs)));
        self.requested = self.requested.as_ref().map(|slots| self.readmit(slots, self.ceiling()));

        let rules = &self.policy.settings.rules;
        let chosen = self
            .narrowed
            .iter()
            .chain(&self.requested)
            .flatten()
            .filter_map(|slot| slot.held.as_ref());
        for held in chosen.filter(|_| !(rules.deny.is_empty() && rules.protect.is_empty())) {
            add(&mut self.anchors.roots, &held.real);
        }
        if anchors != self.anchors {
            self.compile_rules()?;
        }
        // One root of a list can put another under a rule.
        for slot in self.narrowed.iter_mut().chain(&mut self.requested).flatten() {
            slot.held.take_if(|held| self.rules.deny.covers(&held.real, true));
        }
        Ok(())
    }

    fn readmit(&self, slots: &[Slot], ceiling: Option<&[Slot]>) -> Vec<Slot> {
        let readmit = |Slot { name, .. }: &Slot| {
            let mut admitted = self.admit(name, ceiling).into_iter().flatten();
            Slot { held: admitted.find(|directory| directory.name == *name), name: name.clone() }
        };
        slots.iter().map(readmit).collect()
    }

    /// The directories that `name` stands for: itself, or its share of the ceiling.
    fn admit(&self, name: &Path, ceiling: Option<&[Slot]>) -> Result<Vec<Directory>, Error> {
        let asked = self.open(name, Links::Any)?;
        let Some(ceiling) = ceiling else { return self.vet(&asked).map(|()| vec![asked]) };
        let ceiling = ceiling.iter().filter_map(|slot| slot.held.as_ref());
        let name =
            if ceiling.clone().any(|top| name.starts_with(&top.name)) { name } else { &asked.real };
        let inside = ceiling.clone().find_map(|top| top.beneath(name, &asked.real));
        let covered = ceiling.filter(|top| {
            top.inode != asked.inode
                && (top.real.starts_with(&asked.real) || top.name.starts_with(&asked.name))
        });
        let found = inside
            .into_iter()
            .chain(covered.map(Directory::again))
            .collect::<Result<Vec<_>, _>>()?;
        if found.is_empty() {
            return Err(Error::Refused("it is outside the server's directories".into()));
        }
        found.iter().try_for_each(|directory| self.vet(directory)).map(|()| found)
    }

    /// A name that still means the directory held for it needs no new ruling on its links.
    fn open(&self, name: &Path, links: Links) -> std::io::Result<Directory> {
        let now = inode::of_name(name);
        match self.held().find(|held| held.name == name && Some(held.inode) == now) {
            Some(held) => held.again(),
            None => Directory::open(name, &self.once_writable, links),
        }
    }

    fn vet(&self, directory: &Directory) -> Result<(), Error> {
        match self.objection(directory) {
            Some(cause) => Err(Error::Refused(cause.into())),
            None if self.held().any(|held| held.inode == directory.inode) => Ok(()),
            None => hazards::check(self.policy, &directory.real, self.is_writable(directory)),
        }
    }

    fn objection(&self, Directory { name, real, .. }: &Directory) -> Option<&'static str> {
        if [name, real].iter().any(|path| self.rules.deny.covers(path, true)) {
            Some("a deny rule covers it")
        } else if self.policy.store.as_ref().is_some_and(|store| real.starts_with(store)) {
            Some("it is in the history store")
        } else if self.anchors.roots.len() >= MAX_ROOTS
            && !self.anchors.roots.contains(&real.into())
        {
            Some("this connection has had too many different roots; reconnect")
        } else {
            None
        }
    }

    fn is_writable(&self, Directory { name, real, .. }: &Directory) -> bool {
        !(self.policy.read_only
            || self.read_only.iter().any(|place| real.starts_with(&**place))
            || [name, real].iter().any(|path| self.rules.protect.covers(path, true)))
    }

    /// What is served until the client's roots are in force.
    fn base(&self) -> &[Slot] {
        self.narrowed.as_deref().unwrap_or(&self.dirs)
    }

    fn ceiling(&self) -> Option<&[Slot]> {
        (self.policy.ceiling && self.has_dirs()).then(|| self.base())
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.dirs.iter().chain(self.narrowed.iter().chain(&self.requested).flatten())
    }

    fn held(&self) -> impl Iterator<Item = &Directory> {
        self.slots().filter_map(|slot| slot.held.as_ref())
    }

    /// Remembers where a DIR really is. Neither list ever shrinks, so no root lifts a rule.
    fn note_dir(&mut self, Directory { name, real, .. }: &Directory) {
        if self.policy.read_only_dirs.iter().any(|given| self.policy.absolute(given) == *name) {
            add(&mut self.read_only, name);
            add(&mut self.read_only, real);
        }
        add(&mut self.anchors.dirs, real);
    }

    fn compile_rules(&mut self) -> Result<(), Error> {
        let settings = &self.policy.settings;
        self.rules = Rules::new(&settings.rules, &self.anchors, settings.home.as_deref())?;
        Ok(())
    }
}

impl From<Directory> for Slot {
    fn from(held: Directory) -> Self {
        Self { name: held.name.clone(), held: Some(held) }
    }
}

fn add(list: &mut Vec<RawPath>, path: &Path) {
    if !list.iter().any(|known| **known == *path) {
        list.push(path.into());
    }
}
