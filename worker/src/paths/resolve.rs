//! Follows a path, link by link, to a [`Place`] inside a root.
//!
//! The kernel is never asked to follow a link or a `..`, nor about anything outside the roots.
//! So a refusal cannot depend on what exists out there.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use beneath_protocol::path::{absolute, unescape};
use rustix::io::Errno;

use super::{Access, Kind, Name, Place, Roots};
use crate::error::{Denial, Error, On, Result};

const MAX_LINKS: usize = 40;
const MAX_PATH: usize = 4095;
const MAX_NAME: usize = 255;

impl Roots {
    /// Where a client's `text` leads. Nothing need be there.
    pub fn resolve(&self, text: &str, access: Access) -> Result<Place> {
        self.resolve_path(&self.interpret(text)?, access)
    }

    /// The same, for something that must be there.
    pub fn find(&self, text: &str, access: Access) -> Result<Place> {
        let place = self.resolve(text, access)?;
        match place.existing() {
            Ok(_) => Ok(place),
            Err(missing) => Err(match self.near_miss(&place) {
                Some(meant) => Error::NearMiss(missing.into(), (&meant).into()),
                None => missing,
            }),
        }
    }

    /// Where an absolute path without `..` leads.
    pub fn resolve_path(&self, path: &Path, access: Access) -> Result<Place> {
        if path.as_os_str().as_bytes().contains(&0) {
            return Err(Denial::Nul.into());
        }
        // Nearly every path exists and has no link in it, which one `openat2` shows.
        let place = match self.look(path) {
            Ok(place) if place.kind().is_some_and(|kind| kind != Kind::Link) => place,
            _ => self.follow(path, access)?,
        };
        self.check(&place.real, place.kind(), access)?;
        Ok(place)
    }

    /// The entry at `real` and no other: no link is followed and no spelling mended.
    pub fn exactly(&self, real: &Path) -> Result<Place> {
        let mut missing = Vec::new();
        for above in real.ancestors() {
            match self.look(above) {
                Err(error) if error.errno() == Some(Errno::NOENT) => {
                    missing.extend(above.file_name())
                }
                found => {
                    let place = extend(found?, missing.into_iter().rev())?;
                    self.check(real, place.kind(), Access::Entry)?;
                    return Ok(place);
                }
            }
        }
        Err(Errno::NOENT).on(real)
    }

