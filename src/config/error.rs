//! Config errors, with their positions and hints.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::api::ConfigProblem;
use crate::keymap::{ParseError, PathSegment};

const MAX_DIAGNOSTICS: usize = 20;

#[derive(Debug, PartialEq)]
pub struct ConfigError {
    text: String,
    diagnostics: Vec<ConfigDiagnostic>,
}

#[derive(Debug, PartialEq)]
struct ConfigDiagnostic {
    span: Option<Range<usize>>,
    message: String,
    hint: String,
}

impl ConfigError {
    pub fn for_whole_file(message: String, hint: &str) -> ConfigError {
        let findings = vec![ConfigDiagnostic { span: None, message, hint: hint.to_owned() }];
        ConfigError { text: String::new(), diagnostics: findings }
    }

    pub fn from_syntax_error(text: &str, error: &toml::de::Error) -> ConfigError {
        let line_start = |at| text.get(..at)?.rfind('\n').map(|newline| newline + 1);
        let start = error.span().and_then(|span| line_start(span.start)).unwrap_or(0);
        let line = text[start..].lines().next().unwrap_or_default();
        let hint = if line.contains(['“', '”', '‘', '’']) {
            "use straight quotes, not curly ones"
        } else if line.contains('\u{a0}') {
            "this line has a no-break space; use a plain one"
        } else if line.starts_with("```") {
            "this line is a Markdown fence, copied along with the config; remove it and its partner"
        } else if line.contains('\r') {
            "the lines end in a bare carriage return; save the file with LF or CRLF"
        } else if line.contains('\\') {
            "a backslash in double quotes begins an escape; use single quotes, or double it"
        } else if error.message().contains("duplicate") {
            "each name can appear only once in a section; remove or rename one"
        } else {
            "this is not valid TOML; text needs quotes, and each quote and bracket its partner"
        };
        let message = error.message().trim().to_owned();
        let findings =
            vec![ConfigDiagnostic { span: error.span(), message, hint: hint.to_owned() }];
        ConfigError { text: text.to_owned(), diagnostics: findings }
    }

    pub fn from_parse_errors(text: &str, mistakes: Vec<ParseError>) -> ConfigError {
        let root = DeTable::parse(text).ok();
        let root = root.map(|table| Spanned::new(table.span(), DeValue::Table(table.into_inner())));
        let findings = mistakes.into_iter().take(MAX_DIAGNOSTICS).map(|error| ConfigDiagnostic {
            span: root.as_ref().and_then(|root| locate(root, &error)),
            message: error.message,
            hint: error.hint,
        });
        let mut findings: Vec<ConfigDiagnostic> = findings.collect();
        findings.sort_by_key(|finding| finding.span.as_ref().map(|span| span.start));
        ConfigError { text: text.to_owned(), diagnostics: findings }
    }

    pub fn problems(&self) -> Vec<ConfigProblem> {
        let problem = |finding: &ConfigDiagnostic| {
            let before = finding.span.as_ref().and_then(|span| self.text.get(..span.start));
            ConfigProblem {
                line: before.map(|before| before.matches('\n').count() + 1),
                column: before
                    .map(|before| before.chars().rev().take_while(|&c| c != '\n').count() + 1),
                message: finding.message.clone(),
                hint: finding.hint.clone(),
            }
        };
        self.diagnostics.iter().map(problem).collect()
    }

    /// The first problem, in one line.
    pub fn summary(&self) -> String {
        self.diagnostics
            .first()
            .map(|it| format!("{}; {}", it.message, it.hint))
            .unwrap_or_default()
    }

    /// The problems without their source lines. A line with text to type or parameters gets only
    /// its number, since the message may quote them.
    pub fn render_for_log(&self, path: &Path) -> String {
        let describe = |problem: ConfigProblem| {
            let source = problem.line.and_then(|line| self.text.lines().nth(line - 1));
            let source = source.unwrap_or_default().to_lowercase();
            let position = problem.line.zip(problem.column);
            let position =
                position.map_or(String::new(), |(line, column)| format!(":{line}:{column}"));
            match ["text", "params"].iter().any(|word| source.contains(word)) {
                true => format!("{}{position}: `padhelm check` shows the error", path.display()),
                false => {
                    format!("{}{position}: {}; {}", path.display(), problem.message, problem.hint)
                }
            }
        };
        Vec::from_iter(self.problems().into_iter().map(describe)).join("\n")
    }

    /// The problems for a terminal, each with its line marked.
    pub fn render(&self, path: &Path) -> String {
        let path = path.display().to_string();
        let groups = self.diagnostics.iter().map(|finding| {
            let group = Group::with_title(Level::ERROR.primary_title(&finding.message));
            let group = match finding.span.clone() {
                Some(span) => {
                    let snippet = Snippet::source(&self.text).path(&path);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
                }
                None => group.element(Origin::path(&path)),
            };
            Renderer::plain().render(&[group.element(Level::HELP.message(&finding.hint))])
        });
        groups.collect::<Vec<_>>().join("\n\n")
    }
}

fn locate(root: &Spanned<DeValue>, error: &ParseError) -> Option<Range<usize>> {
    let mut name = None;
    let mut value = root;
    for step in &error.path {
        (name, value) = match step {
            PathSegment::Item(index) => (None, value.get_ref().get(*index)?),
            PathSegment::Field(field) => {
                let mut fields = value.get_ref().as_table()?.iter();
                let (name, value) = fields.find(|(name, _)| name.get_ref() == field)?;
                (Some(name.span()), value)
            }
        };
    }
    name.filter(|_| error.in_name).or_else(|| Some(value.span()))
}
