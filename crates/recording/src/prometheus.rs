//! A recording as the answer to a range query, whole or as `promtool` prints it.

use std::collections::BTreeMap;
use std::rc::Rc;

use churnlab_catalog::dates::{Order, millis};
use churnlab_documents::Result;
use churnlab_documents::tree::{At, Source};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::numbers::Numbers;
use crate::series::check_count;
use crate::{Clock, Measure, Recording, Series, Subject};

/// An answer, its `data`, or one of its series. What lies within is left as text until it is needed.
#[derive(Deserialize)]
struct Part<'a> {
    error: Option<String>,
    warnings: Option<Vec<String>>,
    #[serde(default, rename = "isPartial")]
    is_partial: bool,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    metric: Option<BTreeMap<String, String>>,
    value: Option<&'a RawValue>,
    values: Option<Vec<(&'a RawValue, &'a RawValue)>>,
}

struct Reader<'a> {
    source: &'a Rc<Source>,
    usual: &'a Measure,
    numbers: Numbers,
    series: Vec<Series>,
    /// An offset up to which lines have been counted, and its line.
    counted: (usize, usize),
}

pub(crate) fn read(source: &Rc<Source>, usual: &Measure) -> Result<Recording> {
    let mut reader =
        Reader { source, usual, numbers: Numbers::default(), series: Vec::new(), counted: (0, 1) };
    for answer in serde_json::Deserializer::from_str(&source.text).into_iter::<&RawValue>() {
        let invalid = |error: serde_json::Error| {
            let at = At::new(source, error.line(), error.column().saturating_sub(1), "");
            at.error(if error.is_eof() { "the file is cut off" } else { "this is not JSON" })
        };
        reader.part(answer.map_err(invalid)?)?;
    }
    Ok(Recording::of_series(reader.series, Clock::Unix))
}

impl Reader<'_> {
    fn place(&mut self, raw: &RawValue) -> At {
        let text = &self.source.text;
        let offset = raw.get().as_ptr().addr() - text.as_ptr().addr();
        let (from, line) = self.counted;
        self.counted = (offset, line + text[from.min(offset)..offset].matches('\n').count());
        At::new(self.source, self.counted.1, 0, "")
    }

    fn part(&mut self, raw: &RawValue) -> Result<()> {
        let at = self.place(raw);
        let foreign = || at.error("this is no answer to a range query").without_excerpt();
        if raw.get().starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(raw.get()).map_err(|_| foreign())?;
            return items.into_iter().try_for_each(|item| self.part(item));
        }
        let part: Part<'_> = serde_json::from_str(raw.get()).map_err(|_| foreign())?;
        let error = |message: String| at.error(message).without_excerpt();
        let warning =
            part.warnings.into_iter().flatten().find(|text| !text.starts_with("PromQL info"));
        if let Some(message) = part.error {
            return Err(error(format!("Prometheus answered with an error: {message}")));
        } else if let Some(warning) = warning.or(part.is_partial.then(|| "isPartial".to_owned())) {
            let error = error(format!("this answer may lack data, as it has a warning: {warning}"));
            return Err(error.help("ask again, or remove the warning if the data is whole"));
        } else if let Some(inner) = part.data.or(part.result) {
            return self.part(inner);
        } else if part.value.is_some() {
            let error = error("this is the answer to an instant query".to_owned());
            return Err(error.help("ask /api/v1/query_range"));
        }
        let (labels, values) = part.metric.zip(part.values).ok_or_else(foreign)?;
        let labels = labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        let subject = Subject::of_labels(&labels, self.usual).ok_or_else(|| {
            error("these labels name no workload".to_owned()).help(
                "keep `namespace`, and `deployment`, `statefulset` or `workload`, in the query's `by (...)`",
            )
        })?;
        let mut samples = Vec::new();
        for (time, value) in values {
            let [time, value] = [time, value].map(|raw| raw.get().trim_matches('"'));
            let moment = millis(time, Order::Day, None);
            let moment = moment.ok_or_else(|| error(format!("`{time}` is not a time")))?;
            if let Some(value) = self.numbers.read(value, 0, &subject.measure, || at.clone())? {
                self.numbers.push(&mut samples, (moment, value), || at.clone())?;
            }
        }
        check_count(self.series.len() + 1, &at)?;
        self.series.push(Series { subject, at, samples });
        Ok(())
    }
}
