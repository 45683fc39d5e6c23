//! The MCP server: what each request and notification means.

#![expect(deprecated, reason = "roots are deprecated in 2026-07-28, and clients rely on them")]

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use beneath_protocol::control::{FrontSetup, MAX_REQUEST};
use beneath_protocol::path::{RawPath, absolute, show};
use beneath_protocol::work::{Call, Cause, Failure};
use futures_util::FutureExt;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{Peer, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Notify, watch};

use super::audit::Subject;
use super::bound::Room;
use super::dispatch::{Caller, Dispatcher};
use super::lines::Lines;
use super::outbox::Outbox;
use super::port::Port;
use super::transport::{Traffic, Transport};
use super::{excerpt, reply, uri};

const ROOTS_PATIENCE: Duration = Duration::from_secs(10);
/// How many `roots/list` requests may be unanswered at once.
const MAX_ASKING: usize = 256;
/// The key under which a 2026-07-28 client is asked for its roots.
const ROOTS: &str = "roots";

const NO_DIRECTORIES: &str = "Server cannot operate: it was given no directory, and this client has no roots. \
                              Name the directories to serve in the client's settings, as in: beneath ~/project";

const INSTRUCTIONS: &str = "Files in the allowed directories (list_allowed_directories). Paths are \
    absolute, or relative to the first. To find text use grep_files, then read only those lines with \
    read_text_file's startLine and endLine. For a layout use directory_tree with format text, \
    respectGitignore and a depth, or project_overview. read_multiple_files reads several files at \
    once. Change part of a file with edit_file, not write_file. Further text blocks in a result are \
    notes, such as how to get the next page.";

struct Server {
    dispatcher: Arc<Dispatcher>,
    outbox: Outbox,
    traffic: watch::Sender<Traffic>,
    has_dirs: bool,
    /// Cleared, for good, once the client is seen to have no roots.
    takes_roots: AtomicBool,
    /// Set, for good, by a handshake that declares roots: their withdrawal must always be heard.
    lists_roots: AtomicBool,
    asking: AtomicUsize,
    give_up: Arc<Notify>,
}

