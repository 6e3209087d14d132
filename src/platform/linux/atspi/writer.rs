//! Puts text into LibreOffice Writer at its caret. Typed as keys, it would be rewritten by
//! AutoCorrect: quotes, capitals, dashes, fractions and whole words.

use std::time::{Duration, Instant};

use super::node::TEXT;
use super::{App, open_app};
use crate::api::Role;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::logging::LogError;
use crate::platform::os::bus::{call, get};
use crate::platform::{
    Code, Elements, Handle, Injector, InputError, InputResult, Need, Reread, Sight, States, Stroke,
    Wait, Window, tapping,
};

const WRITER: &str = "libreoffice-writer";
/// Longer than the longest pause between two chunks of one text.
const LINK_KEPT_FOR: Duration = Duration::from_secs(35);
const CAUGHT_UP_WITHIN: Duration = Duration::from_millis(200);

/// Inserts text into Writer through AT-SPI, and passes all other input to `inner`.
pub struct AroundWriter {
    inner: Box<dyn Injector>,
    sight: Sight,
    /// A new text has been checked, and the focused window has not been looked up since.
    is_text_new: bool,
    writer: Option<App>,
    used: Instant,
    has_deleted: bool,
    /// Where the next chunk goes.
    paragraph: Option<Handle>,
}

impl AroundWriter {
    pub fn new(inner: Box<dyn Injector>) -> AroundWriter {
        let sight = Sight::default();
        AroundWriter {
            inner,
            sight,
            is_text_new: false,
            writer: None,
            used: Instant::now(),
            has_deleted: false,
            paragraph: None,
        }
    }

    fn writer_in_front(&mut self) -> Option<Window> {
        let all = self.sight.look(|screen| screen.windows()).log_err("listing windows")?;
        all.into_iter().find(|it| it.has_focus && it.app == WRITER && it.menus.is_empty())
    }

    /// Returns `None` if the keyboard focus is not in a paragraph.
    fn find_paragraph(&mut self) -> InputResult<Option<Handle>> {
        let Some(window) = self.writer_in_front() else { return Ok(None) };
        // Keys sent earlier must arrive first.
        self.inner.confirm()?;
        if self.sight.look(|it| it.responding(&[&window], CAUGHT_UP_WITHIN))? == [Some(false)] {
            return Err(InputError::Busy(Wait::App));
        }
        let Some(app) = &mut self.writer else { return Ok(None) };
        let Some(tree) = app.tree(&window, Reread::Announced).log_err("reading Writer's tree")
        else {
            return Ok(None);
        };
        let mut focused = tree.elements.iter().enumerate().filter(|(_, it)| {
            matches!(it.role, Role::Field | Role::Heading | Role::Spin)
                && it.states.contains(States::FOCUSED)
                && !it.states.contains(States::HIDDEN)
        });
        let only = focused.next().filter(|_| focused.next().is_none());
        let in_document = only.filter(|it| tree.around(it.0).any(|it| it.role == Role::Document));
        let Some(paragraph) = in_document.map(|it| it.1.handle.clone()) else { return Ok(None) };
        let selections = app.ask(call(&paragraph, TEXT, "GetNSelections", &()));
        if selections.log_err("reading Writer's selection").and_then(|it| it.read::<i32>())
            == Some(0)
        {
            return Ok(Some(paragraph));
        } else if !std::mem::replace(&mut self.has_deleted, true) {
            // Typing would replace the selection, which may run over many paragraphs.
            let delete = self.inner.resolve(Key::from_name("delete").as_slice())?.concat();
            self.inner.send(&tapping(&delete))?;
        }
        Err(InputError::Busy(Wait::App))
    }
}

impl App {
    fn insert(&mut self, paragraph: &Handle, text: &str) -> InputResult {
        // To Writer, a line feed is a break inside the paragraph.
        let text = text.replace('\n', "\r");
        let caret = self.ask(get(paragraph, TEXT, "CaretOffset"))?.property::<i32>();
        let request = caret.filter(|&caret| caret >= 0).and_then(|caret| {
            call(
                paragraph,
                super::deeds::EDITABLE,
                "InsertText",
                &(caret, &text, text.len() as i32),
            )
        });
        let refused = || InputError::Refused("Writer rejected the text at its caret".to_owned());
        if self.ask(request)?.read() == Some(true) { Ok(()) } else { Err(refused()) }
    }
}

impl Injector for AroundWriter {
    fn check(&mut self, need: &Need) -> InputResult {
        self.is_text_new |= matches!(need, Need::Text(_));
        self.inner.check(need)
    }

    fn prepare_text(&mut self, upcoming: &str, at_most: usize) -> InputResult<usize> {
        if std::mem::take(&mut self.is_text_new) {
            self.writer = self
                .writer_in_front()
                .and_then(|window| open_app(&window).log_err("connecting to Writer"));
            self.has_deleted = false;
        }
        self.paragraph = None;
        self.used = Instant::now();
        if self.writer.is_none() {
            return self.inner.prepare_text(upcoming, at_most);
        }
        // In a table, Tab has to move to the next cell.
        let before_tab = upcoming.chars().take_while(|&c| c != '\t').count();
        if before_tab > 0 {
            self.inner.check_modifiers()?;
            self.paragraph = self.find_paragraph()?;
        }
        // A key press also scrolls the caret into view; otherwise its paragraph is not listed.
        if self.paragraph.is_some() { Ok(before_tab) } else { self.inner.prepare_text(upcoming, 1) }
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        match self.writer.as_mut().zip(self.paragraph.take()) {
            Some((writer, paragraph)) => writer.insert(&paragraph, text),
            None => self.inner.type_text(text),
        }
    }

    /// Closes an idle connection, since Writer keeps sending it events that nobody reads.
    fn tidy(&mut self) -> Option<Duration> {
        self.writer.take_if(|_| self.used.elapsed() > LINK_KEPT_FOR);
        let link = self.writer.as_ref().map(|_| LINK_KEPT_FOR);
        self.inner.tidy().into_iter().chain(link).min()
    }

    fn name(&self) -> &'static str {
        self.inner.name()
    }

    fn hindrance(&self) -> Option<&'static str> {
        self.inner.hindrance()
    }

    fn check_modifiers(&mut self) -> InputResult {
        self.inner.check_modifiers()
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<Code>>> {
        self.inner.resolve(keys)
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        self.inner.send(strokes)
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        self.inner.scroll(direction, lines)
    }

    fn move_by(&mut self, way: Point) -> InputResult {
        self.inner.move_by(way)
    }

    fn move_to(&mut self, place: Point) -> InputResult {
        self.inner.move_to(place)
    }

    fn drag(&mut self, from: Point, to: Point) -> InputResult {
        self.inner.drag(from, to)
    }

    fn release_everything(&mut self) -> InputResult {
        self.inner.release_everything()
    }

    fn probe(&mut self) -> InputResult {
        self.inner.probe()
    }

    fn confirm(&mut self) -> InputResult {
        self.inner.confirm()
    }
}
