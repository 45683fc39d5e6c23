//! Rules on which directories a worker is given.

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
    /// The client's roots, once some have been in force.
    requested: Option<Vec<Slot>>,
    closed: bool,
    read_only: Vec<RawPath>,
    /// Where a worker of this connection could have planted a link.
    once_writable: HashSet<Inode>,
    anchors: Anchors,
    rules: Rules,
    store: Option<Store>,
}

impl<'p> Roots<'p> {
    pub fn new(policy: &'p Policy) -> Result<Self, Error> {
        let anchors = Anchors::default();
        let mut roots = Self {
            policy,
            dirs: Vec::new(),
            requested: None,
            closed: policy.roots == RootsMode::Ignore,
            read_only: Vec::new(),
            once_writable: HashSet::new(),
            rules: compile(policy, &anchors)?,
            anchors,
            store: Store::new(policy),
        };
        let open =
            |name: &Path| Directory::open(&policy.absolute(name), &HashSet::new(), policy.links);
        let mut found = Vec::new();
        for name in &policy.dirs {
            match open(name) {
                Ok(directory) => found.push(directory),
                Err(cause) => log(format_args!("warning: skipping {}: {cause}", show(name))),
            }
        }
        for name in &policy.read_only_dirs {
            found.push(open(name).map_err(|cause| {
                Error::Refused(format!("--read-only-dir {} must exist: {cause}", show(name)))
            })?);
        }
        found.iter().try_for_each(|directory| roots.note_dir(directory))?;
        for directory in found {
            match roots.objection(&directory) {
                Some(cause) => {
                    log(format_args!("warning: skipping {}: {cause}", show(&directory.name)))
                }
                None => {
                    hazards::check(policy, &directory.real, roots.is_writable(&directory))?;
                    roots.dirs.push(Slot { name: directory.name.clone(), held: Some(directory) });
                }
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

    pub fn store(&self) -> Option<&Store> {
        self.store.as_ref()
    }

    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Takes the client's list in place of its last one. Returns the names that were refused.
    pub fn request(&mut self, names: &[RawPath]) -> Vec<String> {
        if self.closed {
            return names.iter().take(MAX_ROOTS).map(|name| show(&**name).into()).collect();
        }
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        if names.len() > MAX_ROOTS {
            log(format_args!("warning: ignoring all but the first {MAX_ROOTS} roots"));
        }
        for name in names.iter().take(MAX_ROOTS).map(|name| self.policy.absolute(name)) {
            match self.admit(&name) {
                Ok(directories) => accepted.extend(directories),
                Err(cause) => {
                    log(format_args!("warning: ignoring the root {}: {cause}", show(&name)));
                    refused.push(show(&name).into());
                }
            }
        }
        // Until roots have been in force, a list with nothing usable leaves the DIRs standing.
        if self.requested.is_some() || !accepted.is_empty() {
            let slot = |held: Directory| Slot { name: held.name.clone(), held: Some(held) };
            self.requested = Some(accepted.into_iter().map(slot).collect());
        }
        refused
    }

    /// What a worker gets now. A name that has come to mean another directory is ruled on anew.
    pub fn grant(&mut self) -> Result<Grant, Error> {
        let mut watched = Vec::new();
        for index in 0..self.dirs.len() {
            let name = self.dirs[index].name.clone();
            watched.push((RawPath::from(&name), inode::of_name(&name)));
            let held = self.open(&name, self.policy.links).ok();
            held.iter().try_for_each(|directory| self.note_dir(directory))?;
            self.dirs[index].held = held.filter(|directory| self.vet(directory).is_ok());
        }
        let names = self.requested.iter().flatten().map(|slot| slot.name.clone());
        let renew = |name: PathBuf| {
            watched.push((RawPath::from(&name), inode::of_name(&name)));
            let mut admitted = self.admit(&name).into_iter().flatten();
            Slot { held: admitted.find(|directory| directory.name == name), name }
        };
        let renewed = names.map(renew).collect();
        self.requested = self.requested.is_some().then_some(renewed);
        self.anchor_roots()?;

        let (read_only, anchors) = (self.read_only.clone(), self.anchors.clone());
        let store = self.policy.store.as_deref().map(RawPath::from);
        let scope = Scope { read_only, anchors, store, watched, ..Scope::default() };
        let mut grant = Grant { scope, fds: Vec::new() };
        let keep_dirs = self.requested.is_none() || self.policy.roots == RootsMode::Add;
        let slots = self.dirs.iter().filter(|_| keep_dirs).chain(self.requested.iter().flatten());
        let gone = slots.clone().next().filter(|first| first.held.is_none());
        grant.scope.gone_first = gone.map(|first| (&first.name).into());
        for directory in slots.filter_map(|slot| slot.held.as_ref()) {
            let (name, real) = ((&directory.name).into(), (&directory.real).into());
            let root =
                Root { name, real, inode: directory.inode, writable: self.is_writable(directory) };
            if !grant.scope.roots.contains(&root) {
                self.once_writable.extend(root.writable.then_some(root.inode));
                grant.scope.roots.push(root);
                grant.fds.push(directory.fd.try_clone()?);
            }
        }
        if let Some(store) = &self.store {
            store.add_histories(&mut grant);
        }
        Ok(grant)
    }

    /// The directories that a client's root stands for: itself, or its share of the ceiling.
    fn admit(&self, name: &Path) -> Result<Vec<Directory>, Error> {
        let refuse = |cause: std::io::Error| Error::Refused(cause.to_string());
        let asked = self.open(name, Links::Any).map_err(refuse)?;
        let ceiling = self.dirs.iter().filter_map(|slot| slot.held.as_ref());
        let mut found = Vec::new();
        if !(self.policy.ceiling && self.has_dirs()) {
            found.push(asked);
        } else {
            let spelt_inside = ceiling.clone().any(|top| name.starts_with(&top.name));
            let name = if spelt_inside { name } else { &asked.real };
            found.extend(
                ceiling
                    .clone()
                    .find_map(|top| top.beneath(name, &asked.real))
                    .transpose()
                    .map_err(refuse)?,
            );
            let covered = |top: &&Directory| {
                top.inode != asked.inode
                    && (top.real.starts_with(&asked.real) || top.name.starts_with(&asked.name))
            };
            for top in ceiling.filter(covered) {
                found.push(Directory::of(&top.name, top.fd.try_clone()?)?);
            }
        }
        if found.is_empty() {
            return Err(Error::Refused("it is outside the server's directories".into()));
        }
        found.iter().try_for_each(|directory| self.vet(directory))?;
        Ok(found)
    }

    /// A name that still means the directory held for it needs no new ruling on its links.
    fn open(&self, name: &Path, links: Links) -> std::io::Result<Directory> {
        let now = inode::of_name(name);
        match self.held().find(|held| held.name == name && Some(held.inode) == now) {
            Some(held) => Directory::of(name, held.fd.try_clone()?),
            None => Directory::open(name, &self.once_writable, links),
        }
    }

    fn vet(&self, directory: &Directory) -> Result<(), Error> {
        if let Some(cause) = self.objection(directory) {
            return Err(Error::Refused(cause.into()));
        }
        if self.held().any(|held| held.inode == directory.inode) {
            return Ok(());
        }
        hazards::check(self.policy, &directory.real, self.is_writable(directory))
    }

    fn objection(&self, Directory { real, .. }: &Directory) -> Option<&'static str> {
        let anchors = &self.anchors.roots;
        if self.rules.deny.covers(real, true) {
            Some("a deny rule covers it")
        } else if self.policy.store.as_deref().is_some_and(|store| real.starts_with(store)) {
            Some("it is in the history store")
        } else if anchors.len() >= MAX_ROOTS && !anchors.contains(&real.into()) {
            Some("this connection has had too many different roots; reconnect")
        } else {
            None
        }
    }

    fn is_writable(&self, Directory { real, .. }: &Directory) -> bool {
        !(self.policy.read_only
            || self.read_only.iter().any(|place| real.starts_with(&**place))
            || self.rules.protect.covers(real, true))
    }

    fn held(&self) -> impl Iterator<Item = &Directory> {
        self.dirs
            .iter()
            .chain(self.requested.iter().flatten())
            .filter_map(|slot| slot.held.as_ref())
    }

    /// Remembers where a DIR really is. Neither list ever shrinks, so no root lifts a rule.
    fn note_dir(&mut self, Directory { name, real, .. }: &Directory) -> Result<(), Error> {
        if self.policy.read_only_dirs.iter().any(|given| self.policy.absolute(given) == *name) {
            add(&mut self.read_only, name);
            add(&mut self.read_only, real);
        }
        if add(&mut self.anchors.dirs, real) {
            self.rules = compile(self.policy, &self.anchors)?;
        }
        Ok(())
    }

    fn anchor_roots(&mut self) -> Result<(), Error> {
        let (rules, before) = (&self.policy.settings.rules, self.anchors.roots.len());
        if !(rules.deny.is_empty() && rules.protect.is_empty()) {
            for held in self.requested.iter().flatten().filter_map(|slot| slot.held.as_ref()) {
                add(&mut self.anchors.roots, &held.real);
            }
        }
        if self.anchors.roots.len() > before {
            self.rules = compile(self.policy, &self.anchors)?;
        }
        // One root of a list can put another under a rule.
        for slot in self.requested.iter_mut().flatten() {
            slot.held.take_if(|held| self.rules.deny.covers(&held.real, true));
        }
        Ok(())
    }
}

fn compile(policy: &Policy, anchors: &Anchors) -> Result<Rules, Error> {
    Ok(Rules::new(&policy.settings.rules, anchors, policy.settings.home.as_deref())?)
}

fn add(list: &mut Vec<RawPath>, path: &Path) -> bool {
    let new = !list.iter().any(|known| **known == *path);
    list.extend(new.then(|| path.into()));
    new
}
