//! The manual leads nowhere that does not exist: no missing page or heading, and no unknown command or flag.

use std::{collections::HashMap, path::Path, sync::LazyLock};

use regex::Regex;

use crate::support::*;

/// A fenced block, with its language and its code.
static CODE_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?ms)^ *```(?<language>[[:word:]]*)\n(?<code>.*?)^ *```"));

/// A relative link.
struct MarkdownLink {
    as_written: String,
    /// A path within the repository.
    target: String,
    /// Empty if it names no heading.
    anchor: String,
}

impl MarkdownLink {
    fn new(page: &str, as_written: &str) -> Self {
        let (path, anchor) = as_written.split_once('#').unwrap_or((as_written, ""));
        let target = if path.is_empty() {
            page.to_owned()
        } else {
            Path::new(page).with_file_name(path).to_str().unwrap().to_owned()
        };
        Self { as_written: as_written.to_owned(), target, anchor: anchor.to_owned() }
    }

    fn is_broken(&self) -> bool {
        if !exists(&in_repository(&self.target)) {
            return true;
        }
        !self.anchor.is_empty() && !anchors_of(&self.target).contains(&self.anchor)
    }
}

/// What one `--help` lists.
struct HelpPage {
    subcommands: Vec<String>,
    flags: Vec<String>,
}

impl HelpPage {
    fn of(subcommands: &[String]) -> Self {
        let text = run(args![subcommands, "--help"]).assert_exit(0).output;
        let section = captures(&text, r"(?m)^Commands:\n((?: .*\n)+)").concat();
        Self {
            subcommands: captures(&section, r"(?m)^ {2}([[:word:]-]+)"),
            flags: captures(&text, r"(?m)^ {2,6}(?:-[[:word:]], )?(--[[:word:]-]+)"),
        }
    }
}

/// The program's help, of which each page is asked for once.
#[derive(Default)]
struct HelpCache {
    pages: HashMap<Vec<String>, HelpPage>,
}

impl HelpCache {
    fn page(&mut self, subcommands: &[String]) -> &HelpPage {
        self.pages.entry(subcommands.to_vec()).or_insert_with(|| HelpPage::of(subcommands))
    }

    /// The words that are neither a command nor one of its flags. Other arguments pass.
    fn unknown_in(&mut self, arguments: &str) -> Vec<String> {
        let mut path: Vec<String> = Vec::new();
        for word in arguments.split_whitespace() {
            let subcommands = &self.page(&path).subcommands;
            if subcommands.is_empty() || !looks_like_a_command(word) {
                break;
            }
            if !subcommands.iter().any(|name| name == word) {
                return vec![word.to_owned()];
            }
            path.push(word.to_owned());
        }
        let known = &self.page(&path).flags;
        let mut flags = captures(arguments, r"(?:^|[ \t\[])(--[[:word:]-]+)");
        flags.retain(|flag| !known.contains(flag));
        flags
    }
}

fn looks_like_a_command(word: &str) -> bool {
    !word.starts_with('-') && word.chars().all(|letter| matches!(letter, 'a'..='z' | '-'))
}

/// The README first.
fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for folder in ["docs", "docs/reference"] {
        for name in names_in(&in_repository(folder)) {
            if name.ends_with(".md") {
                pages.push(format!("{folder}/{name}"));
            }
        }
    }
    pages
}

fn prose_of(page: &str) -> String {
    let text = read_text(&in_repository(page));
    CODE_BLOCK.replace_all(&text, "").into_owned()
}

/// As GitHub names them.
fn anchors_of(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in captures(&prose_of(page), r"(?m)^#+ (.*)") {
        let mut anchor = heading.to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-'));
        anchors.push(anchor);
    }
    anchors
}

fn links_of(page: &str) -> Vec<MarkdownLink> {
    let mut links = captures(&prose_of(page), r"\]\(([^)]+)\)");
    links.retain(|link| !link.starts_with("http:") && !link.starts_with("https:"));
    links.iter().map(|link| MarkdownLink::new(page, link)).collect()
}

/// What follows each `realmcast` that begins a command, in a block of shell or between backticks.
fn commands_of(page: &str) -> Vec<String> {
    let text = read_text(&in_repository(page));
    let mut code = Vec::new();
    for block in CODE_BLOCK.captures_iter(&text) {
        if &block["language"] == "sh" {
            code.push(block["code"].replace("\\\n", " "));
        }
    }
    for span in captures(&prose_of(page), "`([^`]+)`") {
        code.push(span.replace('\n', " "));
    }
    captures(&code.join("\n"), r"(?m)(?:^ *(?:[[:word:]]+=\S* )*|&& |\()realmcast ([^\n#|&>)]+)")
}

#[test]
fn every_link_leads_to_a_file_and_to_a_heading_if_it_names_one() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links_of(&page) {
            if link.is_broken() {
                broken.push(format!("{page}: {}", link.as_written));
            }
        }
    }

    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let links = links_of("README.md");

    let mut unlinked = pages();
    unlinked.retain(|page| page != "README.md" && links.iter().all(|link| link.target != *page));

    assert!(unlinked.is_empty(), "{unlinked:#?}");
}

#[test]
fn every_command_and_flag_is_in_the_programs_help() {
    let mut help = HelpCache::default();
    let mut commands = 0;
    let mut faults = Vec::new();
    for page in pages() {
        for arguments in commands_of(&page) {
            commands += 1;
            for word in help.unknown_in(&arguments) {
                faults.push(format!("{page}: {word}, in `realmcast {arguments}`"));
            }
        }
    }

    assert!(commands > 50, "only {commands} commands were found");
    assert!(faults.is_empty(), "{faults:#?}");
}
