//! A recording as the answer to a range query, whole or as `promtool` prints it.

use std::collections::BTreeMap;
use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{Node, Source, parse};

use super::series::{self, Series, Subject};
use super::times::{self, Clock};

pub(super) fn read(source: &Rc<Source>) -> Result<(Vec<Series>, Clock)> {
    let mut all = Vec::new();
    for answer in parse(source)? {
        for result in results(&answer)? {
            all.push(series(result)?);
        }
    }
    Ok((all, Clock::Unix))
}

fn results(answer: &Node) -> Result<&[Node]> {
    if let Some(error) = answer.get("error") {
        return Err(error.error(format!("Prometheus answered with an error: {}", error.str()?)));
    }
    match answer.get("data").unwrap_or(answer) {
        data if data.is_map() && data.get("metric").is_none() => Ok(data.need("result")?.items()),
        results => Ok(results.items()),
    }
}

fn series(result: &Node) -> Result<Series> {
    if let Some(value) = result.get("value") {
        let error = value.error("this is the answer to an instant query");
        return Err(error.help("ask /api/v1/query_range"));
    }
    let metric = result.need("metric")?;
    let labels = metric.entries()?.map(|it| Ok((it.key.as_str(), it.value.str()?)));
    let subject =
        Subject::of_labels(&labels.collect::<Result<BTreeMap<_, _>>>()?).ok_or_else(|| {
            metric.error("these labels name no workload").help(
                "keep `namespace`, and `deployment` or `statefulset`, in the query's `by (...)`",
            )
        })?;
    let (mut moments, mut counts) = (Vec::new(), Vec::new());
    for pair in result.need("values")?.items() {
        let [time, count] = pair.items() else { return Err(pair.expected("a time and a value")) };
        moments.push(time.clone());
        counts.push(series::count(count.str()?, true, || count.at.clone())?);
    }
    let samples = times::read(&moments)?.0.into_iter().zip(counts);
    let samples = samples.filter_map(|(time, count)| Some((time, count?))).collect();
    Ok(Series { subject, at: metric.at.clone(), samples })
}
