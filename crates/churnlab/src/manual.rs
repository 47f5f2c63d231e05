//! `docs/commands.md`, made from the definitions that `--help` is made from.

use clap::{Arg, Command};

const HEAD: &str = "\
# Commands

This page is generated from the program, and says what `--help` says. In a checkout, `cargo xtask` stands for `churnlab`.
[Running](running.md) explains the exit statuses and the environment.
";

const SHARED: &str = "Lab";

pub(crate) fn page(root: &Command) -> String {
    let commands = leaves(root, root.get_name());
    let is_shared = |arg: &&Arg| arg.get_help_heading() == Some(SHARED);
    let sections = commands.iter().map(|(name, command)| {
        let mut blocks =
            vec![format!("## {name}"), format!("{}.", command.get_about().unwrap_or_default())];
        blocks.push(table(command.get_arguments().filter(|arg| !is_shared(arg))));
        if command.get_arguments().any(|arg| is_shared(&arg)) {
            blocks.push("It also takes [the flags of the lab](#the-flags-of-the-lab).".to_owned());
        }
        blocks.extend(command.get_after_help().map(|examples| format!("```text\n{examples}\n```")));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n")
    });
    let shared = commands
        .iter()
        .map(|(_, it)| table(it.get_arguments().filter(is_shared)))
        .find(|it| !it.is_empty());
    let last = format!(
        "## The flags of the lab\n\nEvery command that starts clusters takes these.\n\n{}",
        shared.unwrap_or_default()
    );
    format!("{HEAD}\n{}\n\n{last}\n", Vec::from_iter(sections).join("\n\n"))
}

fn leaves<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
    match command.has_subcommands() {
        true => shown.flat_map(|it| leaves(it, &format!("{name} {}", it.get_name()))).collect(),
        false => vec![(name.to_owned(), command)],
    }
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        format!("\n| `{}` | {} |", usage(arg).replace('|', "\\|"), meaning(arg).replace('|', "\\|"))
    };
    match String::from_iter(args.filter(|arg| !arg.is_hide_set()).map(row)) {
        rows if rows.is_empty() => rows,
        rows => format!("| Argument | Meaning |\n|---|---|{rows}"),
    }
}

fn usage(arg: &Arg) -> String {
    let value = arg
        .get_value_names()
        .and_then(|names| names.first())
        .filter(|_| arg.get_action().takes_values());
    let (short, long) =
        (arg.get_short().map(|it| format!("-{it},")), arg.get_long().map(|it| format!("--{it}")));
    Vec::from_iter([short, long, value.map(ToString::to_string)].into_iter().flatten()).join(" ")
}

fn meaning(arg: &Arg) -> String {
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let mut text = help
        .replace(" [default: ", ". The default is ")
        .replace('<', "&lt;")
        .trim_end_matches(']')
        .to_owned()
        + ".";
    let choices =
        Vec::from_iter(arg.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())));
    if arg.get_action().takes_values() {
        text.extend(
            (!choices.is_empty()).then(|| format!(" It is one of {}.", choices.join(", "))),
        );
        text.extend(
            arg.get_default_values()
                .first()
                .map(|it| format!(" The default is `{}`.", it.display())),
        );
    }
    text.extend(arg.get_env().map(|name| format!(" `{}` also sets it.", name.display())));
    text
}
