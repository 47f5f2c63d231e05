//! The flags that say under which load and which limits a change is tried. `whatif` and `tune` share them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use churnlab_documents::limits;
use churnlab_import::karpenter_of;
use churnlab_k8s::autoscaler::USED_RESOURCES;
use churnlab_k8s::parse_duration;
use churnlab_plan::whatif::{Drill, Importer, Input, Question, Replay};
use churnlab_scenario::Overrides;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::gate;
use crate::session::{LabOptions, release_for_tag};
use crate::sources::{self, STANDARD_INPUT, name_and_value, read_input};
use crate::status::refuse;

#[derive(clap::Args)]
pub(crate) struct Conditions {
    /// Play this recording of replicas, load or jobs; `cpu=FILE` says that it is CPU use; repeatable
    #[arg(long, value_name = "FILE")]
    replay: Vec<PathBuf>,
    /// Multiply the recordings, or without any, the `load`
    #[arg(long, value_name = "FACTOR", value_parser = sources::factor)]
    scale_load: Option<f64>,
    /// Then put today and each change through this trouble; repeatable
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Drill::VARIANTS).try_map(|name| name.parse::<Drill>()))]
    drill: Vec<Drill>,
    /// Measure for at least this long [default: as long as a replay lasts, or else as long as the answer needs]
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration)]
    measured: Option<Duration>,
    #[command(flatten)]
    pub(crate) gate: gate::Flags,
    /// The scenario's variant that stands for today [default: the first]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Override a variable in every variant; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
}

impl Conditions {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides { set: self.set.clone(), provider: None, scale_load: self.scale_load }
    }

    /// It has no changes yet. `others` are the command's other files.
    pub(crate) fn question<'a>(
        &'a self,
        others: impl Iterator<Item = &'a Path>,
        lab: &LabOptions,
    ) -> anyhow::Result<Question> {
        let recordings = self.replay.iter().map(|given| recording(given));
        let files = others.chain(recordings.clone().map(|(_, path)| path));
        match files.filter(|path| *path == Path::new(STANDARD_INPUT)).count() {
            2.. => refuse!("standard input can be read only once"),
            1 if lab.wants_container() => {
                refuse!("the container back end has no standard input; save it as a file")
            }
            _ if self.measured == Some(Duration::ZERO) => refuse!("--for must be longer than 0s"),
            _ => {}
        }
        let replay =
            recordings.map(|(resource, path)| Ok(Replay { input: input(path)?, resource }));
        Ok(Question {
            variant: self.variant.clone(),
            changes: Vec::new(),
            replay: replay.collect::<anyhow::Result<_>>()?,
            drills: self.drill.clone(),
            measured: self.measured,
            base: None,
            namespace: None,
            importer: Importer {
                abridge: churnlab_import::abridged,
                karpenter_of: |object, provider| karpenter_of(object, provider, release_for_tag),
            },
        })
    }
}

/// Takes `cpu=FILE` apart.
fn recording(given: &Path) -> (Option<&'static str>, &Path) {
    let marked = USED_RESOURCES.into_iter().find_map(|resource| {
        Some((
            Some(resource),
            Path::new(given.to_str()?.strip_prefix(resource)?.strip_prefix('=')?),
        ))
    });
    marked.unwrap_or((None, given))
}

pub(super) fn input(path: &Path) -> anyhow::Result<Input> {
    let (name, bytes) = read_input(path, limits::FILE_BYTES as u64)?;
    Ok(Input { path: name.to_owned(), bytes })
}
