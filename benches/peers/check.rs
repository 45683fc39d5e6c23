//! Decides whether a reply is right, in whatever layout a server gives it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::Result;

pub enum Expect {
    /// The reply holds each of these texts, whole.
    Texts(Vec<String>),
    /// The reply names these of the fixture's files, and no other.
    Names(BTreeSet<String>),
    /// The call has left this text in this file, which is then spoilt for the next call.
    Written(PathBuf, String),
}

impl Expect {
    pub fn check_reply(&self, reply: &Value) -> Result<()> {
        if !reply["result"].is_object() || reply["result"]["isError"] == true {
            return Err(format!("the call failed: {:.300}", reply.to_string()).into());
        }
        let mut text = String::new();
        gather(&reply["result"]["content"], &mut text);
        self.check(&text)
    }

    pub fn check(&self, text: &str) -> Result<()> {
        let right = match self {
            Self::Texts(texts) => texts.iter().all(|expected| text.contains(expected)),
            Self::Names(names) => {
                let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "._".contains(c)));
                let named: BTreeSet<_> = words.filter(|word| word.starts_with("file_")).collect();
                named.into_iter().eq(names)
            }
            Self::Written(path, expected) => {
                let right = fs::read_to_string(path)? == *expected;
                let file = File::options().write(true).open(path)?;
                file.write_all_at(b"stale", 0)?;
                file.sync_all()?;
                right
            }
        };
        if right { Ok(()) } else { Err(format!("a wrong reply: {text:.300}").into()) }
    }
}

/// Every string in `value`. Some servers put their text in a second layer of JSON.
fn gather(value: &Value, all: &mut String) {
    match value {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Array(_) | Value::Object(_))) => gather(&inner, all),
            _ => all.extend([text, "\n"]),
        },
        Value::Array(items) => items.iter().for_each(|item| gather(item, all)),
        Value::Object(members) => members.values().for_each(|member| gather(member, all)),
        _ => {}
    }
}
