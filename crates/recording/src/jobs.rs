//! A list of jobs: a row for each, with its time, its duration and its size.

use std::time::Duration;

use churnlab_catalog::cells::place;
use churnlab_documents::tree::{At, Node};
use churnlab_documents::{Result, limits};
use churnlab_k8s::autoscaler::USED_RESOURCES;
use churnlab_k8s::{Quantity, Resources};
use csv::StringRecord;

use crate::Recording;
use crate::rows::{Rows, is_one_of};
use crate::times::{self, Clock};

const HEADINGS: [&str; 4] = ["duration", "cpu", "memory", "template"];
/// No spreadsheet's date is so low, so such a time is a number of seconds.
const FIRST_DATE: f64 = 20_000.0;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub struct RecordedJob {
    /// Milliseconds on the recording's clock.
    pub time: i64,
    pub run: Duration,
    /// What is missing here is the template's.
    pub requests: Resources,
    pub template: Option<String>,
    pub at: At,
}

pub(crate) fn is_list(header: &StringRecord) -> bool {
    header.iter().any(|heading| is_one_of(&HEADINGS[..1], heading))
}

pub(crate) fn read(mut rows: Rows<'_>) -> Result<Recording> {
    let [duration, cpu, memory, template] = HEADINGS.map(|name| rows.column(&[name]));
    let (source, header) = (rows.source, rows.header.clone());
    if template.is_none() && (cpu.is_none() || memory.is_none()) {
        let error =
            place(source, &header, "").error("a list of jobs needs the columns `cpu` and `memory`");
        return Err(error.help("or name a `template` for each job"));
    }
    let mut jobs = Vec::new();
    while let Some((row, time)) = rows.next()? {
        let at = place(source, &row, "");
        if jobs.len() == limits::REPLAYED_JOBS {
            return Err(at.error(format!("over the limit of {} jobs", limits::REPLAYED_JOBS)));
        }
        let filled = |column: Option<usize>| column.filter(|column| !row[*column].is_empty());
        let mut cell = |column: Option<usize>| {
            let column = filled(column)?;
            let at = place(source, &row, &header[column]);
            let text = rows.numbers.with_point(&row[column], column, || at.clone());
            Some(Node::text_at(&at, &with_unit(text, &header[column])))
        };
        let run = length(&cell(duration).ok_or_else(|| at.error("this job has no `duration`"))?)?;
        let template = filled(template).map(|column| row[column].to_owned());
        let mut requests = Resources::new();
        for (resource, column) in USED_RESOURCES.into_iter().zip([cpu, memory]) {
            match cell(column) {
                Some(written) => {
                    requests.extend([(resource.to_owned(), size(&written, resource)?)])
                }
                None if template.is_some() => {}
                None => {
                    return Err(
                        at.error(format!("this job has no `{resource}`, and no `template`"))
                    );
                }
            }
        }
        jobs.push(RecordedJob { time: time as i64, run, requests, template, at });
    }
    let seconds: Option<Vec<f64>> =
        rows.times.iter().map(|text| text.replace(',', ".").parse().ok()).collect();
    if let Some(seconds) = seconds.filter(|all| all.iter().any(|time| *time < FIRST_DATE)) {
        rows.times = seconds.iter().map(|time| format!("{time}s").into()).collect();
    }
    let (mut times, clock) = rows.finish()?;
    if clock == Clock::OfDay {
        times::cross_midnight(&mut times);
    }
    jobs.iter_mut().for_each(|job| job.time = times[job.time as usize]);
    jobs.sort_by_key(|job| job.time);
    let headings = rows.columns().into_iter().map(|(_, heading)| heading);
    let unread_columns = headings.filter(|heading| !is_one_of(&HEADINGS, heading)).collect();
    Ok(Recording { series: Vec::new(), jobs, clock, unread_columns })
}

/// A bare number takes the unit of its heading, as in `duration (min)` or `memory (MiB)`.
fn with_unit(cell: String, heading: &str) -> String {
    let unit = heading.split(['(', '[']).nth(1).unwrap_or_default().trim_end_matches([')', ']']);
    let unit = match unit.trim().to_lowercase().as_str() {
        _ if cell.parse::<f64>().is_err() => "",
        "cores" | "vcpu" | "bytes" => "",
        "sec" | "seconds" => "s",
        "min" | "minutes" | "millicores" => "m",
        "hours" => "h",
        "mib" => "Mi",
        "gib" => "Gi",
        _ => unit,
    };
    cell + unit
}

/// Reads `4m`, a number of seconds, or a spreadsheet's `0:04:00`.
fn length(cell: &Node) -> Result<Duration> {
    let parts: Option<Vec<f64>> = cell.str()?.split(':').map(|part| part.parse().ok()).collect();
    let length = match parts.as_deref() {
        Some([seconds]) => Duration::try_from_secs_f64(*seconds).ok(),
        Some([hours, minutes, seconds]) => {
            Duration::try_from_secs_f64((hours * 60.0 + minutes) * 60.0 + seconds).ok()
        }
        _ => Some(cell.duration()?),
    };
    let length = length.filter(|length| *length <= limits::LAB_TIME);
    length.ok_or_else(|| cell.expected("a duration of up to 30 days, such as 4m or 240"))
}

fn size(cell: &Node, resource: &str) -> Result<Quantity> {
    let size = cell.quantity(resource)?;
    if resource == "memory" && size > Quantity::ZERO && size.as_f64() < MEBIBYTE {
        let error = cell.error(format!("this memory is {} bytes", size.as_f64()));
        return Err(error.help("give it a unit, such as Mi or Gi"));
    }
    Ok(size)
}
