//! Frames between processes: any bytes are refused, or decode to a message that survives a trip.

#![no_main]

use std::fmt::Debug;

use beneath_privsep::frame;
use beneath_protocol::control::{Ready, Request};
use beneath_protocol::work::{ToFront, ToWorker};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LIMIT: usize = 1 << 10;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<Request>(bytes);
    check::<Ready>(bytes);
    check::<ToFront>(bytes);
    check::<ToWorker>(bytes);
});

fn check<T: Serialize + DeserializeOwned + Debug>(bytes: &[u8]) {
    let mut rest = bytes;
    let framed = frame::read::<T>(&mut rest, LIMIT);
    assert!(bytes.len() - rest.len() <= frame::HEADER + LIMIT, "it read past the limit");

    for message in [framed, frame::decode(bytes)].into_iter().flatten() {
        let sent = frame::encode(&message, 0).unwrap();
        let received: T = frame::read(&*sent, usize::MAX).unwrap();
        assert_eq!(format!("{received:?}"), format!("{message:?}"));
        assert!(frame::read::<T>(&sent[..sent.len() - 1], usize::MAX).is_err());
    }
}
