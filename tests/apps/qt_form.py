"""The form of gtk_form.py, in Qt."""

import json
import random
import sys

from PyQt6 import QtWidgets as widgets
from PyQt6.QtCore import QMimeData, QSocketNotifier, QTimer
from PyQt6.QtGui import QPixmap


def tell(**what):
    print(json.dumps(what), flush=True)


class Form(widgets.QWidget):
    def __init__(self):
        super().__init__(windowTitle=sys.argv[1])
        self.page = widgets.QFormLayout(self)
        self.name, self.password = widgets.QLineEdit(), widgets.QLineEdit()
        self.password.setEchoMode(widgets.QLineEdit.EchoMode.Password)
        self.count, self.agree = widgets.QSpinBox(), widgets.QCheckBox("Agree")
        self.size, self.fruits = widgets.QComboBox(), widgets.QListWidget()
        self.size.addItems(["Small", "Large", "Huge"])
        self.size.insertSeparator(1)
        self.fruits.addItems(["Apple", "Pear"])
        self.fruits.currentTextChanged.connect(lambda text: tell(chose=text))
        self.status, self.made = widgets.QLabel("Not sent"), []
        for label in ["Name", "Password", "Count", "Size"]:
            self.page.addRow(label, getattr(self, label.lower()))
        send = widgets.QPushButton("Send", clicked=self.send)
        self.send_button = send
        pick = widgets.QPushButton("Pick save", clicked=self.pick)
        for control in [self.agree, send, pick, self.status, self.fruits]:
            self.page.addRow(control)
        self.add_row("Row one")

    def send(self, _=None):
        self.status.setText("Sent")
        tell(
            name=self.name.text(),
            password=self.password.text(),
            count=self.count.value(),
            agree=self.agree.isChecked(),
            size=self.size.currentText(),
        )

    def pick(self):
        tell(picked=widgets.QFileDialog.getSaveFileName(self, "Pick")[0])

    def rest(self, _):
        pass

    def copy(self, text):
        app.clipboard().setText(text)

    def copy_secret_as_utf8(self, text):
        self.copy_secret(text, "text/plain;charset=utf-8")

    def copy_secret(self, text, kind="text/plain"):
        content = QMimeData()
        content.setData(kind, text.encode())
        content.setData("x-kde-passwordManagerHint", b"secret")
        app.clipboard().setMimeData(content)

    def cover_send(self, _):
        cover = widgets.QPushButton("Cover", self, clicked=lambda: tell(covered=True))
        cover.setGeometry(self.send_button.geometry())
        cover.show()

    def add_row(self, name):
        self.made.append(widgets.QPushButton(name))
        self.page.addRow(self.made[-1])

    def add_fruit(self, name):
        self.fruits.insertItem(0, name)

    def shuffle(self, seed):
        dice = random.Random(seed)
        for _ in range(dice.randint(1, 6)):
            self.change(dice)

    def change(self, dice):
        word, row = f"word{dice.randrange(10**6)}", dice.choice(self.made)
        changes = [
            lambda: self.add_row(word),
            lambda: len(self.made) > 1 and self.page.removeRow(self.made.pop()),
            lambda: row.setText(word),
            lambda: row.setVisible(not row.isVisible()),
            lambda: row.setEnabled(not row.isEnabled()),
            lambda: self.name.setText(word),
            lambda: self.status.setText(word),
            lambda: self.count.setValue(dice.randrange(99)),
            lambda: self.agree.toggle(),
            lambda: self.add_fruit(word),
            lambda: self.fruits.count() > 1 and self.fruits.takeItem(0),
            lambda: self.fruits.item(0).setText(word),
            lambda: self.size.setCurrentIndex(dice.randrange(2)),
        ]
        dice.choice(changes)()


def obey():
    order, _, argument = sys.stdin.readline().strip().partition(" ")
    if not order:
        return app.quit()
    getattr(form, order)(argument)
    QTimer.singleShot(60, lambda: tell(done=order))


app = widgets.QApplication([sys.argv[1].lower()])
app.setDesktopFileName(sys.argv[1].lower())
form = Form()
if "splash" in sys.argv:
    splash = widgets.QSplashScreen(QPixmap(300, 200))
    splash.show()
    QTimer.singleShot(5000, lambda: (form.show(), splash.finish(form)))
else:
    form.show()
orders = QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read, activated=obey)
orders.setEnabled("splash" not in sys.argv)
app.exec()
