//! The command tree. Each command's flags live with the command.

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands;
use crate::output;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  churnlab scenario run                    Run the founding scenarios
  churnlab scenario run ovh-spin-up-loop   Run a shipped scenario by name
  churnlab scenario run my-bug.yaml        Run your own

Exit status:
  0 every expectation held    1 one did not    2 bad input
  3 the lab failed, or a run was invalid       130 interrupted";

const SCENARIO_EXAMPLES: &str = "\
Examples:
  churnlab scenario new my-bug
  churnlab scenario lint my-bug.yaml
  churnlab scenario run my-bug.yaml --variant baseline";

const CATALOG_EXAMPLES: &str = "\
Examples:
  churnlab catalog show ovh --advertise raw-capacity
  churnlab catalog show prices.csv";

const TOOLS_EXAMPLES: &str = "\
Examples:
  churnlab tools fetch --karpenter v1.14.1 --kubernetes 1.33
  churnlab tools prune";

/// Reproduce Karpenter bugs on a real control plane, with a fake cloud
#[derive(Parser)]
#[command(name = "churnlab", version = version(), after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run, write and inspect scenarios
    #[command(subcommand, after_help = SCENARIO_EXAMPLES)]
    Scenario(ScenarioCommand),
    Explain(commands::explain::Args),
    Import(commands::import::Args),
    Check(commands::check::Args),
    Whatif(Box<commands::whatif::Args>),
    Cure(Box<commands::cure::Args>),
    Tune(Box<commands::tune::Args>),
    Sweep(Box<commands::sweep::Args>),
    Shrink(Box<commands::shrink::Args>),
    Hunt(Box<commands::hunt::Args>),
    /// List and show catalogs of flavors
    #[command(subcommand, after_help = CATALOG_EXAMPLES)]
    Catalog(commands::catalog::Command),
    /// List, fetch and prune the cached programs
    #[command(subcommand, after_help = TOOLS_EXAMPLES)]
    Tools(commands::tools::Command),
    Bisect(Box<commands::bisect::Args>),
    Results(commands::results::Args),
    Baseline(commands::baseline::Args),
    Doctor(commands::doctor::Args),
    Clean(commands::clean::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print docs/commands.md
    #[command(hide = true)]
    Manual,
}

#[derive(Subcommand)]
enum ScenarioCommand {
    Run(Box<commands::run::Args>),
    #[command(flatten)]
    Authoring(commands::authoring::Command),
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<Status> {
        match self.command {
            Command::Scenario(ScenarioCommand::Run(args)) => commands::run::run(*args),
            Command::Tools(command) => commands::tools::run(command),
            Command::Scenario(ScenarioCommand::Authoring(command)) => {
                commands::authoring::run(command)
            }
            Command::Explain(args) => commands::explain::run(args),
            Command::Import(args) => commands::import::run(args),
            Command::Check(args) => commands::check::run(&args),
            Command::Whatif(args) => commands::whatif::run(&args),
            Command::Cure(args) => commands::cure::run(&args),
            Command::Tune(args) => commands::tune::run(&args),
            Command::Sweep(args) => commands::sweep::run(&args),
            Command::Shrink(args) => commands::shrink::run(&args),
            Command::Hunt(args) => commands::hunt::run(&args),
            Command::Catalog(command) => commands::catalog::run(command),
            Command::Bisect(args) => commands::bisect::run(&args),
            Command::Results(args) => commands::results::run(args),
            Command::Baseline(args) => commands::baseline::run(args),
            Command::Doctor(args) => commands::doctor::run(&args),
            Command::Clean(args) => commands::clean::run(&args),
            Command::Manual => {
                output::print(&crate::manual::page(&Self::command())).map(|()| Status::Passed)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "churnlab", &mut script);
                output::print(&String::from_utf8_lossy(&script))?;
                Ok(Status::Passed)
            }
        }
    }
}

fn version() -> String {
    let pins = churnlab_toolchain::pinned_versions()
        .into_iter()
        .map(|(tool, version)| format!("\n{tool} {version}"));
    std::iter::once(env!("CARGO_PKG_VERSION").to_owned()).chain(pins).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Help is wrapped to the terminal, and a wrapped command cannot be pasted.
    #[test]
    fn every_example_parses_and_fits_a_narrow_terminal() {
        let mut commands = vec![Cli::command()];
        let mut examples = 0;
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let mut commands_shown = help.lines().filter(|line| line.contains(" churnlab "));
            assert!(commands_shown.all(|line| line.len() <= 80), "{help}");
            for line in help.replace("\\\n    ", "").lines().filter(|line| line.starts_with("  ")) {
                let Some((_, rest)) = line.split_once(" churnlab ") else { continue };
                let args = rest.split("  ").next().unwrap().split(' ');
                Cli::try_parse_from(["churnlab"].into_iter().chain(args)).expect(line);
                examples += 1;
            }
            commands.extend(command.get_subcommands().cloned());
        }
        assert!(examples > 20);
    }

    const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

    #[test]
    fn the_manual_says_what_help_says() {
        let page = crate::manual::page(&Cli::command());
        assert!(
            std::fs::read_to_string(format!("{REPOSITORY}/docs/commands.md")).unwrap() == page,
            "run `cargo xtask reference`"
        );
        assert!(!page.contains("| . "), "an argument has no help");
        let guide = std::fs::read_to_string(format!("{REPOSITORY}/docs/your-cluster.md")).unwrap();
        let dump = Vec::from_iter(
            page.lines().filter(|line| line.contains("kinds=") || line.contains("$kinds")),
        );
        assert!(dump.len() > 1 && dump.iter().all(|line| guide.contains(line.trim())), "{dump:#?}");
    }

    /// Also those that no test can run, because they need the reader's cluster or checkout.
    #[test]
    fn every_command_in_the_docs_parses() {
        let docs =
            std::fs::read_dir(format!("{REPOSITORY}/docs")).unwrap().map(|it| it.unwrap().path());
        let pages = docs
            .chain([format!("{REPOSITORY}/README.md").into()])
            .filter_map(|path| std::fs::read_to_string(path).ok());
        let mut count = 0;
        for page in pages {
            let scripts = page
                .split("```sh")
                .skip(1)
                .map(|rest| rest.split("```").next().unwrap().replace("\\\n", " "));
            for script in scripts {
                for (_, rest) in script.lines().filter_map(|line| line.split_once("churnlab ")) {
                    let words = rest
                        .split_whitespace()
                        .take_while(|word| !word.starts_with(['#', '|', '>', '&']));
                    let args = Vec::from_iter(["churnlab"].into_iter().chain(words));
                    if args.get(1).is_some_and(|it| !it.starts_with(['-', '.'])) {
                        Cli::try_parse_from(&args).map(drop).expect(rest);
                        count += 1;
                    }
                }
            }
        }
        assert!(count > 40, "{count}");
    }
}
