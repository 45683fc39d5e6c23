//! Gives calls to the worker so that the results are as if they ran one at a time, as sent.
//!
//! The order is that of one fair lock. A read shares it; a write, or a change of roots, has it
//! alone. Each must ask for it before its first `await`, since rmcp starts handlers in order.

use std::io;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant, SystemTime};

use beneath_privsep::frame;
use beneath_protocol::control::{Auditing, Fault, FrontSetup, Limits, Request};
use beneath_protocol::path::RawPath;
use beneath_protocol::tools::{ProjectOverview, QueryCode, SPECS, Tool};
use beneath_protocol::work::{Call, Cause, Failure, Success, ToFront, ToWorker};
use beneath_protocol::work::{MAX_MESSAGE, PARALLEL_CALLS};
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either};
use rmcp::model::JsonObject;
use tokio::sync::{RwLock, Semaphore};
use tokio::time::{sleep, timeout};

use super::audit::Subject;
use super::broker::Broker;
use super::catalog::{Catalog, Offer};
use super::link::Link;
use super::outbox::Outbox;
use super::references::References;
use super::{arguments, excerpt, lock};

/// How long a worker gets to stop by itself: past a deadline, or when the roots have changed.
const GRACE: Duration = Duration::from_secs(3);
/// While more than this of earlier replies is unread, no call begins.
const MAX_BACKLOG: usize = 4 << 20;

pub type Reply = Result<(Success, Body), Failure>;

pub enum Body {
    Text(String),
    /// A file's real path and its bytes.
    File(RawPath, Vec<u8>),
}

impl Body {
    pub fn len(&self) -> u64 {
        match self {
            Self::Text(text) => text.len() as u64,
            Self::File(_, bytes) => bytes.len() as u64,
        }
    }
}

/// The client's side of one call.
#[derive(Default)]
pub struct Caller<'a> {
    pub cancelled: Option<BoxFuture<'a, ()>>,
    pub progress: Option<Box<dyn Fn(u64) -> BoxFuture<'a, ()> + Send + Sync + 'a>>,
    /// Where the reply will go.
    pub outbox: Option<&'a Outbox>,
    /// Roots that came with the call.
    pub roots: Option<Vec<RawPath>>,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("The call was cancelled.")]
    Cancelled,
    #[error("The worker {0}, and has been replaced. Try again.")]
    Lost(&'static str),
    #[error(
        "The worker {0} during this call, so its outcome is unknown. Look at the files, or at list_changes, before trying again."
    )]
    LostWriting(&'static str),
    #[error("The allowed directories keep being replaced. Try again once they have settled.")]
    Unsettled,
    #[error(
        "The audit log cannot be written, so the call was refused (--strict). Ask the user to check the server's log."
    )]
    Unrecorded,
    #[error("The paths take more than the 4 MiB that an audit record holds. Split the call.")]
    TooManyPaths,
}

impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Self {
        Self::new(Cause::Other, trouble)
    }
}

pub struct Dispatcher {
    pub catalog: Catalog,
    pub limits: Limits,
    me: Weak<Self>,
    broker: Broker,
    worker: Mutex<Arc<Link>>,
    references: Mutex<References>,
    order: RwLock<()>,
    running: Semaphore,
    jailed: bool,
    auditing: Auditing,
    /// Numbers calls and roots updates as they come, and the last update that was applied.
    issued: AtomicU64,
    applied: AtomicU64,
}

impl Dispatcher {
    pub fn start(broker: Broker, setup: &FrontSetup) -> io::Result<Arc<Self>> {
        let first = Arc::new(Link::new(broker.next_worker().ok_or(io::ErrorKind::NotConnected)?)?);
        let dispatcher = Arc::new_cyclic(|me| Self {
            catalog: Catalog::new(&setup.tools),
            limits: setup.limits,
            me: me.clone(),
            broker,
            worker: Mutex::new(first.clone()),
            references: Mutex::default(),
            order: RwLock::new(()),
            running: Semaphore::new(PARALLEL_CALLS),
            jailed: setup.walls.jail,
            auditing: setup.auditing,
            issued: AtomicU64::new(1),
            applied: AtomicU64::new(0),
        });
        dispatcher.watch(first);
        Ok(dispatcher)
    }

