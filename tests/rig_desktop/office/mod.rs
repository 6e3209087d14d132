//! Office work in real apps, judged by the saved file or by what the server received.

mod calc;
mod editor;
mod person;
mod web;
mod writer;
