//! The tool query_code: it brings the index up to date, and lays out the indexer's rows.

use std::time::{Duration, Instant};

use beneath_protocol::budget::encoded_len;
use beneath_protocol::index::{Cell, FromIndexer, Plan, Rows, ToIndexer};
use beneath_protocol::tools::{Operation, QueryCode};
use serde_json::{Value, json};

use super::indexer::Indexer;
use super::{Budget, CodeError, turn};
use crate::error::{Error, Result};
use crate::job::Job;

const MAX_QUERY: usize = 1 << 20;
const SQL_TIME: Duration = Duration::from_secs(10);

pub fn query(job: &mut Job, QueryCode { query, path, operation }: QueryCode) -> Result<String> {
    let (started, budget, code) = (Instant::now(), Budget::new(job), &job.world.code);
    if operation == Some(Operation::Schema) {
        let schema = first_ask(job, &ToIndexer::Schema, |answer| match answer {
            FromIndexer::Schema(schema) => Some(schema),
            _ => None,
        })?;
        return whole(job, schema);
    }
    let query = query.ok_or(CodeError::NoQuery)?.0;
    if query.len() > MAX_QUERY {
        return Err(CodeError::LongQuery.into());
    }
    let plan = first_ask(job, &ToIndexer::Check(query.clone()), |answer| match answer {
        FromIndexer::Plan(plan) => Some(plan),
        _ => None,
    })?;
    if operation == Some(Operation::Validate) {
        return whole(
            job,
            json!({"valid": true, "columns": plan.columns, "query": plan.sql}).to_string(),
        );
    }

    let mut census = turn(&code.census, job.clock)?;
    let view = census.take(job, path.as_deref(), &budget)?;
    let mut mirror = turn(&code.mirror, job.clock)?;
    mirror.indexer.wake()?;
    if plan.needs_symbols {
        mirror.parse(job, &mut census, &view, &budget)?;
    }
    mirror.list(job, &census, &view)?;
    let rows = run(job, &mut mirror.indexer, query)?;
    lay_out(job, plan, rows, started)
}

/// A request that no file has a part in. If the indexer is lost on it, it was lost before.
fn first_ask<T>(
    job: &Job,
    request: &ToIndexer,
    expected: impl Fn(FromIndexer) -> Option<T>,
) -> Result<T> {
    let indexer = &mut turn(&job.world.code.mirror, job.clock)?.indexer;
    indexer.wake()?;
    match indexer.ask(job.clock, request, Duration::ZERO, &expected) {
        Err(Error::Code(CodeError::Lost)) => {
            indexer.ask(job.clock, request, Duration::ZERO, expected)
        }
        answer => answer,
    }
}

fn run(job: &Job, indexer: &mut Indexer, query: String) -> Result<Rows> {
    let time = SQL_TIME.min(job.world.settings.limits.timeout / 3);
    indexer.ask(job.clock, &ToIndexer::Run { query, room: job.room(), time }, time, |answer| {
        match answer {
            FromIndexer::Rows(rows) => Some(rows),
            _ => None,
        }
    })
}

fn lay_out(
    job: &mut Job,
    plan: Plan,
    Rows { rows, mut more }: Rows,
    started: Instant,
) -> Result<String> {
    let took = started.elapsed().as_millis() as u64;
    let mut result = json!({
        "columns": plan.columns, "rows": [], "row_count": rows.len(),
        "metadata": {"took_ms": took, "query": plan.sql, "source": "files"},
    });
    let mut room = job.room() - encoded_len(&whole(job, result.to_string())?);
    let mut taken = Vec::new();
    for row in rows {
        let row: Value = row.into_iter().map(to_json).collect();
        let Some(left) = room.checked_sub(encoded_len(&row.to_string()) + 1) else {
            more = true;
            break;
        };
        room = left;
        taken.push(row);
    }
    let next = plan.offset.saturating_add(taken.len() as u64);
    if more && taken.is_empty() {
        let past = next.saturating_add(1);
        job.note(format!("The next row is too long for a reply. Ask for fewer fields, or skip it with offset {past}."));
    } else if more {
        job.note(format!("More rows remain. For those, query again with offset {next}."));
    }
    (result["row_count"], result["rows"]) = (taken.len().into(), taken.into());
    Ok(result.to_string())
}

fn to_json(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Integer(number) => number.into(),
        Cell::Real(number) => number.into(),
        Cell::Text(text) => text.into(),
    }
}

/// JSON cannot be cut.
pub fn whole(job: &Job, json: String) -> Result<String> {
    if encoded_len(&json) <= job.room() { Ok(json) } else { Err(CodeError::NoRoom.into()) }
}
