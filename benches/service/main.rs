//! Loads the systemd service with 200 connections from ten users. It needs root.
//!
//! `BENEATH_BINARY` names another build to measure.

#[path = "../../tests/systemd/guest.rs"]
mod guest;
#[path = "../peers/memory.rs"]
#[expect(dead_code, reason = "the other benchmark uses the rest")]
mod memory;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Gid, Uid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use serde_json::{Value, json};

use self::guest::{FIRST_ID, Guest};

const USERS: u32 = 10;
const CONNECTIONS: u32 = 200;
const ROUNDS: u32 = 10;
const SINGLES: usize = 31;

fn main() {
    let binary = std::env::var("BENEATH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_beneath").into());
    let guest = Guest::start(&binary).unwrap_or_else(|why| panic!("{why}"));
    // An ordinary user may not go through the guest's /proc/PID/root, but may use our fd.
    let run = File::open(guest.path("/run")).unwrap();
    let socket = format!("/proc/self/fd/{}/beneath.sock", run.as_raw_fd());

    let single = |_| {
        thread::sleep(Duration::from_millis(100));
        thread::scope(|scope| scope.spawn(|| Connection::open(&socket, 0).1).join().unwrap())
    };
    let mut singles: Vec<_> = (0..SINGLES).map(single).collect();
    singles.sort();

    let (all_open, start) = (Barrier::new(CONNECTIONS as usize), Instant::now());
    let connections: Vec<_> = thread::scope(|scope| {
        let (socket, all_open) = (&socket, &all_open);
        let work = move |number: u32| {
            let (mut connection, _) = Connection::open(socket, number % USERS);
            all_open.wait();
            (0..ROUNDS).for_each(|round| {
                connection.write_and_read(&format!("{number}.txt"), &format!("{number} {round}"))
            });
            connection
        };
        let threads: Vec<_> =
            (0..CONNECTIONS).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let elapsed = start.elapsed();

    let brokers = guest
        .children()
        .into_iter()
        .filter(|pid| fs::read(format!("/proc/{pid}/comm")).is_ok_and(|comm| comm == b"beneath\n"));
    let sizes: Vec<_> = brokers.map(|pid| memory::proportional(pid).unwrap()).collect();
    assert_eq!(sizes.len(), connections.len());
    let failed: u32 = connections.iter().map(|connection| connection.failed).sum();
    let logged = guest
        .shell("journalctl --sync; journalctl --output cat BENEATH_OUTCOME=ok")
        .lines()
        .count();

    println!("| What | Measured |\n|---|---|");
    println!(
        "| From connecting to the first reply, median of {SINGLES} | {:.0?} |",
        singles[SINGLES / 2]
    );
    println!(
        "| Failed calls, of {} on {CONNECTIONS} connections at once | {failed} |",
        CONNECTIONS * ROUNDS * 2
    );
    println!("| Of those calls, found in the journal | {logged} |");
    println!("| Time to open those connections and make those calls | {elapsed:.1?} |");
    println!(
        "| Mean PSS of such a connection, once idle | {:.1} MB |",
        sizes.iter().sum::<f64>() / sizes.len() as f64 / 1e6
    );
}

struct Connection {
    stream: BufReader<UnixStream>,
    failed: u32,
}

impl Connection {
    /// Makes this thread the user, for good. Also returns the time until the first reply.
    fn open(socket: &str, user: u32) -> (Self, Duration) {
        let id = FIRST_ID + 1000 + user;
        let (uid, gid) = (Uid::from_raw(id), Gid::from_raw(id));
        set_thread_groups(&[])
            .and(set_thread_res_gid(gid, gid, gid))
            .and(set_thread_res_uid(uid, uid, uid))
            .unwrap();

        let start = Instant::now();
        let mut connection =
            Self { stream: BufReader::new(UnixStream::connect(socket).unwrap()), failed: 0 };
        let info = json!({"name": "bench", "version": "1"});
        let reply = connection.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}),
        );
        assert_eq!(reply["result"]["serverInfo"]["name"], "beneath", "{reply}");
        (connection, start.elapsed())
    }

    fn write_and_read(&mut self, path: &str, text: &str) {
        let calls = [
            (
                "write_file",
                json!({"path": path, "content": text}),
                format!("Successfully wrote to {path}"),
            ),
            ("read_text_file", json!({"path": path}), text.into()),
        ];
        for (name, arguments, expected) in calls {
            let reply = self.request("tools/call", json!({"name": name, "arguments": arguments}));
            self.failed += u32::from(reply["result"]["content"][0]["text"] != expected);
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply = String::new();
        let _ = self
            .stream
            .get_mut()
            .write_all(format!("{request}\n").as_bytes())
            .and_then(|()| self.stream.read_line(&mut reply));
        serde_json::from_str(&reply).unwrap_or_default()
    }
}