    /// The outer error is for a tool that is not on offer.
    pub async fn tool(
        &self,
        name: &str,
        arguments: JsonObject,
        caller: Caller<'_>,
    ) -> Result<Reply, String> {
        let mut subject = Subject::new(name);
        if self.auditing != Auditing::Off {
            subject.add_arguments(&arguments, self.catalog.find(name).map(Offer::schema));
        }
        let Some(offer) = self.catalog.find(name) else {
            let exists = SPECS.iter().any(|spec| spec.name == name);
            let (cause, why) =
                if exists { (Cause::Denied, "is turned off") } else { (Cause::Other, "not found") };
            let message = format!(
                "Tool {} {why}. This server offers: {}.",
                excerpt(name),
                self.catalog.names()
            );
            let _ = self.record(subject, Err(Failure::new(cause, &message)), false);
            return Err(message);
        };
        Ok(match arguments::parse(offer, arguments) {
            Err(message) => self.record(subject, Err(Failure::new(Cause::Other, message)), false),
            Ok(_) if !subject.is_whole() => {
                self.record(subject, Err(Trouble::TooManyPaths.into()), false)
            }
            Ok((mut tool, note)) => {
                self.complete(&mut tool, &mut subject);
                let mut reply = self.call(Call::Tool(tool), subject, caller).await;
                for file in reply.iter().flat_map(|(success, _)| &success.files).flatten() {
                    lock(&self.references).add(file, SystemTime::now());
                }
                reply
                    .as_mut()
                    .map_or_else(|failure| &mut failure.notes, |(success, _)| &mut success.notes)
                    .extend(note);
                reply
            }
        })
    }

    /// Finds the file or directory of a call whose arguments name none.
    fn complete(&self, tool: &mut Tool, subject: &mut Subject) {
        match tool {
            Tool::RetrieveFile(args) => {
                args.referent = lock(&self.references).find(&args.reference_id, SystemTime::now());
                args.referent.iter().for_each(|referent| subject.add(&referent.path));
            }
            Tool::QueryCode(QueryCode { path: None, .. })
            | Tool::ProjectOverview(ProjectOverview { path: None }) => subject.add("."),
            _ => {}
        }
    }

    pub async fn call(&self, call: Call, mut subject: Subject, mut caller: Caller<'_>) -> Reply {
        let (writes, roots) = (call.writes(), caller.roots.take());
        let (alone, outbox) = (writes || roots.is_some(), caller.outbox);
        let turn = async {
            let place = if alone {
                Either::Left(self.order.write().await)
            } else {
                Either::Right(self.order.read().await)
            };
            let slot = self.running.acquire().await;
            if let Some(outbox) = outbox {
                outbox.drained_to(MAX_BACKLOG).await;
            }
            (place, slot)
        };
        let _turn = tokio::select! {
            biased;
            () = cancellation(&mut caller.cancelled) => return self.record(subject, Err(Trouble::Cancelled.into()), writes),
            turn = turn => turn,
        };
        subject.started = Instant::now();
        if let Some(roots) = roots {
            self.ask(&Request::Roots(roots));
        }
        if writes
            && self.auditing == Auditing::Required
            && !self.broker.record(subject.intent(), true)
        {
            return Err(Trouble::Unrecorded.into());
        }
        let reply = self.run(call, &mut caller).await;
        self.record(subject, reply, writes)
    }

    /// Holds later calls back until `list` has come and the broker has ruled on it.
    pub async fn update_roots(&self, list: impl Future<Output = Vec<RawPath>>) {
        let number = self.issued.fetch_add(1, Relaxed);
        let mut turn = pin!(self.order.write());
        let free = turn.as_mut().now_or_never();
        let list = list.await;
        // Earlier calls get a little time to finish. A withdrawal does not wait for a slow one.
        let _turn = if free.is_some() { free } else { timeout(GRACE, turn).await.ok() };
        if self.applied.fetch_max(number, Relaxed) < number {
            self.ask(&Request::Roots(list));
        }
    }

    pub fn forgo_roots(&self) {
        self.broker.tell(&Request::NoRoots);
    }