    /// Makes `text` absolute, by text alone.
    fn interpret(&self, text: &str) -> Result<PathBuf> {
        if let [b'a'..=b'z' | b'A'..=b'Z', b':']
        | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..] = text.as_bytes()
        {
            return Err(Denial::WindowsPath(text.into()).into());
        }
        // Escapes take four bytes for one.
        if text.len() > 4 * MAX_PATH {
            return Err(Errno::NAMETOOLONG).on(text[..text.floor_char_boundary(100)].as_ref());
        }
        let given = unescape(text);
        let from = |base: &Path| absolute(&given, base, self.home.as_deref());
        let inside = |path: &PathBuf| self.spellings().any(|root| path.starts_with(root));
        // With the first root gone, relative paths must not come to mean files in the second.
        if let Some(gone) =
            self.scope.gone_first.as_deref().filter(|_| from("/a".as_ref()) != from("/b".as_ref()))
        {
            return Err(Error::RootGone(gone.into()));
        }
        let first = from(self.spellings().next().unwrap_or("/".as_ref()));
        if inside(&first) {
            return Ok(first);
        }
        self.respell_root(&first).ok_or_else(|| {
            let gone = self
                .scope
                .watched
                .iter()
                .find(|(name, inode)| inode.is_none() && first.starts_with(&**name));
            match gone {
                Some((name, _)) => Error::RootGone((&**name).into()),
                None if self.dirs.is_empty() => Denial::NoRoots.into(),
                None => Denial::Outside((&first).into()).into(),
            }
        })
    }

    /// Looks at `real`, whose parent must exist and be reached through no link.
    fn look(&self, real: &Path) -> Result<Place> {
        let (root, top) = self.holding(real).ok_or_else(|| Denial::Outside(real.into()))?;
        let top = top.ok_or_else(|| Denial::Kernel(real.into()))?;
        let relative = real.strip_prefix(&*root.real).unwrap_or(real);
        let name = relative.file_name().and_then(Name::new).unwrap_or_else(|| Name::HERE.clone());
        let dir = top.descend(relative.parent().unwrap_or(relative), real)?;
        let at = dir.at(&name, real);
        let stat = at.stat_if_there()?;
        if stat.is_some_and(|stat| stat.is_mount_point()) {
            at.check_ordinary()?;
        }
        Ok(Place { dir, missing: Vec::new(), name, real: real.into(), stat })
    }

    /// Takes `path` one name at a time. `real` never holds a link, so `..` can drop its last name.
    fn follow(&self, path: &Path, access: Access) -> Result<Place> {
        let mut ahead: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
        let mut real = PathBuf::new();
        // How many names of `path` itself are still ahead. Those on top of them come from links.
        let mut own = ahead.len();
        let mut links = Vec::<PathBuf>::new();
        let outside = |links: &[PathBuf]| match links.first() {
            Some(link) => Error::from(Denial::LinkOutside(link.into())),
            None => Denial::Outside(path.into()).into(),
        };
        while let Some(step) = ahead.pop() {
            let from_link = ahead.len() >= own;
            own = own.min(ahead.len());
            if step == ".." {
                if !self.contains(&real)
                    && !self.scope.roots.iter().any(|root| root.real.starts_with(&real))
                {
                    return Err(outside(&links));
                }
                real.pop();
                continue;
            } else if step == "." {
                continue;
            }
            real.push(step);
            if real.as_os_str().len() > MAX_PATH {
                return Err(Errno::NAMETOOLONG).on(path);
            }
            let alias =
                self.scope.roots.iter().find(|root| *root.name == *real && root.name != root.real);
            if !self.contains(&real) {
                match alias {
                    Some(root) => real = root.real.to_path_buf(),
                    None if self.spellings().any(|root| root.starts_with(&real)) => {}
                    None => return Err(outside(&links)),
                }
                continue;
            }

            // A hidden name is refused before the kernel can say anything about what is in it.
            let hidden = |_| Denial::Hidden(path.into());
            let mut place = self.look(&real).or_else(|error| {
                self.check_name(&real, None, Access::Read)
                    .map_err(hidden)
                    .map_err(Error::from)
                    .and(Err(error))
            })?;
            if place.stat.is_none()
                && !from_link
                && let Some(name) = self.look_alike(place.at()?)?
            {
                real.set_file_name(name);
                place = self.look(&real)?;
            }
            let is_last = ahead.is_empty();
            self.check_name(&real, place.kind().filter(|_| is_last), Access::Read)
                .map_err(hidden)?;
            match place.kind() {
                Some(Kind::Link) if !(is_last && access == Access::Entry) => {
                    let through: PathBuf =
                        real.iter().chain(ahead.iter().rev().map(AsRef::as_ref)).collect();
                    if !ahead.iter().any(|step| step == "..") {
                        self.check_name(&through, None, access)?;
                    }
                    if links.len() == MAX_LINKS {
                        return Err(Errno::LOOP).on(path);
                    }
                    let target = alias.map_or_else(
                        || place.at()?.read_link(),
                        |root| Ok(root.real.to_path_buf()),
                    )?;
                    ahead.extend(target.iter().rev().map(OsString::from));
                    links.push(real.clone());
                    real.pop();
                }
                None if from_link => {
                    return Err(Error::BrokenLink(links.first().unwrap_or(&real).into()));
                }
                None => return extend(place, ahead.iter().rev()),
                Some(_) if is_last => return Ok(place),
                Some(Kind::Directory) => {}
                Some(_) => return Err(Errno::NOTDIR).on(path),
            }
        }
        if self.contains(&real) { self.look(&real) } else { Err(outside(&links)) }
    }
}

/// The place that lies `names` below one that does not exist.
fn extend(mut place: Place, names: impl Iterator<Item = impl AsRef<Path>>) -> Result<Place> {
    for name in names {
        place.real.push(&name);
        let fits =
            name.as_ref().as_os_str().len() <= MAX_NAME && place.real.as_os_str().len() <= MAX_PATH;
        let name =
            Name::new(name.as_ref()).filter(|_| fits).ok_or(Errno::NAMETOOLONG).on(&place.real)?;
        place.missing.push(std::mem::replace(&mut place.name, name));
        place.stat = None;
    }
    Ok(place)
}
