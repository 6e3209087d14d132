//! Puts text into LibreOffice Writer at its caret. Typed as keys, it would be rewritten by
//! AutoCorrect: quotes, capitals, dashes, fractions and whole words.

use std::time::{Duration, Instant};

use super::node::TEXT;
use super::{AtspiApp, open_app};
use crate::api::ElementRole;
use crate::geometry::Point;
use crate::keys::{Direction, Key};
use crate::logging::LogError;
use crate::platform::os::bus::{call, get_property};
use crate::platform::{
    BusyReason, ElementHandle, ElementProvider, ElementStates, Injector, InputCode, InputError,
    InputRequirement, InputResult, LazyScreen, RefreshScope, Stroke, Window, tap_strokes,
};

const WRITER: &str = "libreoffice-writer";
/// Longer than the longest pause between two chunks of one text.
const IDLE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(35);
const PING_TIMEOUT: Duration = Duration::from_millis(200);
/// After this, a Tab that has not moved the focus is taken to have had another effect.
const TAB_TIMEOUT: Duration = Duration::from_secs(3);
const TAB_STAYED: &str = "Writer stayed in the same cell after a tab, which may have changed the \
    level of an empty heading or list item; check that cell, go to the next, and type the rest";

/// Inserts text into Writer through AT-SPI, and passes all other input to `inner`.
pub struct LibreOfficeInjector {
    inner: Box<dyn Injector>,
    screen: LazyScreen,
    /// A new text has been checked, and the focused window has not been looked up since.
    is_text_new: bool,
    writer: Option<AtspiApp>,
    last_used: Instant,
    has_deleted_selection: bool,
    /// The paragraph that the next key, a Tab, is to leave.
    cell_to_leave: Option<ElementHandle>,
    /// The same once that Tab is sent, with the time.
    cell_being_left: Option<(ElementHandle, Instant)>,
    /// Where the next chunk goes.
    paragraph: Option<ElementHandle>,
}

impl LibreOfficeInjector {
    pub fn new(inner: Box<dyn Injector>) -> LibreOfficeInjector {
        let screen = LazyScreen::default();
        LibreOfficeInjector {
            inner,
            screen,
            is_text_new: false,
            writer: None,
            last_used: Instant::now(),
            has_deleted_selection: false,
            cell_to_leave: None,
            cell_being_left: None,
            paragraph: None,
        }
    }

    fn focused_writer_window(&mut self) -> Option<Window> {
        let all = self.screen.with_screen(|screen| screen.windows()).log_err("listing windows")?;
        all.into_iter().find(|it| it.has_focus && it.app == WRITER && it.menus.is_empty())
    }

    /// The focused paragraph, and how many characters of `upcoming` go into it. `None` if the first
    /// one has to be sent as a key.
    fn find_paragraph(&mut self, upcoming: &str) -> InputResult<Option<(ElementHandle, usize)>> {
        let Some(window) = self.focused_writer_window() else { return Ok(None) };
        // Keys sent earlier must arrive first.
        self.inner.sync()?;
        if self.screen.with_screen(|it| it.ping(&[&window], PING_TIMEOUT))? == [Some(false)] {
            return Err(InputError::Busy(BusyReason::AppNotReading));
        }
        let Some(app) = &mut self.writer else { return Ok(None) };
        let Some(tree) = app.tree(&window, RefreshScope::Changed).log_err("reading Writer's tree")
        else {
            return Ok(None);
        };
        let mut focused = tree.elements.iter().enumerate().filter(|(_, it)| {
            matches!(it.role, ElementRole::Field | ElementRole::Heading | ElementRole::Spin)
                && it.states.contains(ElementStates::FOCUSED)
                && !it.states.contains(ElementStates::HIDDEN)
        });
        let only = focused.next().filter(|_| focused.next().is_none());
        let in_document =
            only.filter(|it| tree.ancestors(it.0).any(|it| it.role == ElementRole::Document));
        let Some((index, element)) = in_document else { return Ok(None) };
        let paragraph = element.handle.clone();
        // Wayland has no ping, so only the focus shows that Writer has read the Tab.
        self.cell_being_left.take_if(|(cell, _)| *cell != paragraph);
        if let Some((_, sent)) = self.cell_being_left {
            return Err(if sent.elapsed() < TAB_TIMEOUT {
                InputError::Busy(BusyReason::AppNotReading)
            } else {
                InputError::Refused(TAB_STAYED.to_owned())
            });
        }
        let is_in_table = tree.ancestors(index).any(|it| it.role == ElementRole::Table);
        let follows_word = upcoming.starts_with('\t') && app.is_caret_after_word(&paragraph)?;
        let count = chars_before_tab_key(upcoming, is_in_table, follows_word);
        if count == 0 && is_in_table {
            // At the start of a heading, Tab would change its level.
            if element.role != ElementRole::Heading {
                app.move_caret_to_start(&paragraph).log_err("moving Writer's caret");
            }
            self.cell_to_leave = Some(paragraph);
            return Ok(None);
        } else if count == 0 {
            return Ok(None);
        }
        let selections = app.request(call(&paragraph, TEXT, "GetNSelections", &()));
        if selections.log_err("reading Writer's selection").and_then(|it| it.read::<i32>())
            == Some(0)
        {
            return Ok(Some((paragraph, count)));
        } else if !std::mem::replace(&mut self.has_deleted_selection, true) {
            // Typing would replace the selection, which may run over many paragraphs.
            let delete = self.inner.resolve(Key::from_name("delete").as_slice())?.concat();
            self.inner.send(&tap_strokes(&delete))?;
        }
        Err(InputError::Busy(BusyReason::AppNotReading))
    }
}

