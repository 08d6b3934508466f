//! steady's own topics and JSON messages.
