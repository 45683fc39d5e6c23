//! Reads a settings file, and saves it so that it stays the same file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use beneath_privsep::child::survive_file_size_limit;
use beneath_protocol::path::show;

const MAX_SIZE: u64 = 64 << 20;
const BOM: &str = "\u{feff}";

pub struct SettingsFile {
    path: PathBuf,
    /// Empty if there is no file yet.
    content: String,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Ok(metadata) if !metadata.is_file() => return Err("it is not a regular file".into()),
            Ok(metadata) if metadata.len() > MAX_SIZE => return Err("it is over 64 MiB".into()),
            _ => fs::read(path),
        };
        let bytes = bytes.map_err(|cause| format!("it cannot be read: {cause}"))?;
        let content = String::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as that")?;
        Ok(Self { path: path.into(), content })
    }

    pub fn text(&self) -> &str {
        self.content.strip_prefix(BOM).unwrap_or(&self.content)
    }

    /// Writes in place, which keeps links, owner, mode and ACLs. Returns where the old content is.
    /// `mode` is for a new file.
    pub fn save(&self, text: &str, mode: u32) -> Result<Option<PathBuf>, String> {
        survive_file_size_limit();
        let unwritable = |cause: io::Error| format!("it cannot be written: {cause}");
        fs::create_dir_all(self.path.with_file_name("")).map_err(unwritable)?;
        let file =
            File::options().write(true).create(true).truncate(false).mode(mode).open(&self.path);
        let file = file.map_err(unwritable)?;
        let backup = if self.content.is_empty() { None } else { Some(self.back_up()?) };
        let bom = if self.content.starts_with(BOM) { BOM } else { "" };
        if let Err(cause) = overwrite(&file, &[bom, text].concat()) {
            // This needs no new space, so it works on a full disk.
            return Err(match (overwrite(&file, &self.content), backup) {
                (Err(_), Some(backup)) => format!("{cause}; restore it from {}", show(&backup)),
                _ => unwritable(cause),
            });
        }
        Ok(backup)
    }

    /// Never over an earlier backup, and for the user's eyes only, since settings hold keys. Beside
    /// a link, not its target, which may be in a repository.
    fn back_up(&self) -> Result<PathBuf, String> {
        let names = (1..).map(|number| self.path.with_added_extension(format!("{number}.bak")));
        let path =
            names.into_iter().find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        let write = || {
            let mut copy = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
            copy.write_all(self.content.as_bytes())?;
            copy.as_file().sync_all()?;
            copy.persist_noclobber(&path).map_err(|failure| failure.error)
        };
        write().map_err(|cause| {
            format!("its backup {} cannot be made: {}", show(&path), cause.kind())
        })?;
        Ok(path)
    }
}

fn overwrite(file: &File, content: &str) -> io::Result<()> {
    file.write_all_at(content.as_bytes(), 0)?;
    file.set_len(content.len() as u64)?;
    file.sync_all()
}