    async fn run(&self, call: Call, caller: &mut Caller<'_>) -> Reply {
        let (id, writes) = (self.issued.fetch_add(1, Relaxed), call.writes());
        let frame =
            frame::encode(&ToWorker::Call { id, call, progress: caller.progress.is_some() }, 0);
        let frame = Bytes::from(frame.map_err(|error| Failure::new(Cause::Other, error))?);
        for attempt in 0..4 {
            // A jailed worker cannot see its roots' names, so the broker looks for it.
            if self.jailed || attempt > 0 {
                self.ask(&Request::Refresh);
            }
            let worker = lock(&self.worker).clone();
            let fault = match self.wait(&worker, id, frame.clone(), caller).await {
                Some((ToFront::Done { result: Err(failure), .. }, _)) => return Err(failure),
                Some((ToFront::Done { result: Ok(mut success), .. }, bytes)) => {
                    let body = match success.file.take() {
                        Some(path) => Ok(Body::File(path, bytes)),
                        None => String::from_utf8(bytes).map(Body::Text),
                    };
                    match body {
                        Ok(body) => return Ok((success, body)),
                        Err(_) => self.replace(&worker, Fault::Garbled),
                    }
                }
                Some(_) => continue,
                None => worker.ended.get().copied().flatten(),
            };
            let fate = match fault {
                // The worker was sound, so a read can simply be made again under the new roots.
                None if !writes => continue,
                None => "was stopped for a change of roots",
                Some(Fault::Died) => "died",
                Some(Fault::Overdue) => "timed out",
                Some(Fault::Garbled) => "broke the protocol",
            };
            return Err(
                if writes { Trouble::LostWriting(fate) } else { Trouble::Lost(fate) }.into()
            );
        }
        Err(Trouble::Unsettled.into())
    }

    /// The worker's last word on a call. Even a cancelled call keeps its turn until then.
    async fn wait(
        &self,
        worker: &Arc<Link>,
        id: u64,
        frame: Bytes,
        caller: &mut Caller<'_>,
    ) -> Option<super::link::Event> {
        let mut events = worker.send(id, frame);
        let mut overdue = pin!(sleep(self.limits.timeout.saturating_add(GRACE)).fuse());
        loop {
            tokio::select! {
                biased;
                () = &mut overdue => drop(self.replace(worker, Fault::Overdue)),
                () = cancellation(&mut caller.cancelled) => worker.cancel(id),
                event = events.recv() => match (event, &caller.progress) {
                    (Some((ToFront::Progress { millis, .. }, _)), Some(progress)) => progress(millis).await,
                    (Some((ToFront::Progress { .. }, _)), None) => {}
                    (last, _) => return last,
                },
            }
        }
    }

    /// A change that has been made stays made, but no other result is given out unrecorded.
    fn record(&self, subject: Subject, reply: Reply, writes: bool) -> Reply {
        let required = self.auditing == Auditing::Required;
        let recorded = self.auditing == Auditing::Off
            || self.broker.record(subject.record(&reply, writes), required);
        if recorded || writes { reply } else { Err(Trouble::Unrecorded.into()) }
    }

    /// Has `worker` replaced, unless it has been. Returns the fault for which it was.
    fn replace(&self, worker: &Link, fault: Fault) -> Option<Fault> {
        if worker.ended.set(Some(fault)).is_ok() {
            self.ask(&Request::Replace(fault));
        }
        worker.ended.get().copied().flatten()
    }

    fn ask(&self, request: &Request) {
        self.broker.tell(request);
        if let Some(fd) = self.broker.next_worker() {
            let next = Arc::new(Link::new(fd).expect("a channel can be polled"));
            let _ = std::mem::replace(&mut *lock(&self.worker), next.clone()).ended.set(None);
            self.watch(next);
        }
    }

    /// A worker that is gone may have left replies in its channel, so each is read to the end.
    fn watch(&self, worker: Arc<Link>) {
        // Text that repeats paths may pass a small limit, and is cut later.
        let (me, max_body) = (self.me.clone(), self.limits.reply + MAX_MESSAGE);
        tokio::spawn(async move {
            let fault = worker.listen(max_body).await;
            me.upgrade().map(|me| me.replace(&worker, fault));
            worker.close();
        });
    }
}

/// Completes once, when the call is cancelled.
async fn cancellation(cancelled: &mut Option<Pin<Box<dyn Future<Output = ()> + Send + '_>>>) {
    match cancelled {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
    *cancelled = None;
}
