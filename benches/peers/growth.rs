//! Measures how Beneath's time and memory grow when the files are ten times as many.

use crate::client::Client;
use crate::fixture::Fixture;
use crate::install::Server;
use crate::measure::{Sampler, call, medians};
use crate::{Result, memory, works};

pub const TITLE: &str = "Tenfold size";
pub const TARGET: f64 = 12.0;

/// Each figure at the usual size, and at ten times that.
pub struct Growth {
    pub title: &'static str,
    pub seconds: [f64; 2],
    pub peak_bytes: [f64; 2],
}

pub fn measure(beneath: &Server, fixtures: &[Fixture; 2]) -> Result<Vec<Growth>> {
    let start = |Fixture { root, .. }: &Fixture| {
        let mut command = beneath.command(root);
        // A reply that was cut at the usual limit would hide the growth.
        command.args(["--max-reply", "128MiB"]);
        Client::start(command, root, false)
    };
    let [small, large] = fixtures.each_ref().map(works::all);
    let mut growths = Vec::new();
    for (small, large) in small.iter().zip(&large).filter(|(work, _)| work.grows) {
        let mut clients = [start(&fixtures[0])?, start(&fixtures[1])?];
        let pids = clients.each_ref().map(Client::pid);
        let samplers = clients.iter_mut().zip([small, large]).map(|(client, work)| {
            Box::new(move || call(work, beneath.family, client).map(Some)) as Sampler
        });
        let seconds = both(&medians(&mut samplers.collect::<Vec<_>>())?)?;
        growths.push(Growth {
            title: small.title,
            seconds,
            peak_bytes: both(&pids.map(memory::peak))?,
        });
    }
    Ok(growths)
}

fn both(figures: &[Option<f64>]) -> Result<[f64; 2]> {
    match *figures {
        [Some(small), Some(large)] => Ok([small, large]),
        _ => Err("a figure could not be taken".into()),
    }
}
