//! The references in docs/ name what the binary really has.

use serde_json::Value;

use crate::support::Scratch;

fn docs() -> String {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect()
}

/// What stands in backticks in the first column of the table that has this header.
fn first_column(header: &str) -> Vec<String> {
    let docs = docs();
    let rows = docs.split_once(header).unwrap().1.lines().skip(2);
    let cells = rows.map_while(|row| row.strip_prefix("| ")?.split(" |").next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(Into::into).collect()
}

/// The settings of a table, which the refusal of a wrong one lists.
fn settings_in(table: &str) -> Vec<String> {
    let scratch = Scratch::without_cache().config(format!("{table}\nabsent = 1"));
    let refusal = scratch.run(&["tools"]).fails_with("is not a setting");
    refusal.split_once("there are: ").unwrap().1.trim().split(", ").map(Into::into).collect()
}

#[test]
fn each_tool_and_parameter_is_named_and_the_list_is_small() {
    let (docs, tools) = (docs(), Scratch::new().client().tools());
    let names = tools.iter().flat_map(|tool| {
        let parameters = tool["inputSchema"]["properties"].as_object().unwrap().keys();
        parameters.map(String::as_str).chain(tool["name"].as_str())
    });
    let missing: Vec<_> = names.filter(|name| !docs.contains(&format!("`{name}"))).collect();
    assert_eq!(missing, Vec::<&str>::new());
    assert!(Value::from(tools).to_string().len() < 34_000);
}

#[test]
fn the_settings_are_those_of_the_code() {
    assert_eq!(first_column("| `[limits]` |"), settings_in("[limits]"));
    assert_eq!(first_column("| `[[connections]]` |"), settings_in("[[connections]]"));
    let docs = docs();
    for table in ["", "[search]", "[http]", "[external.a]", "[workspace]"] {
        for key in settings_in(table) {
            let forms =
                [format!("`{key}`"), format!(".{key}`"), format!("[{key}"), format!("{key} = ")];
            assert!(forms.iter().any(|form| docs.contains(form)), "{table} {key}");
        }
    }
}

#[test]
fn the_review_settings_exist() {
    let mut table = "";
    let keys = first_column("| `[plugins.review]` |");
    assert!(keys.len() > 10);
    for key in &keys {
        // `.b` after `a.x` stands for `a.b`.
        let (own_table, name) = key.rsplit_once('.').unwrap_or(("-", key));
        table = if own_table.is_empty() { table } else { own_table };
        let heading = format!("[plugins.review.{table}]").replace(".-", "");
        // No setting takes this value, so one that exists complains of the type.
        let scratch = Scratch::new().config(format!("{heading}\n{name} = [[1], [1]]"));
        scratch.run(&["call", "get_config"]).fails_with(", expected ");
    }
}

#[test]
fn each_flag_is_named() {
    let (docs, scratch) = (docs(), Scratch::without_cache());
    let mut commands = vec![Vec::<String>::new()];
    let mut missing = std::collections::BTreeSet::new();
    while let Some(command) = commands.pop() {
        let arguments: Vec<_> = command.iter().map(String::as_str).chain(["-h"]).collect();
        let help = scratch.run(&arguments).ok();
        let below = help.split_once("Commands:\n").map_or("", |(_, rest)| rest);
        let below = below.lines().map_while(|line| line.split_whitespace().next());
        commands.extend(
            below
                .filter(|name| *name != "help")
                .map(|name| [&command[..], &[name.into()]].concat()),
        );
        let flags = help
            .split([' ', '\n', ',', ';'])
            .filter(|word| word.starts_with("--") && *word != "--help");
        missing.extend(flags.filter(|flag| !docs.contains(flag)).map(str::to_owned));
    }
    assert_eq!(missing, [].into());
}