pub async fn serve(
    dispatcher: Arc<Dispatcher>,
    setup: &FrontSetup,
    input: Port,
    output: Port,
) -> ExitCode {
    let (outbox, traffic, give_up) =
        (Outbox::new(output.into()), watch::Sender::default(), Arc::new(Notify::new()));
    let transport = Transport::new(Lines::new(input), outbox.clone(), traffic.clone());
    let server = Server {
        dispatcher,
        outbox: outbox.clone(),
        traffic: traffic.clone(),
        has_dirs: setup.has_dirs,
        takes_roots: setup.takes_roots.into(),
        lists_roots: false.into(),
        asking: 0.into(),
        give_up: give_up.clone(),
    };
    let code = tokio::select! {
        _ = async { server.serve(transport).await.ok()?.waiting().await.ok() } => ExitCode::SUCCESS,
        () = outbox.broken() => ExitCode::SUCCESS,
        () = give_up.notified() => {
            eprintln!("{NO_DIRECTORIES}");
            let _ = traffic.subscribe().wait_for(Traffic::is_idle).await;
            ExitCode::FAILURE
        }
    };
    outbox.drained_to(0).await;
    code
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new("beneath", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        if request.capabilities.roots.is_some() {
            self.lists_roots.store(true, Relaxed);
        } else if !self.lists_roots.load(Relaxed) {
            self.forgo_roots();
        }
        self.negotiate_initialize(&request)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if !self.has_dirs && !self.takes_roots.load(Relaxed) {
            self.give_up.notify_one();
        }
        self.update_roots(&context.peer).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.update_roots(&context.peer).await;
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.dispatcher.catalog.list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        unwinding(async {
            let room = Room::new(self.dispatcher.limits.reply, &context.id);
            let reply = match self.caller(&context, request.input_responses) {
                Ok(caller) => {
                    let reply = self.dispatcher.tool(
                        &request.name,
                        request.arguments.unwrap_or_default(),
                        caller,
                    );
                    reply
                        .await
                        .map_err(|unknown| ErrorData::invalid_params(room.error(&unknown), None))?
                }
                Err(Unready::AskForRoots) => return Ok(ask_for_roots().into()),
                Err(Unready::NoDirectories) => Err(Failure::new(Cause::Other, NO_DIRECTORIES)),
            };
            Ok(reply::tool(room.tool(reply), self.dispatcher.limits.reply).into())
        })
        .await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template =
            ResourceTemplate::new("file://{+path}", "file").with_title("File").with_description(
                "Any file in the allowed directories, as text if it is UTF-8 and as base64 if not.",
            );
        Ok(ListResourceTemplatesResult::with_all_items(vec![template]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        unwinding(async {
            let room = Room::new(self.dispatcher.limits.reply, &context.id);
            let path = uri::to_path(&request.uri).map_err(|cause| {
                let message = format!("Invalid file URI {}: {cause}.", excerpt(&request.uri));
                ErrorData::invalid_params(room.error(&message), None)
            })?;
            let caller = match self.caller(&context, request.input_responses) {
                Ok(caller) => caller,
                Err(Unready::AskForRoots) => return Ok(ask_for_roots().into()),
                Err(Unready::NoDirectories) => {
                    return Err(ErrorData::invalid_params(NO_DIRECTORIES, None));
                }
            };
            let mut subject = Subject::new("resources/read");
            subject.add(&show(&absolute(&path, "/".as_ref(), None)));
            let reply = self.dispatcher.call(Call::Resource((&path).into()), subject, caller).await;
            let reply = room.resource(&request.uri, reply);
            Ok(ReadResourceResult::new(vec![reply::resource(
                request.uri,
                reply,
                self.dispatcher.limits.reply,
            )?])
            .into())
        })
        .await
    }
}

enum Unready {
    AskForRoots,
    NoDirectories,
}

impl Server {
    fn caller<'a>(
        &'a self,
        context: &'a RequestContext<RoleServer>,
        answers: Option<InputResponses>,
    ) -> Result<Caller<'a>, Unready> {
        // 2026-07-28 has no word for "my roots have changed", so each call brings the present ones.
        let stateless = !self.lists_roots.load(Relaxed)
            && context.protocol_version().is_some_and(|version| !version.has_initialize());
        if stateless
            && (self.has_dirs
                || context.client_capabilities().is_none_or(|can| can.roots.is_none()))
        {
            self.forgo_roots();
        }
        let takes_roots = self.takes_roots.load(Relaxed);
        if !takes_roots && !self.has_dirs {
            self.give_up.notify_one();
            return Err(Unready::NoDirectories);
        }
        let mut roots = None;
        if stateless && takes_roots {
            let answer = answers
                .and_then(|mut answers| answers.remove(ROOTS))
                .ok_or(Unready::AskForRoots)?;
            roots = Some(serde_json::from_value(answer).map(root_paths).unwrap_or_default());
        }
        let progress = context.meta.get_progress_token().map(|token| {
            Box::new(move |millis: u64| {
                let seconds = ProgressNotificationParam::new(token.clone(), millis as f64 / 1000.0);
                context.peer.notify_progress(seconds).map(drop).boxed()
            }) as _
        });
        Ok(Caller {
            cancelled: Some(context.ct.cancelled().boxed()),
            progress,
            outbox: Some(&self.outbox),
            roots,
        })
    }

    fn forgo_roots(&self) {
        if self.takes_roots.swap(false, Relaxed) {
            self.dispatcher.forgo_roots();
        }
    }

    /// A list that does not come counts as empty, so that no withdrawn root stays open.
    async fn update_roots(&self, peer: &Peer<RoleServer>) {
        if !self.takes_roots.load(Relaxed) || peer.peer_info().is_none() {
            return;
        }
        let list = async {
            let mut traffic = self.traffic.subscribe();
            let listed = tokio::select! {
                biased;
                () = std::future::ready(()), if self.asking.fetch_add(1, Relaxed) >= MAX_ASKING => Err("too many are unanswered".into()),
                listed = peer.list_roots() => listed.map_err(|error| excerpt(&error.to_string())),
                () = tokio::time::sleep(ROOTS_PATIENCE) => Err("no reply came in 10 s".into()),
                _ = traffic.wait_for(|traffic| traffic.input_ended).then(|_| settle()) => Err("the client has gone".into()),
            };
            self.asking.fetch_sub(1, Relaxed);
            listed.map(root_paths).inspect_err(|cause| {
                eprintln!("warning: roots/list failed, so the client has no roots: {}", show(cause))
            })
        };
        self.dispatcher.update_roots(list.map(Result::unwrap_or_default)).await;
    }
}

/// Lets rmcp pass on a reply that came just before the end of the input.
fn settle() -> impl Future<Output = ()> {
    tokio::time::sleep(Duration::from_millis(20))
}

/// As in Node, a root that is not a `file:` URI is taken for a path.
fn root_paths(list: ListRootsResult) -> Vec<RawPath> {
    let path = |root: Root| match uri::to_path(&root.uri) {
        Ok(path) => Some(RawPath::from(&path)),
        Err(_) if !root.uri.contains("://") && !root.uri.is_empty() => {
            Some(RawPath::from(&root.uri))
        }
        Err(cause) => {
            eprintln!("warning: ignoring the root {}: {cause}", show(&excerpt(&root.uri)));
            None
        }
    };
    let mut size = 16;
    let fits = |path: &&RawPath| {
        size += path.as_os_str().len() + 8;
        size < MAX_REQUEST
    };
    let mut paths: Vec<_> = list.roots.into_iter().filter_map(path).collect();
    let kept = paths.iter().take_while(fits).count();
    if kept < paths.len() {
        eprintln!("warning: the list of roots is too long, so only the first {kept} are used");
    }
    paths.truncate(kept);
    paths
}

fn ask_for_roots() -> InputRequiredResult {
    InputRequiredResult::from_input_requests(
        [(ROOTS.into(), InputRequest::ListRoots(ListRootsRequest::default()))].into(),
    )
}

/// rmcp would leave a request unanswered if its handler panicked.
async fn unwinding<T>(handler: impl Future<Output = Result<T, ErrorData>>) -> Result<T, ErrorData> {
    let panicked = |_| {
        Err(ErrorData::internal_error(
            "The server met an internal error, which its log describes.",
            None,
        ))
    };
    AssertUnwindSafe(handler).catch_unwind().await.unwrap_or_else(panicked)
}
