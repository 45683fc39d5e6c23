//! Turns a line into a message for rmcp, or into the error that answers it.

use std::fmt::Display;

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage};
use serde_json::{Value, json};

use super::excerpt;
use super::lines::Line;
use super::scan::MAX_ID;

/// The most that a message may hold besides a tool's arguments. rmcp copies it many times over.
const MAX_ENVELOPE: usize = 1 << 20;

pub enum Incoming {
    /// With the memory that it takes until it is answered.
    Message(Box<ClientJsonRpcMessage>, usize),
    Refused(Value),
    Blank,
}

pub fn parse(Line { text, scan }: Line) -> Incoming {
    let refuse = |code, cause: &dyn Display| {
        let error = ErrorData::new(
            code,
            format!("The message was refused: {}.", excerpt(&cause.to_string())),
            None,
        );
        // A bad reply to one of our requests fails that request. Its id is not ours to answer.
        match scan
            .id
            .clone()
            .filter(|_| scan.is_response)
            .and_then(|id| serde_json::from_value(id).ok())
        {
            Some(id) => Incoming::Message(JsonRpcMessage::error(error, Some(id)).into(), 0),
            None => Incoming::Refused(refusal(scan.id.as_ref(), error)),
        }
    };
    let invalid = |cause: &dyn Display| refuse(ErrorCode::INVALID_REQUEST, cause);
    let Some(text) = text else {
        return invalid(
            &"its line is longer than 64 MiB. Send large content in parts, with append_file",
        );
    };
    let weight = match scan.weight() {
        Ok(weight) => weight + text.len(),
        Err(limit) => return invalid(&limit),
    };
    let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
    if json.is_empty() {
        return Incoming::Blank;
    }
    let mut value = match serde_json::from_slice(json) {
        Ok(Value::Array(batch)) => return refuse_batch(&batch),
        Ok(value) => value,
        Err(cause) => {
            return refuse(
                ErrorCode::PARSE_ERROR,
                &format_args!("it is not valid JSON in UTF-8 ({cause})"),
            );
        }
    };
    drop(text);

    let arguments = take_arguments(&mut value);
    let envelope = value.to_string();
    if envelope.len() > MAX_ENVELOPE {
        return invalid(&"it has more than 1 MiB besides a tool's arguments");
    } else if value.get("id").is_some_and(|id| id.to_string().len() > MAX_ID) {
        return invalid(&"its id is longer than 256 bytes");
    }
    let mut message = match serde_json::from_str(&envelope) {
        Ok(message) => message,
        Err(cause) => {
            return invalid(&format_args!("it is not a JSON-RPC 2.0 message of MCP ({cause})"));
        }
    };
    if let JsonRpcMessage::Request(request) = &mut message
        && let ClientRequest::CallToolRequest(call) = &mut request.request
    {
        call.params.arguments = arguments;
    }
    Incoming::Message(message.into(), weight)
}

pub fn refusal(id: Option<&Value>, error: ErrorData) -> Value {
    let mut reply = json!({"jsonrpc": "2.0", "error": error});
    if let Some(id) = id {
        reply["id"] = id.clone();
    }
    reply
}

/// Arguments go round rmcp's parser, which would buffer them once for each type that it tries.
fn take_arguments(message: &mut Value) -> Option<rmcp::model::JsonObject> {
    if message.get("method")? != "tools/call" {
        return None;
    }
    let params = message.get_mut("params")?.as_object_mut()?;
    match params.remove("arguments")? {
        Value::Object(arguments) => Some(arguments),
        Value::Null => None,
        other => params.insert("arguments".into(), other).and(None),
    }
}

fn refuse_batch(batch: &[Value]) -> Incoming {
    let error =
        ErrorData::invalid_request("Batches are not served. Send one message on each line.", None);
    let ids = batch
        .iter()
        .filter_map(|message| message.get("id"))
        .filter(|id| id.to_string().len() <= MAX_ID);
    let replies: Vec<_> = ids.map(|id| refusal(Some(id), error.clone())).collect();
    Incoming::Refused(if replies.is_empty() { refusal(None, error) } else { replies.into() })
}
