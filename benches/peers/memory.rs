//! Reads a server's memory from `/proc`, in bytes, summed over all its processes.

use std::fs::read_to_string;

/// `None` without root for Beneath, whose processes are not dumpable.
pub fn proportional(pid: u32) -> Option<f64> {
    sum(pid, "smaps_rollup", "Pss:")
}

pub fn peak(pid: u32) -> Option<f64> {
    sum(pid, "status", "VmHWM:")
}

fn sum(pid: u32, file: &str, key: &str) -> Option<f64> {
    let text = read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    let field = text.lines().find_map(|line| line.strip_prefix(key))?;
    let own = field.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0;
    let children = read_to_string(format!("/proc/{pid}/task/{pid}/children")).ok()?;
    let children = children.split_whitespace().map(|child| sum(child.parse().ok()?, file, key));
    Some(own + children.sum::<Option<f64>>()?)
}
