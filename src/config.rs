//! Settings from flags, then `REALMCAST_*` variables, then a TOML file, then defaults.
//!
//! A file's keys are the flags' names. One at the top applies to every command that has that flag,
//! and one under a command's name, such as `[serve]`, to that command alone.

use std::{collections::BTreeSet, ffi::OsString, path::PathBuf};

use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, builder::BoolishValueParser};
use content::{Problem, TomlDocument, closest_match};
use toml::{Table, Value};

use crate::{cli::Cli, output::BadInput};

const PREFIX: &str = "REALMCAST_";

pub(crate) fn parse() -> anyhow::Result<Cli> {
    let mut command = with_variables(Cli::command());
    check_variables(&command)?;
    if let Some(path) = config_path(std::env::args_os()) {
        let bytes = crate::output::read(&path)?;
        let document = TomlDocument::new(path.display(), &bytes).map_err(BadInput::of)?;
        let table: Table = document.parse().map_err(BadInput::of)?;
        command = with_defaults(command, &table, &document, &[]).map_err(BadInput::of)?;
    }
    Ok(Cli::from_arg_matches(&command.get_matches())?)
}

/// The file has to be read before the arguments can be parsed, since it supplies their defaults.
fn config_path(mut arguments: impl Iterator<Item = OsString>) -> Option<PathBuf> {
    while let Some(argument) = arguments.next() {
        match argument.to_str().and_then(|argument| argument.strip_prefix("--config")) {
            Some("") => return arguments.next().map(PathBuf::from),
            Some(rest) if rest.starts_with('=') => return Some(rest[1..].into()),
            _ => {}
        }
    }
    std::env::var_os(format!("{PREFIX}CONFIG")).map(PathBuf::from)
}

fn variable_of(flag: &str) -> String {
    format!("{PREFIX}{}", flag.to_uppercase().replace('-', "_"))
}

fn with_variables(command: Command) -> Command {
    let with_variable = |argument: Arg| match argument.get_long().map(variable_of) {
        Some(variable) if matches!(argument.get_action(), ArgAction::SetTrue) => {
            argument.env(variable).hide_env(true).value_parser(BoolishValueParser::new())
        }
        Some(variable) => argument.env(variable).hide_env(true),
        None => argument,
    };
    command.mut_args(with_variable).mut_subcommands(with_variables)
}

fn flags_of(command: &Command) -> Vec<&Arg> {
    let own = command.get_arguments().filter(|argument| argument.get_long().is_some());
    own.chain(command.get_subcommands().flat_map(flags_of)).collect()
}

/// Rejects a variable that looks like a typo. Others may not be ours: Kubernetes, for one, makes
/// `REALMCAST_PORT` for a service of this name.
fn check_variables(command: &Command) -> anyhow::Result<()> {
    let known: BTreeSet<_> =
        flags_of(command).into_iter().filter_map(Arg::get_long).map(variable_of).collect();
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_typo = |known: &&String| strsim::damerau_levenshtein(&name, known) == 1;
        let is_unknown = name.starts_with(PREFIX) && !known.contains(&name);
        if is_unknown && let Some(likely) = known.iter().find(is_typo) {
            return Err(BadInput::of(format!("{name} is not a setting; did you mean {likely}?")));
        }
    }
    Ok(())
}

/// Makes the values in `table`, which is at `path` in the file, the defaults of `command`'s flags.
fn with_defaults(
    mut command: Command,
    table: &Table,
    document: &TomlDocument,
    path: &[&str],
) -> Result<Command, Problem> {
    // A command's own section comes last, so that it overrides.
    let (sections, settings): (Vec<_>, Vec<_>) =
        table.iter().partition(|(_, value)| value.is_table());
    for (key, value) in settings.into_iter().chain(sections) {
        let path = [path, &[key.as_str()]].concat();
        let problem = |message: String| document.problem_at(&path, message);
        let unknown = |known: Vec<&str>| {
            let hint =
                closest_match(key, known).map(|likely| format!("; did you mean \"{likely}\"?"));
            problem(format!("unknown key \"{key}\"{}", hint.unwrap_or_default()))
        };
        if let Value::Table(section) = value {
            let inner = command.find_subcommand(key).ok_or_else(|| {
                unknown(command.get_subcommands().map(Command::get_name).collect())
            })?;
            let inner = with_defaults(inner.clone(), section, document, &path)?;
            command = command.mut_subcommand(key, |_| inner);
            continue;
        }
        let flag = key.replace('_', "-");
        let flags = flags_of(&command);
        let values = as_flag_values(value);
        let named = flags.iter().filter(|argument| argument.get_long() == Some(&flag));
        let rejections: Vec<_> = named.map(|argument| rejection(argument, &values)).collect();
        if rejections.is_empty() {
            return Err(unknown(flags.iter().filter_map(|argument| argument.get_long()).collect()));
        }
        if let Some(reasons) = rejections.into_iter().collect::<Option<Vec<_>>>() {
            return Err(problem(format!("{key} cannot be {value}: {}", reasons[0])));
        }
        command = with_default(command, &flag, &values);
    }
    Ok(command)
}

fn as_flag_values(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(as_flag_values).collect(),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

/// Why a flag would not take these values, if it would not.
fn rejection(argument: &Arg, values: &[String]) -> Option<String> {
    if values.len() != 1 && !matches!(argument.get_action(), ArgAction::Append) {
        return Some("it takes one value".to_owned());
    }
    let trial = Command::new("trial")
        .no_binary_name(true)
        .arg(Arg::new("value").value_parser(argument.get_value_parser().clone()));
    let error =
        values.iter().find_map(|value| trial.clone().try_get_matches_from(["--", value]).err())?;
    let cause = std::error::Error::source(&error);
    Some(cause.map_or_else(|| error.kind().to_string(), ToString::to_string))
}

fn with_default(command: Command, flag: &str, values: &[String]) -> Command {
    let set = |argument: Arg| {
        let applies = argument.get_long() == Some(flag) && rejection(&argument, values).is_none();
        if applies { argument.default_values(values.to_vec()).required(false) } else { argument }
    };
    command.mut_args(set).mut_subcommands(|inner| with_default(inner, flag, values))
}
