//! A stacked LSTM.
