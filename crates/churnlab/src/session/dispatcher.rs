//! Takes the workers' messages, and turns them into progress, reports and one status.

use std::fs;
use std::path::{Path, PathBuf};

use churnlab_results::Summary;
use churnlab_runner::{Error, News, error_chain};
use churnlab_text::shell_word;
use churnlab_toolchain::Program;

use super::RunSettings;
use super::batch::{Folder, Job};
use super::options::own_container;
use super::progress::Display;
use crate::output;
use crate::status::Status;

pub(super) enum Message {
    News(News),
    Done(Result<(), Error>),
}

type Deliver<'a> = &'a mut dyn FnMut(Summary) -> anyhow::Result<()>;

pub(super) struct Dispatcher<'a> {
    jobs: &'a [Job<'a>],
    folders: Vec<Folder>,
    display: Display,
    kubectl: Option<Program>,
    deliver: Deliver<'a>,
    settings: &'a RunSettings,
    /// The folders whose reports have yet to be handed over.
    undelivered: Vec<usize>,
    status: Status,
    /// The job whose cluster stays up, and its kubeconfig.
    kept: Option<(usize, PathBuf)>,
}

impl<'a> Dispatcher<'a> {
    pub(super) fn new(
        jobs: &'a [Job<'a>],
        folders: Vec<Folder>,
        display: Display,
        kubectl: Option<Program>,
        settings: &'a RunSettings,
        deliver: Deliver<'a>,
    ) -> Self {
        Self {
            jobs,
            undelivered: (0..folders.len()).collect(),
            folders,
            display,
            kubectl,
            deliver,
            settings,
            status: Status::Passed,
            kept: None,
        }
    }

    pub(super) fn handle(&mut self, index: usize, message: Message) -> anyhow::Result<()> {
        let job = &self.jobs[index];
        let is_kept = self.kept.as_ref().is_some_and(|(kept, _)| *kept == index);
        match message {
            Message::News(News::Kept { kubeconfig }) => {
                self.kept = Some((index, kubeconfig));
                self.complete(index)
            }
            Message::News(news) => {
                self.display.update(index, job, news);
                Ok(())
            }
            Message::Done(_) if is_kept => Ok(()),
            Message::Done(Err(Error::Interrupted)) => Ok(()),
            Message::Done(Err(error))
                if self.settings.is_guessing
                    && (error.is_bad_input() || matches!(error, Error::NoPods { .. })) =>
            {
                self.complete(index)
            }
            Message::Done(Err(error)) => {
                let message = format!("{}: {}", job.title, error_chain(&error));
                self.display.line(&output::error_line(&message));
                self.complete(index)
            }
            Message::Done(Ok(())) => self.complete(index),
        }
    }

    /// Drops the scenarios that a deadline kept from beginning, of which this job is the first.
    pub(super) fn forget_from(&mut self, job: usize) {
        let Some(first) = self.jobs.get(job).map(|job| job.folder) else { return };
        for index in self.undelivered.extract_if(.., |folder| *folder >= first) {
            let path = &self.folders[index].path;
            let _ = fs::remove_dir_all(path)
                .and_then(|()| path.parent().map_or(Ok(()), fs::remove_dir));
        }
    }

    /// To be called once every worker has ended.
    pub(super) fn finish(mut self) -> anyhow::Result<Status> {
        if self.is_complete() {
            self.deliver_finished()?;
            return Ok(self.status);
        }
        // Finished runs keep their reports, but a half-done batch is not presented as a result.
        for folder in &self.undelivered {
            publish(&self.folders[*folder].path)?;
        }
        self.display.line("Interrupted. The runs that finished are kept.");
        Ok(Status::Interrupted)
    }

    fn is_complete(&self) -> bool {
        self.undelivered.iter().all(|folder| self.folders[*folder].unfinished == 0)
    }

    fn complete(&mut self, index: usize) -> anyhow::Result<()> {
        let job = &self.jobs[index];
        self.display.finish(index, job);
        self.folders[job.folder].unfinished -= 1;
        self.deliver_finished()?;
        if let (Some((kept, kubeconfig)), Some(kubectl)) = (&self.kept, &self.kubectl)
            && self.is_complete()
        {
            let title = &self.jobs[*kept].title;
            self.display.line(&format!(
                "The cluster of {title} runs on at real pace until Ctrl-C. To reach it:"
            ));
            self.display.line(&format!("  {}", kubectl_line(kubectl, kubeconfig)));
        }
        Ok(())
    }

    fn deliver_finished(&mut self) -> anyhow::Result<()> {
        while let Some(place) =
            self.undelivered.iter().position(|it| self.folders[*it].unfinished == 0)
            && (place == 0 || self.settings.is_unordered)
        {
            let summary = publish(&self.folders[self.undelivered.remove(place)].path)?;
            self.status = self.status.max(Status::from(&summary));
            self.display.suspend(|| (self.deliver)(summary))?;
        }
        Ok(())
    }
}

/// The lab made this folder, so whatever is amiss with it is no fault of the input.
fn publish(folder: &Path) -> anyhow::Result<Summary> {
    churnlab_report::publish(folder)
        .map_err(|error| anyhow::anyhow!("the results are lost: {}", error_chain(&error)))
}

fn kubectl_line(kubectl: &Program, kubeconfig: &Path) -> String {
    let kubectl = match own_container() {
        Some(name) => format!("docker exec -i {} kubectl", shell_word(&name)),
        None => shell_word(&kubectl.path.to_string_lossy()),
    };
    format!("{kubectl} --kubeconfig {} get nodeclaims", shell_word(&kubeconfig.to_string_lossy()))
}
