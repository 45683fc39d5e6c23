//! Writes a message as one line of JSON. A result's text stands in it twice, and is escaped once.

use std::sync::LazyLock;

use memchr::memmem;
use rmcp::model::{ContentBlock, JsonRpcMessage, ServerJsonRpcMessage, ServerResult};
use serde::Serialize;
use serde_json::Value;

/// The two places of the text once it is taken out. Neither can occur inside a string, where a
/// quote would have a backslash before it.
const IN_BLOCK: &[u8] = br#""text":"""#;
const IN_STRUCTURE: &[u8] = br#""structuredContent":{"content":"""#;

/// What serde_json writes for each byte of a string, with its length in the last place.
static ESCAPES: LazyLock<[[u8; 8]; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let mut entry = [byte as u8, 0, 0, 0, 0, 0, 0, 1];
        if entry[0].is_ascii() {
            let quoted = serde_json::to_vec(&char::from(entry[0])).expect("a character is plain");
            let escape = &quoted[1..quoted.len() - 1];
            entry[..escape.len()].copy_from_slice(escape);
            entry[7] = escape.len() as u8;
        }
        entry
    })
});

pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("a message is plain data");
    line.push(b'\n');
    line
}

pub fn message(mut message: ServerJsonRpcMessage) -> Vec<u8> {
    let Some(text) = take_text(&mut message) else { return line(&message) };
    let hollow = line(&message);
    let [first, second] = [IN_BLOCK, IN_STRUCTURE].map(|place| {
        memmem::find(&hollow, place).expect("the text was taken from here") + place.len() - 1
    });
    let mut line = Vec::with_capacity(hollow.len() + text.len() / 2 * 5);
    line.extend_from_slice(&hollow[..first]);
    escape(&text, &mut line);
    let escaped = first..line.len();
    line.extend_from_slice(&hollow[first..second]);
    line.extend_from_within(escaped);
    line.extend_from_slice(&hollow[second..]);
    line
}

/// Without a branch for each byte, which source code's quotes and line ends would mispredict.
fn escape(text: &str, line: &mut Vec<u8>) {
    const BLOCK: usize = 512;
    let (escapes, mut escaped) = (&*ESCAPES, [0; 8 * BLOCK]);
    for block in text.as_bytes().chunks(BLOCK) {
        let mut end = 0;
        for &byte in block {
            let entry = &escapes[usize::from(byte)];
            escaped[end..end + 8].copy_from_slice(entry);
            end += usize::from(entry[7]);
        }
        line.extend_from_slice(&escaped[..end]);
    }
}

/// Leaves empty strings, if the first block's text is also the structure's first member.
fn take_text(message: &mut ServerJsonRpcMessage) -> Option<String> {
    let JsonRpcMessage::Response(response) = message else { return None };
    let ServerResult::CallToolResult(result) = &mut response.result else { return None };
    let first_member = result.structured_content.as_mut()?.as_object_mut()?.iter_mut().next()?;
    match (result.content.first_mut()?, first_member) {
        (ContentBlock::Text(block), (key, Value::String(copy)))
            if key == "content" && *copy == block.text =>
        {
            *copy = String::new();
            Some(std::mem::take(&mut block.text))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::{CallToolResult, RequestId};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_reads_as_if_each_copy_had_been_escaped() {
        let decoy = r#""text":"","structuredContent":{"content":""}"#;
        let every: String = ('\0'..='\u{200}').collect();
        for (text, copy) in [("", ""), (decoy, decoy), (&every, &every), ("one", "other")] {
            let mut result = CallToolResult::success([text, ""].map(ContentBlock::text).into());
            result.structured_content = Some(json!({"content": copy, "notes": [""]}));
            let (result, id) =
                (ServerResult::CallToolResult(result), RequestId::String(decoy.into()));
            let reply = ServerJsonRpcMessage::response(result, id);

            assert_eq!(message(reply.clone()), line(&reply));
        }
    }
}
