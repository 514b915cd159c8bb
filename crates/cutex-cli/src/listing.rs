//! Checks the commands and flags against the committed listing, which `cargo xtask api` regenerates.

use std::fmt::Write;

use clap::builder::PossibleValue;
use clap::{Arg, Command, CommandFactory};

fn describe(command: &Command, argument: &Arg) -> String {
    let longs = argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
    let mut words: Vec<_> = longs.map(|long| format!("--{long}")).collect();
    words.extend(argument.get_short().map(|short| format!("-{short}")));
    words.extend(argument.get_index().map(|index| format!("#{index}")));
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values: Vec<_> = values.iter().flat_map(PossibleValue::get_name_and_aliases).collect();
        words.extend(argument.get_value_names().into_iter().flatten().map(|name| format!("<{name}>")));
        words.extend((!values.is_empty()).then(|| values.join("|")));
        words.extend(
            argument.get_default_values().iter().map(|value| format!("[default: {}]", value.display())),
        );
    }
    // A default that depends on other flags appears only in the help text.
    let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    words.extend(help.find("[default: ").map(|start| help[start..].to_owned()));
    words.extend(argument.is_required_set().then(|| "[required]".into()));
    words.extend(
        command.get_arg_conflicts_with(argument).iter().map(|other| format!("[not with {}]", other.get_id())),
    );
    words.join(" ")
}

#[test]
fn the_flags_are_those_listed() {
    let (mut cli, mut listing) = (crate::Cli::command(), String::new());
    cli.build();
    for command in
        [&cli].into_iter().chain(cli.get_subcommands().filter(|command| command.get_name() != "help"))
    {
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{} of {command} has no help", argument.get_id());
            writeln!(listing, "{command} {}", describe(command, argument)).unwrap();
        }
        for group in command.get_groups().filter(|group| group.is_required_set()) {
            let names: Vec<_> = group.get_args().map(ToString::to_string).collect();
            writeln!(listing, "{command} [one of {}]", names.join(", ")).unwrap();
        }
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../api/cutex-cli.txt");
    if std::env::var_os("CUTEX_API").is_some_and(|value| value == "overwrite") {
        std::fs::write(file, &listing).unwrap();
    }
    let committed = std::fs::read_to_string(file).unwrap();
    let lacks = |text: &str, other: &str| -> Vec<String> {
        other.lines().filter(|line| !text.lines().any(|own| own == *line)).map(Into::into).collect()
    };
    let (gone, new) = (lacks(&listing, &committed), lacks(&committed, &listing));
    assert!(
        gone.is_empty() && new.is_empty(),
        "gone: {gone:#?}\nnew: {new:#?}\nNothing that was released may go. If this only adds, run `cargo xtask api`"
    );
}
