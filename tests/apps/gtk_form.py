"""A form in GTK 3 or 4. It prints what happens to it, and takes orders on stdin."""

import json
import random
import sys

import gi

VERSION, TITLE = sys.argv[1:3]
sys.argv[0] = TITLE.lower()  # which GTK takes for the app's name
gi.require_version("Gtk", f"{VERSION}.0")
from gi.repository import GLib, Gtk

IS_OLD = VERSION == "3"
SIZES = ["Tiny", "Small", "Large"]


def tell(**what):
    print(json.dumps(what), flush=True)


def put(box, child):
    (box.add if IS_OLD else box.append)(child)
    child.show()
    return child


def column():
    return Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=4)


def button(box, label, act):
    put(box, Gtk.Button(label=label)).connect("clicked", lambda _: act())


def field(box, label, control):
    row = put(box, Gtk.Box(spacing=8))
    put(row, Gtk.Label(label=label)).set_mnemonic_widget(control)
    if not IS_OLD:
        control.update_property([Gtk.AccessibleProperty.LABEL], [label])
    return put(row, control)


class Form:
    def __init__(self):
        self.window = Gtk.Window(title=TITLE, default_width=520, default_height=420)
        self.window.connect("destroy", lambda _: loop.quit())
        page = Gtk.Box(spacing=12)
        (self.window.add if IS_OLD else self.window.set_child)(page)
        page.show()
        left, self.rows = put(page, column()), put(page, column())
        self.name = field(left, "Name", Gtk.Entry())
        secret = Gtk.Entry(visibility=False) if IS_OLD else Gtk.PasswordEntry()
        self.password = field(left, "Password", secret)
        self.count = field(left, "Count", Gtk.SpinButton.new_with_range(0, 99, 1))
        self.agree = put(left, Gtk.CheckButton(label="Agree"))
        button(left, "Send", self.send)
        button(left, "Idle", lambda: None)
        button(left, "Ask", self.ask)
        self.status = put(left, Gtk.Label(label="Not sent"))
        self.made = []
        for name in ["Row one", "Row two"]:
            self.add_row(name)
        if IS_OLD:
            self.add_old_parts(left, page)
        else:
            self.size = field(left, "Size", Gtk.DropDown.new_from_strings(SIZES))
            field(left, "CVV", Gtk.Entry(visibility=False, text="4711"))
        self.window.present()

    def add_old_parts(self, left, page):
        self.size = field(left, "Size", Gtk.ComboBoxText())
        for size in SIZES:
            self.size.append_text(size)
        for action in ["open", "save", "select_folder"]:
            button(left, f"Pick {action}", lambda action=action: self.pick(action))
        self.store = Gtk.ListStore(str)
        for fruit in ["Apple", "Pear"]:
            self.store.append([fruit])
        fruits = put(put(page, Gtk.ScrolledWindow(width_request=120)), Gtk.TreeView())
        fruits.set_model(self.store)
        fruits.append_column(
            Gtk.TreeViewColumn("Fruit", Gtk.CellRendererText(), text=0)
        )
        fruits.get_selection().connect("changed", self.choose)
        canvas = put(page, Gtk.DrawingArea(width_request=160))
        canvas.get_accessible().set_name("Canvas")
        canvas.add_events(0x200000 | 0x300)  # scrolls and buttons
        canvas.connect(
            "draw", lambda _, pen: (pen.set_source_rgb(0, 0.6, 0), pen.paint())
        )
        for signal in ["button-press", "button-release", "scroll"]:
            canvas.connect(f"{signal}-event", self.feel, signal)

    def feel(self, _canvas, event, signal):
        more = event.direction.value_nick if signal == "scroll" else event.button
        tell(felt=signal, at=[round(event.x), round(event.y)], what=more)

    def choose(self, selection):
        store, row = selection.get_selected()
        if row and self.window.is_visible():
            tell(chose=store[row][0])

    def send(self):
        self.status.set_text("Sent")
        tell(
            name=self.name.get_text(),
            password=self.password.get_text(),
            count=self.count.get_value_as_int(),
            agree=self.agree.get_active(),
            size=self.size.get_active_text()
            if IS_OLD
            else SIZES[self.size.get_selected()],
        )

    def ask(self):
        dialog = Gtk.MessageDialog(transient_for=self.window, modal=True, text="Sure?")
        dialog.set_title("Question")
        dialog.add_button("Yes", 1)
        dialog.connect("response", lambda *_: (tell(answered=True), dialog.destroy()))
        # `run` blocks inside the click's handler, as most GTK 3 programs do.
        dialog.run() if IS_OLD else dialog.present()

    def pick(self, action):
        kind = getattr(Gtk.FileChooserAction, action.upper())
        dialog = Gtk.FileChooserDialog(
            title="Pick", transient_for=self.window, action=kind
        )
        dialog.add_buttons("Cancel", Gtk.ResponseType.CANCEL, "OK", Gtk.ResponseType.OK)
        dialog.set_default_response(Gtk.ResponseType.OK)
        dialog.set_do_overwrite_confirmation(True)
        if dialog.run() == Gtk.ResponseType.OK:
            tell(picked=dialog.get_filename())
        dialog.destroy()

    def add_row(self, name):
        row = Gtk.Button(label=name)
        row.connect("clicked", lambda _: tell(clicked=row.get_label()))
        self.made.append(put(self.rows, row))
        if IS_OLD:
            self.rows.reorder_child(row, 0)
        else:
            self.rows.reorder_child_after(row, None)

    def add_fruit(self, name):
        self.store.prepend([name])

    def remove_row(self, name):
        row = next(row for row in self.made if row.get_label() == name)
        self.made.remove(row)
        self.rows.remove(row)

    def rename_quietly(self, name):
        row = self.made[0].get_accessible()
        row.freeze_notify()
        row.set_name(name)

    def tell_keys(self):
        self.window.connect("key-press-event", lambda _, it: not tell(key=it.string))

    def rest(self):
        pass

    def hang(self):
        """Until the next line comes."""
        tell(hanging=True)
        sys.stdin.readline()

    def grow(self, count):
        shelf = put(put(self.rows, Gtk.ScrolledWindow(vexpand=True)), column())
        for first in range(0, int(count), 100):
            group = put(shelf, column())
            for number in range(first, first + 99):
                put(group, Gtk.CheckButton(label=f"Option {number}"))

    def shuffle(self, seed):
        dice = random.Random(seed)
        for _ in range(dice.randint(1, 6)):
            self.change(dice)

    def change(self, dice):
        word, row = f"word{dice.randrange(10**6)}", dice.choice(self.made)
        changes = [
            lambda: self.add_row(word),
            lambda: len(self.made) > 1 and self.remove_row(row.get_label()),
            lambda: row.set_label(word),
            lambda: row.set_visible(not row.get_visible()),
            lambda: row.set_sensitive(not row.get_sensitive()),
            lambda: row.grab_focus(),
            lambda: self.name.set_text(word),
            lambda: self.status.set_text(word),
            lambda: self.count.set_value(dice.randrange(99)),
            lambda: self.agree.set_active(not self.agree.get_active()),
        ]
        old_changes = [
            lambda: self.add_fruit(word),
            lambda: (
                len(self.store) > 1 and self.store.remove(self.store.get_iter_first())
            ),
            lambda: self.store.set_value(self.store.get_iter_first(), 0, word),
            lambda: self.size.set_active(dice.randrange(2)),
        ]
        dice.choice(changes + old_changes * IS_OLD)()


def obey(*_):
    order, _, argument = sys.stdin.readline().strip().partition(" ")
    if not order:
        return loop.quit()
    getattr(form, order)(*filter(None, [argument]))
    # Once the change has been laid out and announced.
    GLib.timeout_add(60, lambda: tell(done=order), priority=GLib.PRIORITY_LOW)
    return True


loop = GLib.MainLoop()
form = Form()
GLib.io_add_watch(sys.stdin, GLib.IO_IN | GLib.IO_HUP, obey)
loop.run()