/// A tab is sent as a key in a table, where it leads to the next cell, and where a line may start,
/// since it indents a list item there. After a word, the key would set off AutoCorrect.
fn chars_before_tab_key(text: &str, is_in_table: bool, follows_word: bool) -> usize {
    let line_starts = std::iter::once(!follows_word).chain(text.chars().map(|c| c == '\n'));
    let pairs = line_starts.zip(text.chars());
    pairs.take_while(|&(starts_line, c)| c != '\t' || !(is_in_table || starts_line)).count()
}

impl AtspiApp {
    fn caret(&mut self, paragraph: &ElementHandle) -> InputResult<Option<i32>> {
        let caret = self.request(get_property(paragraph, TEXT, "CaretOffset"))?.property::<i32>();
        Ok(caret.filter(|&caret| caret >= 0))
    }

    /// Writer gives a list's bullet with a space after it, so that is no word.
    fn is_caret_after_word(&mut self, paragraph: &ElementHandle) -> InputResult<bool> {
        let Some(caret) = self.caret(paragraph)?.filter(|&it| it > 0) else { return Ok(false) };
        let before = self.request(call(paragraph, TEXT, "GetText", &(caret - 1, caret)))?;
        Ok(before.read::<String>().is_some_and(|it| !it.trim().is_empty()))
    }

    /// At a Tab, AutoCorrect rewrites the word before the caret. At the start there is none.
    fn move_caret_to_start(&mut self, paragraph: &ElementHandle) -> InputResult {
        let Some(before) = self.caret(paragraph)?.filter(|&it| it > 0) else { return Ok(()) };
        let move_to = |offset: i32| call(paragraph, TEXT, "SetCaretOffset", &offset);
        self.request(move_to(0))?;
        // The caret stays behind a list's bullet, where Tab would indent the item.
        if self.caret(paragraph)? != Some(0) {
            self.request(move_to(before))?;
        }
        Ok(())
    }

    fn insert(&mut self, paragraph: &ElementHandle, text: &str) -> InputResult {
        // To Writer, a line feed is a break inside the paragraph.
        let text = text.replace('\n', "\r");
        let request = self.caret(paragraph)?.and_then(|caret| {
            call(
                paragraph,
                super::actions::EDITABLE_TEXT,
                "InsertText",
                &(caret, &text, text.len() as i32),
            )
        });
        let refused = || InputError::Refused("Writer rejected the text at its caret".to_owned());
        if self.request_on_bus(&[request])?.remove(0).read() == Some(true) {
            Ok(())
        } else {
            Err(refused())
        }
    }
}

impl Injector for LibreOfficeInjector {
    fn check(&mut self, need: &InputRequirement) -> InputResult {
        self.is_text_new |= matches!(need, InputRequirement::Text(_));
        self.inner.check(need)
    }

    fn prepare_text(&mut self, upcoming: &str, at_most: usize) -> InputResult<usize> {
        if std::mem::take(&mut self.is_text_new) {
            self.writer = self
                .focused_writer_window()
                .and_then(|window| open_app(&window).log_err("connecting to Writer"));
            self.has_deleted_selection = false;
            self.cell_being_left = None;
        }
        (self.paragraph, self.cell_to_leave) = (None, None);
        self.last_used = Instant::now();
        if self.writer.is_none() {
            return self.inner.prepare_text(upcoming, at_most);
        }
        self.inner.check_modifiers()?;
        let count;
        (self.paragraph, count) = self.find_paragraph(upcoming)?.unzip();
        // A key press also scrolls the caret into view; otherwise its paragraph is not listed.
        count.map_or_else(|| self.inner.prepare_text(upcoming, 1), Ok)
    }

    fn type_text(&mut self, text: &str) -> InputResult {
        self.cell_being_left = self.cell_to_leave.take().map(|cell| (cell, Instant::now()));
        match self.writer.as_mut().zip(self.paragraph.take()) {
            Some((writer, paragraph)) => writer.insert(&paragraph, text),
            None => self.inner.type_text(text),
        }
    }

    /// Closes an idle connection, since Writer keeps sending it events that nobody reads.
    fn clean_up(&mut self) -> Option<Duration> {
        self.writer.take_if(|_| self.last_used.elapsed() > IDLE_CONNECTION_TIMEOUT);
        let link = self.writer.as_ref().map(|_| IDLE_CONNECTION_TIMEOUT);
        self.inner.clean_up().into_iter().chain(link).min()
    }

    fn name(&self) -> &'static str {
        self.inner.name()
    }

    fn blocked_reason(&self) -> Option<&'static str> {
        self.inner.blocked_reason()
    }

    fn check_modifiers(&mut self) -> InputResult {
        self.inner.check_modifiers()
    }

    fn resolve(&mut self, keys: &[Key]) -> InputResult<Vec<Vec<InputCode>>> {
        self.inner.resolve(keys)
    }

    fn send(&mut self, strokes: &[Stroke]) -> InputResult {
        self.inner.send(strokes)
    }

    fn scroll(&mut self, direction: Direction, lines: u16) -> InputResult {
        self.inner.scroll(direction, lines)
    }

    fn move_by(&mut self, delta: Point) -> InputResult {
        self.inner.move_by(delta)
    }

    fn move_to(&mut self, point: Point) -> InputResult {
        self.inner.move_to(point)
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

    fn sync(&mut self) -> InputResult {
        self.inner.sync()
    }
}
