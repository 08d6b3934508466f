//! Messages from phone apps and home automation.
