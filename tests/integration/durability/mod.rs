//! Kills and full disks leave the old content or the new.

mod full_disks;
mod interrupted;
mod kills;
