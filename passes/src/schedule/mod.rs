//! The default schedule.
